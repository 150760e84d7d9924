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

const MOST_SIGNS = 20;
const LONGEST_NAME = 200;
const CONTROLS = "a[href], button, option, summary, [role=button], [role=menuitem], [role=tab], [role=option]";
const FIELDS = "input:not([type=hidden i]), select, textarea";

const either = (words) => `(?:${words.trim().split(/\s*\|\s*/).join("|")})`;
const ERROR_OPENING = new RegExp(
  "^[^\\p{L}\\p{N}]*" + either(`
    (an? |internal |server |network |unexpected |unknown |application )*error( \\d+| occurred| loading| while|\\s*[:!.]) |
    oops | sorry, | something went wrong | (we )?(could ?n[o'’]t|can ?n?[o'’]t|unable to|failed to) |
    (your )?session (has )?(expired|timed out) | access denied | permission denied | you (do ?n[o'’]t have|are offline) |
    (request|save|connection|loading) (failed|lost) | service unavailable |
    (fehler|erreur|errore|erro|fout|błąd|ошибка) ?[:!] | une erreur | ein fehler | (se produjo|ha ocurrido) un error`),
  "iu",
);
const ERROR_WORDS = new RegExp(
  either(
    `error | fail | invalid | denied | unable | could ?n[o'’]t | can ?n?[o'’]t | wrong | required | must | expired |
    not (be )?(found|saved|allowed|available) | unavailable | no longer | try again | fehl | ungültig | erreur |
    impossible | échec | no se pud | inválid | ошибк | не удалось | エラー | 失敗 | 错误 | 失败 | 오류`,
  ),
  "iu",
);
const SUCCESS_WORDS = /success|saved|updated|created|added|welcome|thank|signed in|logged in|erfolg|succès|éxito/iu;
const LOADING_WORDS = new RegExp(
  "^[^\\p{L}\\p{N}]*" + either(`loading | please wait | saving | fetching | wird geladen | lädt | laden | chargement |
    cargando | carregando | caricamento | ładowanie | загрузка | 読み込み中 | 加载中 | 正在加载 | 로딩 중`) +
    "(?:.{0,40}(?:…|\\.\\.\\.))?\\.?$",
  "iu",
);

/** The words in an element's tag, id and classes. Classes for other states, such as `hover:…`, say nothing of now. */
const wordsIn = remembered((element) =>
  [tagOf(element), attributeOf(element, "id") ?? "", ...classesOf(element).filter((name) => !name.includes(":"))]
    .join(" ").replace(/([a-z])(?=[A-Z])/g, "$1-").replace(/_/g, "-").toLowerCase()
);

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
    const isItem = /^(li|article)$/.test(tagOf(node)) || /\b(item|card|row)\b/.test(wordsIn(node));
    return isItem && alike > 2 && !node.querySelector(FIELDS) && node.querySelector("a[href]") !== null &&
      shownText(node) !== shownText(element) && node.textContent.length < 400;
  }) !== null;

function isErrorByMarkup(element) {
  const words = wordsIn(element);
  const isAlert = roleOf(element) === "alert";
  const isNamedSo = /\b(err|errors?|error(note|list|msg|message|box|text)|danger|fail(ed|ure)?|invalid|destructive)\b/
    .test(words.replace(/\b(no|without)-errors?|error-boundary|danger-zone/g, ""));
  const isWarning = /\bwarn(ing)?\b/.test(words);
  if (!isAlert && !isNamedSo && !isWarning) return false;
  const text = shownText(element);
  if (!/\p{L}/u.test(text) || element.closest(CONTROLS) || /\b(btn|button|badge)\b/.test(words)) return false;
  if (!isAlert) return (ERROR_WORDS.test(text) || (isNamedSo && isSentence(text))) && !isInRow(element);
  const hues = [...huesOf(element), hueOf(styleOf(element).color)];
  if (isNamedSo || hues.includes("red")) return true;
  const looksCalm = hues.includes("calm") || /\b(success|info|notice|ok|positive)\b/.test(words);
  return !looksCalm && (ERROR_WORDS.test(text) || !(isWarning || SUCCESS_WORDS.test(text) || text.includes("?")));
}

function isErrorByLook(holder, text) {
  const saysSo = ERROR_OPENING.test(text) && text.length < LONGEST_NAME && !/\?$/.test(text);
  const block = blockOf(holder) ?? holder;
  const isBox = (node) => node && huesOf(node).includes("red") && boundsOf(node).height < viewport().bottom / 3;
  const looksSo = hueOf(styleOf(holder).color) === "red" || [holder, block, parentOf(block)].some(isBox);
  if (!(saysSo || looksSo) || holder.closest(`${CONTROLS}, pre, code, [contenteditable]`) || isInRow(holder)) {
    return false;
  }
  if (saysSo) return shownText(block).startsWith(text.slice(0, 12));
  const isOrnament = holder.closest("header, footer, nav, label, h1, h2, h3, h4") !== null;
  return ERROR_WORDS.test(text) || (!isOrnament && isSentence(text) && (text.length > 20 || /[.!。]$/.test(text)));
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
  const words = wordsIn(element).replace(/\b(not|no|lazy|done|finished)-loading|loading-(done|complete|finished)/g, "");
  const isNamedSo = /\b(spin|spinner|(pre)?loader|loading|skeleton|shimmer|throbber|placeholder-(glow|wave))\b/.test(
    words,
  );
  const isPictured = tagOf(element) === "img" &&
    /(spinner|loader|loading)[^/]*\.(gif|svg)/i.test(attributeOf(element, "src"));
  // Some libraries leave such a name on the box around content that has long since come.
  return isPictured || (isNamedSo && shownText(element).length < 60 && !element.querySelector(FIELDS) &&
    (!shownText(element) || !/container|nested|wrapper/.test(words)) && isPainted(element));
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
    if (/\b(modal|dialog|lightbox)\b/.test(wordsIn(element)) && isOnTop(element) && shownText(element)) return true;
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
    const isMarked = classesOf(field).some((name) => /^(?!ng-)([\w-]*[-_])?(invalid|error)$/i.test(name));
    if (STATES.invalid(field) || isMarked) yield ["invalid", field];
  }
  const parts = "err danger fail invalid destructive warn spin load skeleton shimmer throbber placeholder-".split(" ");
  const named = parts.flatMap((part) => [`[class*=${part} i]`, `[id*=${part} i]`]);
  const custom = allRoots().flatMap(({ elements }) =>
    [...elements].filter((one) => /-(spin|skel|err)/.test(tagOf(one)))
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
    if (LOADING_WORDS.test(text)) {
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
