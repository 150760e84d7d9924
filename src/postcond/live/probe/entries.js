// What the agent types or chooses, for the few values that a check asks about.

import { namesOf } from "./names.js";
import { valuesOf } from "./roles.js";
import { isSecret } from "./secrets.js";
import { squash } from "./text.js";
import { forget, isMatch } from "./tree.js";

/** A choice is known by its label, and is sent as its value. */
export function textsEntered(control) {
  if (isMatch(control, "input:is([type=checkbox i], [type=radio i])")) {
    return control.checked ? [namesOf(control).names[0], control.value] : [];
  }
  if (isMatch(control, "select")) return [...control.selectedOptions].flatMap(({ label, value }) => [label, value]);
  return control.isContentEditable ? [control.innerText] : valuesOf(control);
}

/** Reports each control's latest value, from the first time that it holds one of the words. */
export function watchEntries(words, signal, report) {
  const ids = new WeakMap();
  function entered(event) {
    const [control] = event.composedPath();
    try {
      if (!(control instanceof Element) || isSecret(control) || isMatch(control, "[type=search i]")) return;
      const all = textsEntered(control).map((text) => text.slice(0, 10_000).toWellFormed());
      const isAsked = all.some((text) => words.some((word) => squash(text).includes(squash(word))));
      if (!isAsked && !ids.has(control)) return;
      if (!ids.has(control)) ids.set(control, String(Math.random()));
      const isTyped = !isMatch(control, "select, [type=checkbox i], [type=radio i]");
      report(JSON.stringify({ id: ids.get(control), entry: { texts: isAsked ? all : [], is_typed: isTyped } }));
    } finally {
      forget();
    }
  }
  for (const name of ["input", "change"]) addEventListener(name, entered, { capture: true, passive: true, signal });
}
