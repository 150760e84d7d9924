// Which elements may be out of flow, or have generated text.
//
// Asking each element of a large page for its style costs more than the rest of a look together, so the style sheets
// name the candidates. Where they cannot be read, or say too much, every element is asked after all.

import { allRoots, attributeOf, remembered, selectAll, styleOf } from "./tree.js";

const FEW_ELEMENTS = 100;
const FEW_SELECTORS = 80;
const PSEUDO = /::?(before|after)\b/g;

const summaries = new WeakMap();
const hosts = new WeakMap();

const isLong = (style) => /\d{4}px|\d{3}r?em|e\+\d/.test(style.height + style.minHeight + style.paddingBottom);

/** Collects the selectors of rules that position, lengthen or generate text. A nested rule's selector is of no use alone. */
function summarise(rules, summary, nested) {
  for (const rule of rules) {
    if (rule.styleSheet) summariseSheet(rule.styleSheet, summary);
    const style = rule.style;
    if (style && !(rule instanceof CSSKeyframeRule)) {
      const selector = rule.selectorText;
      const list = [
        /abs|fix|stick|var|inherit/.test(style.position ?? "") && summary.positioned,
        /attr\(|var\(|["'][^"']*[\p{L}\p{N}\p{Sc}%+−-]/u.test(style.content ?? "") && summary.generated,
      ];
      if (selector && !nested && isLong(style)) summary.long.push(selector);
      for (const selectors of list.filter(Boolean)) {
        if (nested || !selector) summary.unreadable = true;
        else if (!/::?-(moz|ms)-/.test(selector)) selectors.push(selector);
      }
    }
    if (rule.cssRules?.length) summarise(rule.cssRules, summary, nested || Boolean(style) || "start" in rule);
  }
}

function summariseSheet(sheet, into) {
  let rules;
  try {
    rules = sheet.cssRules;
  } catch {
    into.unreadable = true;
    return;
  }
  let summary = summaries.get(sheet);
  if (summary?.length !== rules.length || summary.last !== rules[rules.length - 1]) {
    summary = { length: rules.length, last: rules[rules.length - 1], positioned: [], generated: [], long: [] };
    summarise(rules, summary, false);
    summaries.set(sheet, summary);
  }
  into.positioned.push(...summary.positioned);
  into.generated.push(...summary.generated);
  into.long.push(...summary.long);
  into.unreadable ||= summary.unreadable;
}

const summaryOf = remembered((root) => {
  const summary = { positioned: [], generated: [], long: [] };
  for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) summariseSheet(sheet, summary);
  return summary;
});

function select(root, selectors, otherwise) {
  if (selectors.length > FEW_SELECTORS) return otherwise;
  try {
    // One at a time, the browser can skip the parts of the page that lack a selector's class.
    return [...new Set(selectors)].flatMap((selector) => [...root.querySelectorAll(selector)]);
  } catch {
    return otherwise;
  }
}

/** Elements that a style sheet makes thousands of pixels long. */
export const longBySheets = () => allRoots().flatMap(({ root }) => select(root, summaryOf(root).long, []));

/** Elements whose attributes may put them over others. */
export const stated = remembered(() => [
  ...selectAll("[style]").filter((element) => /position/i.test(attributeOf(element, "style"))),
  ...selectAll("[popover]"),
  ...selectAll("[aria-modal]"),
]);

/** Every element that is absolute, fixed or sticky. */
export const floaters = remembered(() => {
  const candidates = new Set();
  for (const { root, elements } of allRoots()) {
    const summary = root === document && elements.length > FEW_ELEMENTS ? summaryOf(root) : { unreadable: true };
    const named = summary.unreadable ? elements : select(root, summary.positioned, elements);
    for (const element of named) candidates.add(element);
    if (named !== elements) { for (const element of [...selectAll("dialog"), ...stated()]) candidates.add(element); }
    if (root !== document) { for (const element of [root.host, ...root.host.childNodes]) candidates.add(element); }
  }
  const floats = (node) => node instanceof Element && /^(abs|fix|stick)/.test(getComputedStyle(node).position);
  return [...candidates].filter(floats);
});

export const pseudosOf = remembered((element) =>
  ["::before", "::after"].map((name) => {
    const style = getComputedStyle(element, name);
    hosts.set(style, element);
    return /^(none|normal|)$/.test(style.content) || style.display === "none" ? null : style;
  })
);

/** Firefox leaves `attr()` in a computed value. */
function withAttributes(style) {
  const quoted = (name) => `"${(hosts.get(style)?.getAttribute(name) ?? "").replace(/["\\]/g, "\\$&")}"`;
  return style.content.replace(/"(?:[^"\\]|\\.)*"|attr\(([\w-]+)[^)]*\)/gs, (all, name) => name ? quoted(name) : all);
}

/** The words in a `content` value. What follows a slash is its alternative for screen readers. */
export function generatedText(style, spoken = false) {
  if (!style || style.visibility !== "visible") return "";
  const tokens = [...withAttributes(style).matchAll(/url\("(?:[^"\\]|\\.)*"\)|"((?:[^"\\]|\\.)*)"|\//gs)];
  const slash = tokens.findIndex((token) => token[0] === "/");
  const chosen = slash < 0 ? tokens : spoken ? tokens.slice(slash) : tokens.slice(0, slash);
  const unescape = (_, hex, char) => hex ? String.fromCodePoint(parseInt(hex, 16)) : char;
  return chosen.map((token) => token[1] ?? "").join("").replace(/\\(?:([0-9a-f]{1,6}) ?|(.))/gis, unescape);
}

export const WORDY = /[\p{L}\p{N}]/u;

/** The elements whose ::before or ::after has words, with those words. */
export const generators = remembered(() => allGenerated().filter(({ text }) => WORDY.test(text)));

/** Each ::before and ::after that has words, or a sign that may belong to a number, such as $ or a minus. */
export const allGenerated = remembered(() =>
  allRoots().flatMap(({ root, elements }) => {
    const summary = summaryOf(root);
    const owners = summary.generated.map((selector) => selector.replace(/(^|[\s,>+~])(?=::?(bef|aft))/g, "$1*"));
    const named = summary.unreadable
      ? elements
      : select(root, owners.map((owner) => owner.replace(PSEUDO, "")), elements);
    return [...named, ...root.host ? [root.host] : []].flatMap((element) =>
      pseudosOf(element)
        .map((style, isAfter) => ({ element, style, isAfter, text: generatedText(style) }))
        .filter(({ text }) => /[\p{L}\p{N}\p{Sc}%+−-]/u.test(text) && styleOf(element).display !== "none")
    );
  })
);
