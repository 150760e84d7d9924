// The markup around what was surveyed, so that Python can tell a list from a record and answer simple selectors.

import { boundsOf } from "./clip.js";
import { boxOf } from "./sight.js";
import {
  allRoots,
  attributeOf,
  childrenOf,
  hasAttribute,
  isMatch,
  parentOf,
  remembered,
  selectAll,
  tagOf,
} from "./tree.js";
import { anyWordOf, asWhole, lists } from "./vocabulary.js";

const MOST_CLASSES = 30;
const hidingClass = anyWordOf("HIDING_CLASSES", asWhole, "");

export const classesOf = (element) => (attributeOf(element, "class") ?? "").split(/\s+/).filter(Boolean);

/** Siblings with the same key are taken for items of one list. */
const likenessOf = (element) => {
  const inner = [...childrenOf(element)].find((child) => child instanceof Element);
  const kind = /^(li|tr)$/.test(tagOf(element)) ? "" : `${classesOf(element)[0]} ${inner && tagOf(inner)}`;
  return `${tagOf(element)} ${kind}`;
};

const kinIn = remembered((parent) => {
  const children = [...childrenOf(parent)].filter((child) => child instanceof Element);
  const kin = new Map();
  for (const group of Map.groupBy(children, likenessOf).values()) {
    group.forEach((child, rank) => kin.set(child, { rank, alike: group.length }));
  }
  children.forEach((child, index) => kin.get(child).place = index + 1);
  return kin;
});

/** How many siblings are like this element, its rank among them, and its place among all. */
export function kinOf(element) {
  const parent = parentOf(element);
  return (parent && kinIn(parent).get(element)) ?? { rank: 0, alike: 1, place: 1 };
}

/**
 * Sorts the selectors of style rules into those that hide an element always (`hiddenAtFirst`), and those that hide or
 * show it only under a condition on the width. `outer` is the selector of the rule that these are nested in.
 */
function sortRules(rules, sorted, byWidth, outer) {
  for (const rule of rules) {
    if (rule.styleSheet) sortSheet(rule.styleSheet, sorted);
    const selector = rule.selectorText?.replaceAll("&", `:is(${outer})`) ?? outer;
    const style = selector && rule.style;
    if (style?.display === "none") sorted[byWidth ? "hides" : "hiddenAtFirst"].push(selector);
    else if (style && byWidth) {
      const isMovedAway = /-\d{3}/.test(style.left + style.top + style.marginLeft + style.transform + style.translate);
      if (isMovedAway || style.visibility === "hidden") sorted.hides.push(selector);
      else if (style.display) sorted.shows.push(selector);
    }
    const isByWidth = byWidth || (!(rule instanceof CSSSupportsRule) && /width/.test(rule.conditionText ?? ""));
    if (rule.cssRules?.length) sortRules(rule.cssRules, sorted, isByWidth, selector);
  }
}

function sortSheet(sheet, sorted) {
  let rules;
  try {
    rules = sheet.cssRules;
  } catch {
    return;
  }
  sortRules(rules, sorted, /width/.test(sheet.media.mediaText));
}

/** The elements that a style rule hides at some width of the window. */
const responsive = remembered(() => {
  const sorted = { hides: [], shows: [], hiddenAtFirst: [] };
  const sheets = allRoots().flatMap(({ root }) => [...root.styleSheets, ...root.adoptedStyleSheets]);
  for (const sheet of new Set(sheets)) sortSheet(sheet, sorted);
  const anyOf = (selectors) => `:is(${selectors.join()})`;
  try {
    const revealed = selectAll(anyOf(sorted.shows)).filter((one) => isMatch(one, anyOf(sorted.hiddenAtFirst)));
    return new Set([...selectAll(anyOf(sorted.hides)), ...revealed]);
  } catch {
    return new Set();
  }
});

function markupOf(element) {
  const data = lists.STATE_ATTRIBUTES.filter((name) => hasAttribute(element, name));
  const classes = classesOf(element).slice(0, MOST_CLASSES).map((name) => name.toWellFormed());
  return {
    tag: tagOf(element),
    id: attributeOf(element, "id")?.toWellFormed() || undefined,
    classes: classes.length ? classes : undefined,
    data: data.length
      ? Object.fromEntries(data.map((name) => [name, attributeOf(element, name).toWellFormed()]))
      : undefined,
  };
}

/** The elements of a survey as a flat list, in which each refers to the one around it by index. */
export class Outline {
  nodes = [];
  indexes = new Map();
  kinds = new Set();

  /** The index of an element's node, which is added, after those around it, if it is new. */
  add(element) {
    const missing = [];
    for (let node = element; node && !this.indexes.has(node); node = parentOf(node)) missing.unshift(node);
    for (const node of missing) {
      const markup = markupOf(node);
      const { place, alike } = kinOf(node);
      const hides = responsive().has(node) || (markup.classes ?? []).some((name) => hidingClass().test(name));
      this.kinds.add(JSON.stringify([markup, place]));
      this.indexes.set(node, this.nodes.length);
      const [outer, box] = [this.indexes.get(parentOf(node)), boxOf(boundsOf(node)).map(Math.round)];
      this.nodes.push({ ...markup, outer, place, alike, box, responsive: hides });
    }
    return this.indexes.get(element);
  }

  /** Add an element unless a selector could not tell it from one that is here. */
  addKind(element) {
    if (!this.indexes.has(element) && !this.kinds.has(JSON.stringify([markupOf(element), kinOf(element).place]))) {
      this.add(element);
    }
  }
}
