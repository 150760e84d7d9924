// Watching a document while the agent acts, when Python may be asleep or the document about to go.
//
// The queries are answered again after each change, and an answer is reported only if it differs from the last one.
// A page that never rests is asked less often, so that this takes about a twentieth of its time.

import { EVENTS } from "./changes.js";
import { watchEntries } from "./entries.js";
import { watchJournal } from "./journal.js";
import { allRoots, forget } from "./tree.js";

const SHARE_OF_TIME = 0.05;
const MOST_CREDIT = 500;
const SHORTEST_WAIT = 20;
const LONGEST_WAIT = 500;
// Something that fades or slides in becomes visible with no further change.
const AFTERWARDS = [100, 200, 400];
// What stood for this long could have been read by a person.
const NOTICEABLE = 100;
const MAY_HIDE = /^(class|style|hidden|open)$/;
const MOST_LITERALS = 200;
const WHERE_IT_IS = new Set(["box", "spot", "colour", "why", "doubt"]);

/** The texts on the page that a Python pattern may match. Python decides whether they do. */
function literalsFor(pattern, texts) {
  const source = pattern.replace(/^\(\?[a-z]+\)/, "").replaceAll("(?P<", "(?<");
  // In JavaScript, \w knows only ASCII.
  const widened = source.replace(/\\.|\[(?:\\.|[^\]])*\]/g, (part) => part.replace(/\\w/g, "\\p{L}\\p{N}_"))
    .replace(/(\[(?:\\.|[^\]])*\])|\\p\{L\}\\p\{N\}_/g, (part, set) => set ?? `[${part}]`);
  let expression;
  try {
    expression = new RegExp(widened, "giu");
  } catch {
    expression = new RegExp(source, "gi");
  }
  return [...new Set(texts.flatMap((text) => text.match(expression) ?? []))].filter(Boolean).slice(0, MOST_LITERALS);
}

/** A query in which each pattern has given way to literals. */
function withLiterals(asked, texts) {
  if (!asked) return asked;
  const text = asked.text?.flatMap((one) =>
    one.isPattern ? literalsFor(one.text, texts()).map((text) => ({ text, anyCase: false })) : [one]
  );
  return { ...asked, text, element: withLiterals(asked.element, texts), within: withLiterals(asked.within, texts) };
}

/** Calls `report` with JSON text for each new state of the queries' answers. Returns the function that stops it. */
export function watchMoments(
  { queries, address, entries, journal, restsFor = SHORTEST_WAIT },
  { answer, corpus, newBudget },
  report,
) {
  const id = String(Math.random());
  const listeners = new AbortController();
  if (entries.length) watchEntries(entries, listeners.signal, report);
  if (journal) watchJournal(journal.sought, newBudget, listeners.signal, report);
  // A first sighting is only a hint for a failure, which is not worth a frame's time.
  if (!address && queries.every(({ isOnce }) => isOnce && window !== top)) return () => listeners.abort();
  const sightings = new Map();
  const observer = new MutationObserver(changed);
  const observed = new WeakSet();
  // The nodes that have changed since the last look, each with the time.
  let touched = new WeakMap();
  let [last, timer, isDirty, notBefore, round] = [null, null, false, 0, 0];
  let [credit, lastEnded, lastChanged, hasMissed] = [MOST_CREDIT, 0, 0, false];

  function answers() {
    let texts;
    return queries.map((query) => {
      if (query.isOnce && (sightings.has(query) || window !== top)) return sightings.get(query) ?? {};
      const asked = withLiterals(query, () => texts ??= corpus());
      const found = answer(asked);
      if (query.isOnce) {
        if (found.isSettled || found.passages?.some(({ sure, sight }) => sure && !sight)) sightings.set(query, found);
        return sightings.get(query) ?? {};
      }
      // A name matcher runs in Python, so every name is a candidate.
      return found.names ? answer({ element: { ...asked.element, picked: found.names } }) : found;
    });
  }

  function observe(root) {
    if (observed.has(root)) return;
    observed.add(root);
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }

  function look() {
    const started = performance.now();
    isDirty = false;
    touched = new WeakMap();
    let state;
    try {
      if (document.body) {
        state = { found: answers(), ...address && { url: location.href, title: document.title.toWellFormed() } };
        for (const { root } of allRoots()) observe(root);
      }
    } catch (error) {
      state = { error: String(error) };
    } finally {
      forget();
    }
    // What is not there proves something only in a whole page.
    const isWhole = window === top && document.readyState !== "loading" && !window.length;
    const summary = JSON.stringify(
      [state, isWhole, hasMissed],
      (key, value) => WHERE_IT_IS.has(key) ? undefined : value,
    );
    if (state && summary !== last) {
      report(JSON.stringify({ ...state, id, at: Date.now() / 1000, isTop: window === top, isWhole, hasMissed }));
    }
    last = summary;
    const ended = performance.now();
    // Time earns credit and looks spend it, so that a few slow ones on a quiet page do not blind the next.
    const cost = ended - started;
    credit = Math.max(-cost, Math.min(MOST_CREDIT, credit + (ended - lastEnded) * SHARE_OF_TIME) - cost);
    lastEnded = ended;
    const rest = document.readyState === "loading" ? SHORTEST_WAIT : restsFor;
    notBefore = ended + Math.min(LONGEST_WAIT, Math.max(rest, -credit / SHARE_OF_TIME));
    clearTimeout(timer);
    if (round < AFTERWARDS.length) timer = setTimeout(look, Math.max(AFTERWARDS[round++], notBefore - ended));
  }

  /** Whether a state that stood long enough for a quicker watcher to see it is gone before this one has looked. */
  function hasSlippedBy(records) {
    const now = performance.now();
    let isGone = isDirty && now - lastChanged > NOTICEABLE;
    for (const { target, attributeName, removedNodes, type } of Array.isArray(records) ? records : []) {
      if (attributeName && !MAY_HIDE.test(attributeName)) continue;
      const mayTakeAway = type !== "childList" || removedNodes.length > 0;
      isGone ||= mayTakeAway && now - (touched.get(target) ?? now) > SHORTEST_WAIT;
      if (!touched.has(target)) touched.set(target, now);
    }
    return isGone;
  }

  function changed(records) {
    round = 0;
    hasMissed ||= restsFor > SHORTEST_WAIT && hasSlippedBy(records);
    lastChanged = performance.now();
    if (isDirty || (!address && sightings.size === queries.length)) return;
    isDirty = true;
    clearTimeout(timer);
    timer = setTimeout(look, notBefore - performance.now());
  }

  const options = { capture: true, passive: true, signal: listeners.signal };
  for (const name of EVENTS) addEventListener(name, changed, options);
  globalThis.navigation?.addEventListener("currententrychange", changed, options);
  // The last chance for a document that is about to be left.
  globalThis.navigation?.addEventListener("navigate", () => isDirty && look(), options);
  addEventListener("pagehide", () => isDirty && look(), options);
  observe(document);
  look();
  return () => {
    listeners.abort();
    observer.disconnect();
    clearTimeout(timer);
  };
}
