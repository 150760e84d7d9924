// Roles and states, after HTML-AAM and ARIA 1.2.

import {
  attributeOf,
  closest,
  hasAttribute,
  isInside,
  isMatch,
  parentOf,
  remembered,
  rootOf,
  shadowOf,
  tagOf,
} from "./tree.js";

// The rest are added from Python's list when the probe is made.
export const knownRoles = new Set(["generic", "none", "presentation", "image", "directory"]);

const BY_TAG = {
  address: "group",
  article: "article",
  aside: "complementary",
  blockquote: "blockquote",
  button: "button",
  caption: "caption",
  code: "code",
  datalist: "listbox",
  dd: "definition",
  del: "deletion",
  details: "group",
  dfn: "term",
  dialog: "dialog",
  dir: "list",
  dt: "term",
  em: "emphasis",
  fieldset: "group",
  figure: "figure",
  form: "form",
  h1: "heading",
  h2: "heading",
  h3: "heading",
  h4: "heading",
  h5: "heading",
  h6: "heading",
  hgroup: "group",
  hr: "separator",
  ins: "insertion",
  li: "listitem",
  main: "main",
  mark: "mark",
  math: "math",
  menu: "list",
  meter: "meter",
  nav: "navigation",
  ol: "list",
  optgroup: "group",
  option: "option",
  output: "status",
  p: "paragraph",
  progress: "progressbar",
  s: "deletion",
  search: "search",
  strong: "strong",
  sub: "subscript",
  summary: "button",
  sup: "superscript",
  svg: "img",
  table: "table",
  tbody: "rowgroup",
  textarea: "textbox",
  tfoot: "rowgroup",
  thead: "rowgroup",
  time: "time",
  tr: "row",
  ul: "list",
};
const BY_INPUT_TYPE = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  hidden: "generic",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};
// Tags that have the role only in some places or with some attributes.
const DEPENDS = {
  banner: "header",
  button: "input",
  cell: "td",
  checkbox: "input",
  columnheader: "th",
  combobox: "input, select",
  contentinfo: "footer",
  gridcell: "td",
  img: "img",
  link: "a, area",
  listbox: "select",
  radio: "input",
  region: "section",
  rowheader: "th",
  searchbox: "input",
  slider: "input",
  spinbutton: "input",
  switch: "input",
  textbox: "input, [contenteditable]",
};
const SYNONYMS = { image: "img", directory: "list" };
const SECTIONS = new Set(["article", "complementary", "main", "navigation", "region"]);

/** A selector for every element that could have the role. */
export function selectorFor(role) {
  const tags = Object.keys(BY_TAG).filter((tag) => BY_TAG[tag] === role);
  const synonyms = Object.keys(SYNONYMS).filter((name) => SYNONYMS[name] === role);
  return [`[role~=${role} i]`, ...synonyms.map((name) => `[role~=${name} i]`), DEPENDS[role], ...tags].filter(Boolean)
    .join();
}

const isLabelled = (element) =>
  ["aria-label", "title"].some((name) => attributeOf(element, name)?.trim()) ||
  (attributeOf(element, "aria-labelledby")?.split(/\s+/) ?? []).some((id) => rootOf(element).getElementById(id));
const inSection = (element) =>
  closest(parentOf(element), (node) => tagOf(node) === "section" || SECTIONS.has(roleOf(node))) !== null;

function headerRole(cell) {
  const scope = attributeOf(cell, "scope") ?? "";
  if (scope) return /^row/i.test(scope) ? "rowheader" : "columnheader";
  const besideData = [cell.previousElementSibling, cell.nextElementSibling].some((other) =>
    other?.matches("td:not(:empty)")
  );
  return besideData && !cell.closest("thead") ? "rowheader" : "columnheader";
}

function implicitRole(element) {
  const tag = tagOf(element);
  switch (tag) {
    case "a":
    case "area":
      return isMatch(element, ":any-link") ? "link" : "generic";
    case "header":
    case "footer":
      return inSection(element) ? "generic" : tag === "header" ? "banner" : "contentinfo";
    case "img":
      return attributeOf(element, "alt") === "" && !isLabelled(element) ? "generic" : "img";
    case "input":
      if (element.list && /^(text|search|email|tel|url)$/.test(element.type)) return "combobox";
      return element.type === "checkbox" && hasAttribute(element, "switch")
        ? "switch"
        : BY_INPUT_TYPE[element.type] ?? "textbox";
    case "section":
      return isLabelled(element) ? "region" : "generic";
    case "select":
      return element.multiple || element.size > 1 ? "listbox" : "combobox";
    case "td":
    case "th":
    case "tr": {
      const table = element.closest("table");
      const role = table ? roleOf(table) : "table";
      if (role === "generic") return role;
      return tag === "tr" ? "row" : tag === "th" ? headerRole(element) : /grid/.test(role) ? "gridcell" : "cell";
    }
    default:
      if (Object.hasOwn(BY_TAG, tag)) return BY_TAG[tag];
      return element.isContentEditable === true && !parentOf(element)?.isContentEditable ? "textbox" : "generic";
  }
}

export const roleOf = remembered((element) => {
  // The first role that applies counts. A region or a form with no name does not apply.
  const applies = (role) => knownRoles.has(role) && (!/^(region|form)$/.test(role) || isLabelled(element));
  const stated = attributeOf(element, "role")?.toLowerCase().split(/\s+/).find(applies);
  if (stated !== "none" && stated !== "presentation") {
    return SYNONYMS[stated] ?? stated ?? implicitRole(element);
  }
  // ARIA ignores role=none on an element that can take the focus or has a label.
  const insists = isMatch(element, "[tabindex], [aria-label], [aria-labelledby], :any-link, :enabled");
  return insists ? implicitRole(element) : "generic";
});

export function valuesOf(element) {
  const tag = tagOf(element);
  if (tag === "select") {
    const chosen = [...element.selectedOptions];
    return [...new Set(["label", "value"].map((key) => chosen.map((option) => option[key]).join(", ")))];
  }
  if (tag === "input" && element.type === "file") return [[...element.files].map((file) => file.name).join(", ")];
  const stated = ["aria-valuetext", "aria-valuenow"].map((name) => attributeOf(element, name)).filter((v) =>
    v !== null
  );
  if (/^(input|textarea|output|progress|meter)$/.test(tag)) return [String(element.value), ...stated];
  return stated.length || !/^(textbox|searchbox|combobox)$/.test(roleOf(element)) ? stated : [element.innerText];
}

const focused = remembered(() => {
  let element = document.activeElement;
  while (element && shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
  return element === document.body ? null : element;
});

function ariaState(element, name) {
  const value = attributeOf(element, `aria-${name}`)?.trim().toLowerCase();
  return value === "true" || (value === "false" ? false : value === "mixed" ? value : undefined);
}

const isSet = (element, name) => !/^(false|undefined|null|)$/i.test(attributeOf(element, `aria-${name}`)?.trim() ?? "");

function isExpanded(element) {
  const details = tagOf(element) === "summary" ? element.parentElement : element;
  if (details instanceof HTMLDetailsElement) return details.open;
  // Menu buttons often drop aria-expanded while they are closed.
  return element.popoverTargetElement?.matches(":popover-open") ?? (isSet(element, "haspopup") ? false : undefined);
}

const isToggle = (element) => tagOf(element) === "input" && /^(checkbox|radio)$/.test(element.type);
const twoValued = (value) => value === "mixed" ? undefined : value;

export const STATES = {
  enabled: (element) =>
    !isMatch(element, ":disabled") && !closest(element, (node) => ariaState(node, "disabled") === true),
  focused: (element) =>
    element === focused() || focused()?.ariaActiveDescendantElement === element ||
    (Boolean(shadowOf(element)) && Boolean(focused()) && rootOf(focused()) !== document &&
      isInside(focused(), element)),
  checked: (element) =>
    isToggle(element)
      ? element.type === "checkbox" && element.indeterminate ? "mixed" : element.checked
      : ariaState(element, "checked"),
  pressed: (element) => ariaState(element, "pressed"),
  selected: (element) => tagOf(element) === "option" ? element.selected : twoValued(ariaState(element, "selected")),
  expanded: (element) => twoValued(ariaState(element, "expanded")) ?? isExpanded(element),
  current: (element) => isSet(element, "current"),
  // An empty required field is :invalid from the start, before anyone has been told so.
  invalid: (element) => isSet(element, "invalid") || isMatch(element, ":is(input, select, textarea):user-invalid"),
  busy: (element) => ariaState(element, "busy") === true,
  modal: (element) => ariaState(element, "modal") === true || isMatch(element, "dialog:modal"),
};

/** For each state, a selector for the elements that could be in it. */
export const BY_STATE = {
  focused: "*",
  checked: "input, [aria-checked]",
  pressed: "[aria-pressed]",
  selected: "option, [aria-selected]",
  expanded: "[aria-expanded], details, summary, [popovertarget]",
  current: "[aria-current]",
  invalid: "[aria-invalid], :user-invalid",
  busy: "[aria-busy]",
  modal: "dialog, [aria-modal]",
};

export function levelOf(element) {
  const level = parseInt(attributeOf(element, "aria-level")) || Number(/^h([1-6])$/.exec(tagOf(element))?.[1]);
  return level || (roleOf(element) === "heading" ? 2 : undefined);
}
