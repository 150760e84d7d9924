// Gives a page `postcond.emit(name, data)`. Events wait in sessionStorage until they are acknowledged, so that one
// survives a navigation or an outage, and they arrive in order.

(() => {
  const { src, dataset } = document.currentScript;
  const url = new URL(`runs/${dataset.run}/events?token=${dataset.token}`, src);
  const key = `postcond ${dataset.run}`;
  const waiting = JSON.parse(sessionStorage.getItem(key) ?? "[]");
  const save = () => sessionStorage.setItem(key, JSON.stringify(waiting));
  let isSending = false;

  async function send() {
    if (isSending) return;
    isSending = true;
    while (waiting.length) {
      const body = JSON.stringify(waiting[0]);
      const reply = await fetch(url, { method: "POST", body, keepalive: body.length < 16000 }).catch(() => null);
      if (!reply || reply.status >= 500) {
        await new Promise((resume) => setTimeout(resume, 250));
        continue;
      }
      if (!reply.ok) console.error(`postcond: ${waiting[0].name} was refused: ${await reply.text()}`);
      waiting.shift();
      save();
    }
    isSending = false;
  }

  globalThis.postcond = {
    emit(name, data = {}) {
      waiting.push({ id: crypto.getRandomValues(new Uint32Array(4)).join("-"), name, data });
      save();
      send();
    },
  };
  // The next page may be another site's. What is sent twice counts once.
  addEventListener("pagehide", () => waiting.length && navigator.sendBeacon(url, JSON.stringify(waiting)));
  send();
})();
