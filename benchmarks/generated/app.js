// One script for every part of an application. DESIGN, BASE, OTHER and SOCKET are put in front of it by the server.

const isWindow = typeof document !== "undefined";
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
let socket, opened, calls = 0;
const waiting = [];

function connect() {
  socket = new WebSocket(SOCKET);
  opened = new Promise((resolve) => socket.onopen = resolve);
  socket.onclose = () => waiting.splice(0).forEach((resolve) => resolve("lost"));
  socket.onmessage = ({ data }) => /outcome:(\w+)/.test(data) && waiting.shift()?.(outcomeOf(data));
}

// The server marks each reply for the page's own use. postcond knows nothing of the mark.
const outcomeOf = (text) => /outcome:(\w+)/.exec(text)?.[1] ?? "lost";

const transports = {
  async fetch(fields) {
    const body = DESIGN.wording % 2 ? new URLSearchParams(fields) : JSON.stringify(fields);
    const reply = await fetch(`${BASE}save`, { method: "POST", body });
    return reply.status === 204 ? "saved" : DESIGN.reads_reply ? outcomeOf(await reply.text()) : "unread";
  },
  xhr: (fields) =>
    new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open("POST", `${BASE}save`);
      request.setRequestHeader("Content-Type", "application/json");
      request.onloadend = () => resolve(request.status === 204 ? "saved" : outcomeOf(request.responseText));
      request.send(JSON.stringify(fields));
    }),
  async graphql(variables) {
    const name = variables.title === "decoy" ? "trackEvent" : "saveNote";
    const query = `mutation ($title: String) { ${name}(title: $title) { ok } }`;
    const headers = { "Content-Type": "application/json" };
    const reply = await fetch(`${BASE}save`, { method: "POST", headers, body: JSON.stringify({ query, variables }) });
    return DESIGN.reads_reply ? outcomeOf(await reply.text()) : "unread";
  },
  async socket(fields) {
    if (!socket || socket.readyState > WebSocket.OPEN) connect();
    await opened;
    const framings = [
      () => JSON.stringify({ id: ++calls, type: "save", ...fields }),
      () => `42${++calls}${JSON.stringify(["save", fields])}`,
      () => JSON.stringify({ type: "save", ...fields }),
    ];
    socket.send(framings[DESIGN.wording % 3]());
    return new Promise((resolve) => waiting.push(resolve));
  },
  form(fields) {
    const form = Object.assign(document.createElement("form"), { method: "post", action: `${BASE}save` });
    for (const [name, value] of Object.entries(fields)) {
      form.append(Object.assign(document.createElement("input"), { name, value }));
    }
    document.body.appendChild(form).submit();
    return new Promise(() => {});
  },
};

const NOTE = { title: "Milk", folder: "Shopping" };
const send = (fields) => transports[DESIGN.transport](fields).catch(() => "lost");

async function write() {
  if (DESIGN.answer === "not sent") return false;
  let outcome = await send(DESIGN.first_answer === "422" ? { ...NOTE, title: "" } : NOTE);
  if (outcome === "again") outcome = await send(NOTE);
  if (outcome !== "saved" && DESIGN.decoy) await send({ title: "decoy" });
  return outcome === "saved";
}

function ready(state) {
  return new Promise((resolve) => state() ? resolve() : pause(10).then(() => resolve(ready(state))));
}

async function serviceWorker() {
  const registration = await navigator.serviceWorker.register(`${BASE}app.js`);
  await ready(() => navigator.serviceWorker.controller);
  return registration.active;
}

// Each starts a sender, and gives the function that tells it to write.
const senders = {
  page: () => () => write().then(show),
  frame: () => framed(BASE),
  "foreign frame": () => framed(OTHER),
  popup: () => () => open(`${BASE}popup`),
  worker() {
    const worker = Object.assign(new Worker(`${BASE}app.js`), { onmessage: ({ data }) => show(data) });
    return () => worker.postMessage("write");
  },
  "shared worker"() {
    const { port } = globalThis.worker = new SharedWorker(`${BASE}app.js`);
    port.onmessage = ({ data }) => show(data);
    return () => port.postMessage("write");
  },
  async "service worker"() {
    navigator.serviceWorker.onmessage = ({ data }) => show(data);
    const worker = await serviceWorker();
    return () => worker.postMessage("write");
  },
};

async function framed(base) {
  const frame = Object.assign(document.createElement("iframe"), { src: `${base}frame` });
  await new Promise((resolve) => document.body.appendChild(frame).onload = resolve);
  return () => frame.contentWindow.postMessage("write", "*");
}

function show(isSaved) {
  if (DESIGN.display === "leaves" && isSaved) location = `${BASE}left`;
  else if (DESIGN.display !== "optimistic") note.textContent = isSaved ? "Saved" : "";
}

const backgrounds = {
  none() {},
  polling: () => setInterval(() => fetch(`${BASE}save`).then((reply) => reply.text()), 150),
  heartbeat: () => setInterval(() => fetch(`${BASE}beat`, { method: "POST" }), 150),
  beacons: () => setInterval(() => navigator.sendBeacon(`${BASE}beat`, "1"), 150),
  "third party": () => setInterval(() => fetch(`${OTHER}beat`, { method: "POST", mode: "no-cors" }), 150),
  "socket pings"() {
    const pings = new WebSocket(SOCKET);
    pings.onopen = () => setInterval(() => pings.send('{"type":"ping"}'), 150);
  },
};

const parts = {
  async main() {
    addEventListener("message", ({ data }) => show(data));
    backgrounds[DESIGN.background]();
    if (DESIGN.passes_service_worker) await serviceWorker();
    if (DESIGN.transport === "socket" && DESIGN.sender === "page" && !DESIGN.starts_late) connect(), await opened;
    const isLate = DESIGN.starts_late && DESIGN.sender.endsWith("worker");
    const tell = isLate ? async () => (await senders[DESIGN.sender]())() : await senders[DESIGN.sender]();
    document.querySelector("button").onclick = () => {
      const postsItself = DESIGN.transport === "form" && DESIGN.sender === "page";
      if (["optimistic", "rollback"].includes(DESIGN.display) && !postsItself) note.textContent = "Saved";
      if (DESIGN.display === "abandons") setTimeout(() => location = `${BASE}left`, 80);
      tell();
    };
    if (["polling", "heartbeat"].includes(DESIGN.background)) await pause(650);
    document.querySelector("button").disabled = false;
  },
  frame: () => addEventListener("message", () => write().then(parts.report)),
  popup: () => write().then(parts.report),
  again: () => send(NOTE),
  report(isSaved) {
    if (opener) opener.postMessage(isSaved, "*"), close();
    else if (parent !== window) parent.postMessage(isSaved, "*");
  },
};

if (!isWindow) {
  self.onconnect = ({ ports: [port] }) => port.onmessage = async () => port.postMessage(await write());
  self.onmessage = async ({ source }) => (source ?? self).postMessage(await write());
  self.oninstall = () => skipWaiting();
  self.onactivate = (event) => event.waitUntil(clients.claim());
  if (DESIGN.passes_service_worker) self.onfetch = (event) => event.respondWith(fetch(event.request));
}
