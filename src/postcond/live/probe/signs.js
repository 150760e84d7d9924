// Signs of trouble: dialogs, error messages, invalid fields, loading indicators and password fields.
//
// Few sites mark these with roles, so class names, colours, motion and wording count too. What a site uses the same
// look for must not: a red Delete button, a "Failed" badge in a row, a cookie notice in a corner.

import { boundsOf, holdsPoint, viewport } from "./clip.js";
import { ErrorReader } from "./errors.js";
import { CONTROLS, FIELDS, isCalled, isInRow, shownText } from "./looks.js";
import { namesOf } from "./names.js";
import { classesOf } from "./outline.js";
import { alphaOf, opacityOf, whyUnpainted } from "./paint.js";
import { blockOf, tidy } from "./reading.js";
import { roleOf, STATES } from "./roles.js";
import { floaters, pseudosOf } from "./sheets.js";
import { firstOf, mayHoldText, report, sightOfElement, whyPieceHidden } from "./sight.js";
import {
  allRoots,
  attributeOf,
  closest,
  isInside,
  isMatch,
  label,
  parentOf,
  selectAll,
  styleOf,
  tagOf,
  TEXT,
  topOf,
} from "./tree.js";
import { anyWordOf, asWhole, lists } from "./vocabulary.js";

const SIGNS = ["dialog", "error", "invalid", "loading", "login"];
const MOST_SIGNS = 20;
const LONGEST_NAME = 200;

const loadingWords = anyWordOf(
  "LOADING_WORDS",
  (entries) => `^[^\\p{L}\\p{N}]*${entries}(?:.{0,40}(?:…|\\.\\.\\.))?\\.?$`,
);
const loadingPicture = anyWordOf("LOADING_PICTURES", (entries) => `${entries}[^/]*\\.(gif|svg)`);
const invalidClass = anyWordOf("INVALID_FIELD_CLASSES", asWhole);
const signStem = anyWordOf("SIGN_STEMS");

function isPainted(element) {
  const paints = (node) => {
    const style = styleOf(node);
    return isMatch(node, "img, svg, canvas, progress") || alphaOf(style.backgroundColor) > 0 ||
      style.backgroundImage !== "none" || parseFloat(style.borderTopWidth) > 0 || pseudosOf(node).some(Boolean);
  };
  const isShown = (node) => node instanceof Element && !whyUnpainted(node) && paints(node);
  return Boolean(shownText(element)) || paints(element) || firstOf(element, isShown, 1).length > 0;
}

function isLoadingByMarkup(element) {
  if (STATES.busy(element)) return true;
  if (roleOf(element) === "progressbar") {
    return isMatch(element, "progress:indeterminate, :not(progress, [aria-valuenow])") && isPainted(element);
  }
  const isNamedSo = isCalled("LOADING", element);
  const isPictured = tagOf(element) === "img" &&
    loadingPicture().test(attributeOf(element, "src"));
  // Some libraries leave such a name on the box around content that has long since come.
  return isPictured || (isNamedSo && shownText(element).length < 60 && !element.querySelector(FIELDS) &&
    (!shownText(element) || !isCalled("WRAPPER", element)) && isPainted(element));
}

/** What turns for ever, and wordless bars that pulse or shimmer. A small blinking dot is neither. */
function animated() {
  return allRoots().flatMap(({ root }) => root.getAnimations()).flatMap(({ effect, playState }) => {
    const element = effect?.target;
    if (!element || playState !== "running" || effect.getTiming().iterations !== Infinity) return [];
    const frames = effect.getKeyframes();
    const turns = frames.some((frame) => frame.rotate || /rotate/.test(frame.transform));
    const { width, height } = boundsOf(element);
    const isBar = width >= 60 && height >= 6 && !isMatch(element, "img, video, svg") && isPainted(element);
    return (turns || isBar) && !shownText(element) ? [element] : [];
  });
}

function dialogs() {
  const screen = viewport();
  const centre = [screen.right / 2, screen.bottom / 2];
  const hits = document.elementsFromPoint(...centre);
  const isOnTop = (element) => hits.length > 0 && (isInside(hits[0], element) || isInside(element, hits[0]));
  const floats = (element) => closest(element, (node) => /absolute|fixed/.test(styleOf(node).position)) !== null;
  const declared = selectAll("dialog[open], [role=dialog i], [role=alertdialog i], [aria-modal=true i]");
  const blocking = declared.filter((element) =>
    STATES.modal(element) || roleOf(element) === "alertdialog" ||
    (floats(element) && holdsPoint(boundsOf(element), [centre[0], screen.bottom * 0.4]))
  );
  const undeclared = floaters().filter((element) => {
    const [bounds, style] = [boundsOf(element), styleOf(element)];
    if (!holdsPoint(bounds, centre) || whyUnpainted(element) || !hits.includes(element)) return false;
    if (isCalled("DIALOG", element) && isOnTop(element) && shownText(element)) return true;
    const veil = alphaOf(style.backgroundColor) * opacityOf(element);
    const dims = (veil >= 0.1 && veil < 0.99) || style.backdropFilter.includes("blur");
    return dims && style.position === "fixed" && bounds.width >= 0.9 * screen.right &&
      bounds.height >= 0.8 * screen.bottom;
  });
  const shown = blocking.filter((element) => sightOfElement(element).sight !== "hidden");
  return shown.length ? shown : undeclared;
}

function* everyText() {
  for (const { root } of allRoots()) {
    for (const walker = document.createTreeWalker(topOf(root), TEXT); walker.nextNode();) yield walker.currentNode;
  }
}

/** The painted elements whose role or name may mark an error or a loading indicator. */
function markedElements(budget) {
  const named = lists.SIGN_STEMS.flatMap((stem) => [`[class*=${stem} i]`, `[id*=${stem} i]`]);
  const roles = "[role*=alert i], [role=status i], output, [aria-live], [role=progressbar i], progress, [aria-busy]";
  const notices = lists.NOTICE_STEMS.map((stem) => `[class*=${stem} i]`);
  const custom = allRoots().flatMap(({ elements }) =>
    [...elements].filter((one) => tagOf(one).includes("-") && signStem().test(tagOf(one)))
  );
  const marked = [...selectAll(`${named}, ${notices}, ${roles}, [data-type=error], img[src$=gif i]`), ...custom];
  return marked.filter((element) => !budget.isSpent() && !whyUnpainted(element));
}

/** Each [sign, element] that the page may show, with a third item for an error, which says if it is unsure. */
function* suspects(wanted, budget) {
  for (const element of wanted.has("dialog") ? dialogs() : []) yield ["dialog", element];
  for (const field of wanted.has("login") || wanted.has("invalid") ? selectAll(`${FIELDS}, [aria-invalid]`) : []) {
    if (field.type === "password" && field.autocomplete !== "new-password") yield ["login", field];
    const isMarked = classesOf(field).some((name) => invalidClass().test(name));
    if (STATES.invalid(field) || isMarked) yield ["invalid", field];
  }
  if (!wanted.has("error") && !wanted.has("loading")) return;
  const marked = markedElements(budget);
  const errors = wanted.has("error") ? new ErrorReader(marked) : null;
  for (const element of marked) {
    if (budget.isSpent()) return;
    const isLoading = isLoadingByMarkup(element);
    const error = !isLoading && !loadingWords().test(element.textContent.trim().slice(0, LONGEST_NAME)) &&
      errors?.byMarkup(element);
    if (isLoading) yield ["loading", element];
    else if (error) yield ["error", element, error];
  }
  for (const element of wanted.has("loading") ? animated() : []) yield ["loading", element];
  for (const node of everyText()) {
    const holder = node.data.trim().length > 1 && parentOf(node);
    if (!holder || !mayHoldText(holder)) continue;
    if (budget.isSpent()) return;
    const text = tidy(node.data.slice(0, 4 * LONGEST_NAME));
    if (loadingWords().test(text)) {
      const standsAlone = !whyPieceHidden(node) && shownText(blockOf(holder) ?? holder).length < text.length + 4;
      const isLabel = !/[.…]$/.test(text) && (holder.closest(`${CONTROLS}, h1, h2, h3, th, label`) || isInRow(holder));
      if (standsAlone && !isLabel) yield ["loading", holder];
      continue;
    }
    const error = errors?.byLook(holder, text);
    if (error && !whyPieceHidden(node)) yield ["error", holder, error];
  }
}

function isForeignFrame() {
  try {
    return !top.document;
  } catch {
    return true;
  }
}

/** The signs of these kinds that the page shows, each as Python's `SeenElement`. */
export function signs(budget, wanted = SIGNS) {
  const found = [];
  // An advertisement's spinner says nothing about the page around it.
  if (isForeignFrame()) return found;
  const taken = Object.fromEntries(wanted.map((sign) => [sign, []]));
  const unsure = new Set();
  for (const [sign, element, error] of suspects(new Set(wanted), budget)) {
    // A sign inside another adds nothing, unless it is the surer of the two.
    const hides = (outer) => isInside(element, outer) && (error?.unsure || !unsure.has(outer));
    if (!taken[sign] || taken[sign].length === MOST_SIGNS || taken[sign].some(hides)) continue;
    if (error?.unsure) unsure.add(element);
    const seen = sightOfElement(element);
    if (seen.sight === "hidden") continue;
    if (taken[sign].push(element) === MOST_SIGNS) budget.cutShort(`the page has ${MOST_SIGNS} or more such signs`);
    const name = (sign !== "error" && namesOf(element).names[0]) || shownText(element) || label(element);
    const names = [name.slice(0, LONGEST_NAME).toWellFormed()];
    found.push({ sign, role: roleOf(element), tag: tagOf(element), names, ...report(seen), ...error });
  }
  return found;
}

/** The alerts, toasts and error messages that the markup marks as such. */
export function notices(budget) {
  const reader = new ErrorReader(markedElements(budget));
  const found = [...reader.marked].slice(0, MOST_SIGNS).flatMap((element) => {
    const error = reader.byMarkup(element);
    const isStatus = roleOf(element) === "status" && !reader.isRead(element);
    if (!error && !isStatus && !reader.notices.includes(element)) return [];
    return [{ element, isError: Boolean(error) && !error.unsure }];
  });
  const isAround = (outer) => found.some(({ element }) => element !== outer && isInside(element, outer));
  return found.filter(({ element }) => !isAround(element));
}
