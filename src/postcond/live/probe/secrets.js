// Which fields hold secrets, and what has been typed into them. Python masks those values in all that it writes.
//
// A page clears a password after sending it, or shows it as plain text, so both facts are remembered from events.

import { attributeOf, forget, remembered, rootOf, styleOf, tagOf } from "./tree.js";
import { anyWordOf, lists } from "./vocabulary.js";

const MOST_TYPED = 200;
const MOST_JUDGED_NAMES = 20_000;

const betweenSpaces = (entries) => `(?:^| )${entries}(?: |$)`;
const secretAutocomplete = anyWordOf("SECRET_AUTOCOMPLETE");
const secretWord = anyWordOf("SECRET_WORDS", betweenSpaces, "u");
const wordAboutASecret = anyWordOf("ABOUT_A_SECRET", betweenSpaces, "u");

const judgedNames = new Map();
const werePasswords = new WeakSet();
const lastTyped = new WeakMap();
const typedSecrets = [];

/** The same as `names_a_secret_field` in Python. */
function namesASecret(name) {
  if (!judgedNames.has(name)) {
    if (judgedNames.size > MOST_JUDGED_NAMES) judgedNames.clear();
    const words = name.slice(0, 100).replace(/(?<=[a-z])(?=[A-Z])|[^\p{L}]+/gu, " ").toLowerCase();
    judgedNames.set(name, secretWord().test(words) && !wordAboutASecret().test(words));
  }
  return judgedNames.get(name);
}

// `field.labels` walks the whole page for each field.
const labelsByTarget = remembered((root) => {
  const labels = new Map();
  for (const label of root.querySelectorAll("label[for]")) {
    labels.set(label.htmlFor, [...labels.get(label.htmlFor) ?? [], label]);
  }
  return labels;
});

function labelTextsOf(field) {
  const root = rootOf(field);
  const named = attributeOf(field, "aria-labelledby")?.split(/\s+/).map((id) => root.getElementById?.(id)) ?? [];
  const labels = [field.closest("label"), ...labelsByTarget(root).get(field.id) ?? [], ...named];
  return labels.map((label) => label?.textContent.replace(field.textContent, "").trim());
}

export const isSecret = remembered((field) => {
  if (!["input", "textarea"].includes(tagOf(field)) || !lists.TYPED_INTO.includes(field.type)) return false;
  if (field.type === "password") werePasswords.add(field);
  if (werePasswords.has(field) || secretAutocomplete().test(attributeOf(field, "autocomplete") ?? "")) return true;
  const names = ["name", "id", "aria-label", "placeholder"].map((name) => attributeOf(field, name));
  if ([...names, ...labelTextsOf(field)].some((name) => name && namesASecret(name))) return true;
  return field.value !== "" && /disc|circle|square/.test(styleOf(field).webkitTextSecurity);
});

/** Keep a field's value. One that is still being typed is replaced as it grows or shrinks, until it is `isFinal`. */
function noteSecret(field, isFinal) {
  const [value, last] = [field.value.toWellFormed(), lastTyped.get(field)];
  if (!value) return;
  const isEdit = last && !last.isFinal && (value.startsWith(last.entry[1]) || last.entry[1].startsWith(value));
  const entry = isEdit || last?.entry[1] === value ? last.entry : [field.name.toWellFormed(), value];
  if (entry !== last?.entry && typedSecrets.push(entry) > MOST_TYPED) typedSecrets.shift();
  entry[1] = value;
  lastTyped.set(field, { entry, isFinal });
}

/** The name and value of each secret among these fields, and of each that was typed here before. */
export function secretsOf(fields) {
  const present = fields.filter(isSecret).map((field) => [field.name, field.value.toWellFormed()]);
  // Python joins a row of one-character boxes into one code. An empty entry ends the row.
  return [present, typedSecrets].flatMap((entries) => entries.length ? [...entries, ["", ""]] : []);
}

/** Follow what is typed and revealed from now on. */
export function followSecrets(afterTyping = () => {}) {
  const onInput = (event) => {
    const [field] = event.composedPath();
    if (field instanceof Element && isSecret(field)) {
      noteSecret(field, event.type === "change");
      afterTyping();
    }
    forget();
  };
  for (const name of ["input", "change"]) addEventListener(name, onInput, { capture: true, passive: true });
  const onTypeChange = (changes) => {
    for (const { target, oldValue } of changes) if (oldValue?.toLowerCase() === "password") werePasswords.add(target);
  };
  new MutationObserver(onTypeChange).observe(document, {
    subtree: true,
    attributeFilter: ["type"],
    attributeOldValue: true,
  });
}

/** Run in each new document of a step: pass its secrets to the global function of this name, before the page is gone. */
export function reportSecrets(binding, wordLists) {
  // A later step finds the listeners of an earlier one.
  if (globalThis.reportsSecrets) return;
  globalThis.reportsSecrets = true;
  Object.assign(lists, wordLists);
  const id = String(Math.random());
  const report = () => globalThis[binding]?.(JSON.stringify({ document: id, fields: secretsOf([]) }));
  followSecrets(report);
  // A value that a script or the browser filled in gives no event of its own.
  const beforeSending = () => {
    const fields = [...document.querySelectorAll("input:not([type=hidden i]), textarea")];
    for (const field of fields.filter(isSecret)) noteSecret(field, true);
    if (typedSecrets.length) report();
    forget();
  };
  for (const name of ["click", "submit"]) addEventListener(name, beforeSending, { capture: true, passive: true });
}
