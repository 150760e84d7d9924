// Signs of trouble: dialogs, error messages, invalid fields, loading indicators and password fields.
//
// Few sites mark these with roles, so class names, colours, motion and wording count too. What a site uses the same
// look for must not: a red Delete button, a "Failed" badge in a row, a cookie notice in a corner.

import { boundsOf, holdsPoint, viewport } from "./clip.js";
import { namesOf } from "./names.js";
import { classesOf, kinOf } from "./outline.js";
import { alphaOf, opacityOf, whyUnpainted } from "./paint.js";
import { blockOf, tidy } from "./reading.js";
import { roleOf, STATES } from "./roles.js";
import { floaters, pseudosOf } from "./sheets.js";
import { firstOf, isPiece, mayHoldText, report, sightOfElement, whyPieceHidden } from "./sight.js";
import {
  allRoots,
  attributeOf,
  closest,
  isInside,
  isMatch,
  label,
  parentOf,
  remembered,
  selectAll,
  styleOf,
  tagOf,
  TEXT,
  topOf,
} from "./tree.js";
import { anyWordOf, asWhole, asWord, lists } from "./vocabulary.js";

const MOST_SIGNS = 20;
const LONGEST_NAME = 200;
const CONTROLS = "a[href], button, option, summary, [role=button], [role=menuitem], [role=tab], [role=option]";
const FIELDS = "input:not([type=hidden i]), select, textarea";

const OPENS = "^[^\\p{L}\\p{N}]*";
const errorOpening = anyWordOf("ERROR_OPENINGS", (entries) => OPENS + entries);
const errorWords = anyWordOf("ERROR_WORDS");
const successWords = anyWordOf("SUCCESS_WORDS");
const loadingWords = anyWordOf("LOADING_WORDS", (entries) => `${OPENS}${entries}(?:.{0,40}(?:…|\\.\\.\\.))?\\.?$`);
const loadingPicture = anyWordOf("LOADING_PICTURES", (entries) => `${entries}[^/]*\\.(gif|svg)`);
const invalidClass = anyWordOf("INVALID_FIELD_CLASSES", asWhole);
const signStem = anyWordOf("SIGN_STEMS");
const misleadingNames = ["NO_ERROR_NAMES", "LOADED_NAMES"].map((list) => anyWordOf(list, asWord, "g"));
const namePatterns = Object.fromEntries(
  ["ERROR", "WARNING", "CALM", "LOADING", "WRAPPER", "DIALOG", "LABEL", "ROW"]
    .map((kind) => [kind, anyWordOf(`${kind}_NAMES`, asWord, "")]),
);

/** The words in an element's tag, id and classes. Classes for other states, such as `hover:…`, say nothing of now. */
const wordsIn = remembered((element) =>
  [tagOf(element), attributeOf(element, "id") ?? "", ...classesOf(element).filter((name) => !name.includes(":"))]
    .join(" ").replace(/([a-z])(?=[A-Z])/g, "$1-").replace(/_/g, "-").toLowerCase()
);

/** Whether an element's tag, id or classes call it an ERROR, a DIALOG and so on. */
const isCalled = (kind, element) =>
  namePatterns[kind]().test(misleadingNames.reduce((words, names) => words.replace(names(), ""), wordsIn(element)));

const shownText = remembered((element) => {
  const pieces = firstOf(element, (node) => isPiece(node) && !whyPieceHidden(node), 12);
  return tidy(pieces.map((node) => node.data).join(" "));
});

const isSentence = (text) =>
  /\p{L}{2}.* .*\p{L}{2}|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{4}/u.test(text);

const pen = remembered(() => new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true }));

/** "red", "calm" for green and blue, or nothing. Pale tints count: they are what banners are filled with. */
const hueOf = remembered((colour) => {
  if (alphaOf(colour) < 0.05) return null;
  let channels = colour.startsWith("rgb") && colour.match(/[\d.]+/g).map(Number);
  if (!channels) {
    pen().clearRect(0, 0, 1, 1);
    pen().fillStyle = colour;
    pen().fillRect(0, 0, 1, 1);
    channels = pen().getImageData(0, 0, 1, 1).data;
  }
  const [red, green, blue] = channels;
  const spread = Math.max(red, green, blue) - Math.min(red, green, blue);
  if (spread < (Math.min(red, green, blue) > 215 ? 10 : 45)) return null;
  if (red > green && red > blue) return Math.abs(green - blue) < 0.3 * spread ? "red" : null;
  return green > red ? "calm" : null;
});

function huesOf(element) {
  const style = styleOf(element);
  const border = parseFloat(style.borderLeftWidth) > 0 ? [style.borderLeftColor] : [];
  return [style.backgroundColor, ...border].map(hueOf);
}

const isInRow = (element) =>
  closest(element, (node) => {
    const { alike } = kinOf(node);
    if (tagOf(node) === "tr") return alike > 1 && node.cells?.length > 2;
    // A row says more than its badge. The items of a list of errors say nothing else.
    const isItem = /^(li|article)$/.test(tagOf(node)) || isCalled("ROW", node);
    return isItem && alike > 2 && !node.querySelector(FIELDS) && node.querySelector("a[href]") !== null &&
      shownText(node) !== shownText(element) && node.textContent.length < 400;
  }) !== null;

function isErrorByMarkup(element) {
  const isAlert = roleOf(element) === "alert";
  const isNamedSo = isCalled("ERROR", element);
  const isWarning = isCalled("WARNING", element);
  if (!isAlert && !isNamedSo && !isWarning) return false;
  const text = shownText(element);
  if (!/\p{L}/u.test(text) || element.closest(CONTROLS) || isCalled("LABEL", element)) return false;
  if (!isAlert) return (errorWords().test(text) || (isNamedSo && isSentence(text))) && !isInRow(element);
  const hues = [...huesOf(element), hueOf(styleOf(element).color)];
  if (isNamedSo || hues.includes("red")) return true;
  const looksCalm = hues.includes("calm") || isCalled("CALM", element);
  return !looksCalm && (errorWords().test(text) || !(isWarning || successWords().test(text) || text.includes("?")));
}

function isErrorByLook(holder, text) {
  const saysSo = errorOpening().test(text) && text.length < LONGEST_NAME && !/\?$/.test(text);
  const block = blockOf(holder) ?? holder;
  const isBox = (node) => node && huesOf(node).includes("red") && boundsOf(node).height < viewport().bottom / 3;
  const looksSo = hueOf(styleOf(holder).color) === "red" || [holder, block, parentOf(block)].some(isBox);
  if (!(saysSo || looksSo) || holder.closest(`${CONTROLS}, pre, code, [contenteditable]`) || isInRow(holder)) {
    return false;
  }
  if (saysSo) return shownText(block).startsWith(text.slice(0, 12));
  const isOrnament = holder.closest("header, footer, nav, label, h1, h2, h3, h4") !== null;
  return errorWords().test(text) || (!isOrnament && isSentence(text) && (text.length > 20 || /[.!。]$/.test(text)));
}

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

function* suspects(budget) {
  for (const element of dialogs()) yield ["dialog", element];
  for (const field of selectAll(`${FIELDS}, [aria-invalid]`)) {
    if (field.type === "password" && field.autocomplete !== "new-password") yield ["login", field];
    const isMarked = classesOf(field).some((name) => invalidClass().test(name));
    if (STATES.invalid(field) || isMarked) yield ["invalid", field];
  }
  const named = lists.SIGN_STEMS.flatMap((part) => [`[class*=${part} i]`, `[id*=${part} i]`]);
  const custom = allRoots().flatMap(({ elements }) =>
    [...elements].filter((one) => tagOf(one).includes("-") && signStem().test(tagOf(one)))
  );
  const marked = selectAll(`${named}, [role*=alert i], [role=progressbar i], progress, [aria-busy], img[src$=gif i]`);
  for (const element of [...marked, ...custom]) {
    if (budget.isSpent()) return;
    if (whyUnpainted(element)) continue;
    if (isLoadingByMarkup(element)) yield ["loading", element];
    else if (isErrorByMarkup(element)) yield ["error", element];
  }
  for (const element of animated()) yield ["loading", element];
  for (const node of everyText()) {
    const holder = node.data.trim().length > 2 && parentOf(node);
    if (!holder || !mayHoldText(holder)) continue;
    if (budget.isSpent()) return;
    const text = tidy(node.data.slice(0, 4 * LONGEST_NAME));
    if (loadingWords().test(text)) {
      const standsAlone = !whyPieceHidden(node) && shownText(blockOf(holder) ?? holder).length < text.length + 4;
      const isLabel = !/[.…]$/.test(text) && (holder.closest(`${CONTROLS}, h1, h2, h3, th, label`) || isInRow(holder));
      if (standsAlone && !isLabel) yield ["loading", holder];
    } else if (isErrorByLook(holder, text) && !whyPieceHidden(node)) yield ["error", holder];
  }
}

function isForeignFrame() {
  try {
    return !top.document;
  } catch {
    return true;
  }
}

export function signs(budget) {
  const found = [];
  // An advertisement's spinner says nothing about the page around it.
  if (isForeignFrame()) return found;
  const taken = Object.fromEntries(["dialog", "error", "invalid", "loading", "login"].map((sign) => [sign, []]));
  for (const [sign, element] of suspects(budget)) {
    if (taken[sign].length === MOST_SIGNS || taken[sign].some((outer) => isInside(element, outer))) continue;
    const seen = sightOfElement(element);
    if (seen.sight === "hidden") continue;
    if (taken[sign].push(element) === MOST_SIGNS) budget.cutShort(`the page has ${MOST_SIGNS} or more such signs`);
    const name = (sign !== "error" && namesOf(element).names[0]) || shownText(element) || label(element);
    const names = [name.slice(0, LONGEST_NAME).toWellFormed()];
    found.push({ sign, role: roleOf(element), tag: tagOf(element), names, ...report(seen) });
  }
  return found;
}
