// What a document shows, as plain text: cheap enough to note many times while the agent works.
//
// A view tells what happened, and suggests what to check. It does not ask what covers what, so it proves nothing.

import { labelsOfControl } from "./fields.js";
import { CONTROLS } from "./looks.js";
import { classesOf } from "./outline.js";
import { tidy } from "./reading.js";
import { STATES, valuesOf } from "./roles.js";
import { isSecret } from "./secrets.js";
import { notices } from "./signs.js";
import { plainTables } from "./tables.js";
import { allRoots, attributeOf, isMatch, isRendered, selectAll, tagOf, TEXT } from "./tree.js";
import { BUTTONS, FORM_CONTROLS, isIcon, isTick } from "./values.js";

const MOST_LINES = 2000;
const MOST_VIEWED_ROWS = 200;
const MOST_ITEMS = 300;
const MOST_CONTROLS = 100;
const MOST_ITEM_TEXTS = 16;
const LONGEST_LINE = 1000;
const LONGEST_NOTICE = 300;
export const DIALOGS = "dialog[open], [role=dialog i], [role=alertdialog i], [aria-modal=true i]";
const PASSING = `${DIALOGS}, [role=alert i]`;
const NO_PLACE_FOR_ITEMS = `nav, thead ~ tbody, [role=grid], ${PASSING}`;
const NO_STATEMENT = `${BUTTONS}, select, textarea, script, style, [role=menu], [role=listbox]`;
const NEVER_ITEMS = /^(span|p|td|th|dt|dd|option|path|a|b|i|br|label|button|input|script|tbody|h\d)$/;

export const asLine = (text) => tidy(text.slice(0, LONGEST_LINE)).toWellFormed();
export const isOnShow = (element) => isRendered(element, { visibilityProperty: true });

/** The first text nodes that an element states, without those of its buttons and menus. */
function statingIn(element, most) {
  const nodes = [];
  for (const walker = document.createTreeWalker(element, TEXT); nodes.length < most && walker.nextNode();) {
    const { data, parentElement: holder } = walker.currentNode;
    if (!/[\p{L}\p{N}]/u.test(data)) continue;
    const offer = holder.closest(NO_STATEMENT);
    const isOffered = offer && offer !== element && element.contains(offer);
    if (!isOffered && isOnShow(holder) && !isIcon(holder)) nodes.push(walker.currentNode);
  }
  return nodes;
}

export const statementsIn = (element, most) => statingIn(element, most).map(({ data }) => asLine(data));

/** What a control holds. A tick holds "true" or "false". */
export function heldBy(control) {
  if (isTick(control)) return String(STATES.checked(control) ?? false);
  if (tagOf(control) === "select") return [...control.selectedOptions].map(({ label }) => label).join(", ");
  return (control.isContentEditable ? control.innerText : valuesOf(control)[0] ?? "").toWellFormed();
}

/** A control's label; or else the words before it, or its name in the form. */
export function labelFor(control) {
  let [label] = labelsOfControl(control);
  for (let box = control, depth = 0; !label && box && depth < 4; box = box.parentElement, depth++) {
    const before = box.previousElementSibling;
    if (before && !before.querySelector(FORM_CONTROLS) && before.textContent.trim().length < 60) {
      [label] = statementsIn(before, 1);
    }
  }
  return asLine(label ?? attributeOf(control, "name") ?? "").replace(/[\s:：*]+$/, "").slice(0, 100);
}

function textOfCell(cell) {
  if (!cell) return "";
  const hasMore = cell.querySelector(`${BUTTONS}, ${FORM_CONTROLS}`);
  const text = hasMore ? statementsIn(cell, MOST_ITEM_TEXTS).join(" ") : cell.innerText ?? "";
  if (text.trim()) return asLine(text);
  const control = cell.querySelector(FORM_CONTROLS);
  if (control) return isSecret(control) ? "" : asLine(heldBy(control));
  const picture = cell.querySelector("img[alt], [role=img][aria-label]");
  return picture && !picture.closest(CONTROLS) ? asLine(picture.alt ?? attributeOf(picture, "aria-label")) : "";
}

const isBuiltLike = (one, other) => other && tagOf(other) === tagOf(one) && classesOf(other)[0] === classesOf(one)[0];

/** Whether an element is one of a list's items or of a set of cards, by its tag or by being built like a neighbour. */
export function isItem(element) {
  if (isMatch(element, "li, article, tr, [role=listitem], [role=row], [role=treeitem]")) return true;
  return !NEVER_ITEMS.test(tagOf(element)) && element.firstElementChild !== null &&
    (isBuiltLike(element, element.previousElementSibling) || isBuiltLike(element, element.nextElementSibling));
}

function itemsShown(budget) {
  const items = [];
  for (const element of selectAll("body *")) {
    if (items.length === MOST_ITEMS || budget.isSpent()) break;
    if (
      !isItem(element) || element.closest(NO_PLACE_FOR_ITEMS) || element.querySelector(PASSING) || !isOnShow(element)
    ) continue;
    const nodes = statingIn(element, MOST_ITEM_TEXTS);
    if (!nodes.length || nodes.length === MOST_ITEM_TEXTS) continue;
    const [texts, holders] = [nodes.map(({ data }) => asLine(data)), nodes.map((node) => tagOf(node.parentElement))];
    items.push({ tag: tagOf(element), classes: classesOf(element).slice(0, 6), texts, holders });
  }
  return items;
}

function linesShown() {
  const tops = allRoots().flatMap(({ root }) => root === document ? [document.body] : [...root.children]);
  const lines = tops.filter(isOnShow).flatMap((top) => (top.innerText ?? "").split("\n"));
  // A tab parts the cells of a row.
  const tidied = lines.map((line) => line.split("\t").map(asLine).filter(Boolean).join("\t"));
  return tidied.filter(Boolean).slice(0, MOST_LINES);
}

function headingsShown() {
  const all = selectAll("h1, h2, h3, [role=heading]").filter((one) => isOnShow(one) && !one.closest("nav, aside"));
  const tops = all.filter((one) => tagOf(one) === "h1");
  return (tops.length ? tops.slice(0, 3) : all.slice(0, 1)).map((one) => asLine(one.innerText));
}

export const editableControls = () =>
  selectAll(`${FORM_CONTROLS}, [contenteditable=true], [contenteditable='']`).filter((one) =>
    isOnShow(one) && !isSecret(one)
  ).slice(0, MOST_CONTROLS);

/** The document as Python's `PageView`. */
export function viewOf(budget) {
  const dialog = selectAll(DIALOGS).findLast(isOnShow);
  const [lines, tables, items] = [linesShown(), plainTables(textOfCell, MOST_VIEWED_ROWS, budget), itemsShown(budget)];
  const hasLongTable = tables.some(({ rows }) => rows.length > MOST_VIEWED_ROWS - 10);
  return {
    at: Date.now() / 1000,
    document: performance.timeOrigin,
    url: location.href,
    title: document.title.toWellFormed(),
    is_frame: window !== top,
    is_cut: lines.length === MOST_LINES || items.length === MOST_ITEMS || hasLongTable || budget.isSpent(),
    headings: headingsShown(),
    lines,
    tables,
    items,
    controls: editableControls().map((one) => [labelFor(one), heldBy(one).slice(0, 20_000)]),
    notices: notices(budget).map(({ element, isError }) => ({
      text: asLine(statementsIn(element, MOST_ITEM_TEXTS).join(" ")).slice(0, LONGEST_NOTICE).toWellFormed(),
      is_error: isError,
    })),
    dialog: dialog && asLine(statementsIn(dialog, MOST_ITEM_TEXTS).join(" ")),
  };
}
