// Waking Python when the page may look different.
//
// The first change disconnects everything, so a page that never rests pays for one record between two looks. There
// are no timers here: a CSP sandbox stops them.

export const EVENTS = [
  "input",
  "change",
  "focusin",
  "focusout",
  "toggle",
  "close",
  "load",
  "DOMContentLoaded",
  "readystatechange",
  "transitionend",
  "animationend",
  "scroll",
  "resize",
  "hashchange",
  "popstate",
  "storage",
];

let next = Promise.resolve();
let stop = () => {};

export function listen(roots) {
  stop();
  next = new Promise((resolve) => {
    const listeners = new AbortController();
    const observer = new MutationObserver(() => stop());
    stop = () => {
      observer.disconnect();
      listeners.abort();
      stop = () => {};
      resolve();
    };
    for (const root of roots) {
      observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    }
    for (const target of [window, document]) {
      for (const name of EVENTS) {
        target.addEventListener(name, () => stop(), { capture: true, passive: true, signal: listeners.signal });
      }
    }
  });
}

export function nextChange() {
  return next;
}
