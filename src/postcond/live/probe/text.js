// Finding words on the page. The search here is loose; Python decides what counts as the same text.
//
// The rarest word of a phrase is looked for in the raw text, which is cheap. Only around those places is the page
// read as a person reads it: skipping what is hidden, and with a space wherever the layout leaves a gap.

import { boundsOf } from "./clip.js";
import { alphaOf, FAINT, inkOf, ownOpacity, whyUnpainted } from "./paint.js";
import { APART, blockOf, readable, readAll, Reading, runOn, tidy, transformed } from "./reading.js";
import { roleOf } from "./roles.js";
import { generators } from "./sheets.js";
import { isPiece, report, sightOfElement, sightOfRect, sightOfWords, whyPieceHidden, worstOf } from "./sight.js";
import { unlessStruck } from "./struck.js";
import { allRoots, isInside, parentOf, remembered, rootOf, selectAll, tagOf, TEXT, topOf } from "./tree.js";
import { lists } from "./vocabulary.js";

const CONTEXT = 30;
const KEPT = 3;
const FILE_NAME = /[\p{L}\p{N})]\.[a-z]\w{1,4}$/iu;
// Digits that the layout sets apart are not groups of one number.
const BEYOND = { before: new RegExp(`^.*\\d\\s*${APART}\\s*$`, "s"), after: new RegExp(`^\\s*${APART}\\s*\\d.*`, "s") };
const NOT_ASCII = /\P{ASCII}/u;

const typeset = remembered(() => new RegExp(`[…${lists.LOOKALIKES.map((forms) => forms.slice(1)).join("")}]`, "g"));

/** Text with plain quotes, hyphens and dots in place of typeset ones. */
const plain = (text) =>
  text.replace(typeset(), (char) => lists.LOOKALIKES.find((forms) => forms.includes(char))?.[0] ?? "...");

/** Text without case, accents and invisible characters. */
export function fold(text) {
  return (NOT_ASCII.test(text) ? plain(text).normalize("NFD").replace(/[\p{M}\p{Cf}]/gu, "") : text).toUpperCase();
}

export const squash = (text) => fold(text).replace(/\s+/g, "");

/** A root's folded text. Its nodes are walked only as far as an offset is asked about. */
const rawTextOf = remembered((root) => {
  // A ruby annotation stands between the characters of a word, so it is left out here and searched on its own.
  const filter = selectAll("rt").length ? (node) => !node.parentElement?.closest("rt, rp") : null;
  // Nothing in the head is shown, and its styles and scripts are often most of a page's text.
  const { head, body, documentElement } = document;
  const isUsual = root === document && documentElement.childElementCount === 2 && head &&
    head.nextElementSibling === body;
  const scope = isUsual && ![...documentElement.childNodes].some(isPiece) ? body : topOf(root);
  const walk = () => document.createTreeWalker(scope, TEXT, filter);
  let written = filter ? "" : scope.textContent;
  for (const all = filter && walk(); all?.nextNode();) written += all.currentNode.data;
  const isAscii = !NOT_ASCII.test(written);
  const walker = walk();
  const [nodes, ends] = [[], []];
  const nodeAt = (offset) => {
    for (let end = ends.at(-1) ?? 0; end <= offset && walker.nextNode();) {
      const node = walker.currentNode;
      nodes.push(node);
      ends.push(end += isAscii ? node.length : fold(node.data).length);
    }
    return nodes[indexAt(ends, offset)];
  };
  return { text: isAscii ? written.toUpperCase() : fold(written), nodeAt };
});

function* placesOf(text, word) {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) yield at;
}

/** By binary search, the index of the first of the ascending `ends` that lies past `offset`. */
function indexAt(ends, offset) {
  let [low, high] = [0, ends.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ends[middle] > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The rarest word of a phrase, and the text nodes in which it starts. */
export const anchorOf = remembered((phrase) => {
  const folded = fold(phrase);
  const words = new Set(folded.match(/[\p{L}\p{N}]+/gu) ?? folded.match(/\S+/g) ?? []);
  let best = { word: "", places: null };
  // Long words are tried first, as they tend to be rare. Counting a word stops once it is commoner than the best so far.
  for (const word of [...words].sort((one, other) => other.length - one.length).slice(0, 8)) {
    const places = [];
    for (const { root } of allRoots()) {
      for (const at of placesOf(rawTextOf(root).text, word)) if (places.push([root, at]) > best.places?.length) break;
    }
    // A word that only CSS generates is in no text node, so another word has to be the anchor.
    if (!places.length && generators().some(({ text }) => fold(text).includes(word))) continue;
    if (!best.places || places.length < best.places.length) best = { word, places };
    if (places.length <= 1) break;
  }
  return { word: best.word, nodes: [...new Set(best.places?.map(([root, at]) => rawTextOf(root).nodeAt(at)))] };
});

/** The text around an anchor node, to `reach` characters on either side. */
function readAround(anchor, reach, skipHidden, withSigns) {
  const side = (forward) => {
    const nodes = [];
    let length = 0;
    for (const node of readable(anchor, forward, document.documentElement, skipHidden)) {
      nodes.push(node);
      length += node instanceof Text ? node.data.replace(/\s+/g, "").length : 0;
      if (length > reach) break;
    }
    return nodes;
  };
  const reading = new Reading(withSigns);
  for (const node of [...side(false).reverse(), anchor, ...side(true)]) reading.add(node);
  return reading;
}

/** Each [start, end] at which the squashed phrase stands in the text. */
function spansOf(text, squashed) {
  const offsets = [];
  let folded = "";
  let offset = 0;
  // Squashing changes lengths, so note for each unit of the result which character of the text it came from.
  for (const char of text) {
    const part = char <= " " ? "" : char < "\x80" ? char.toUpperCase() : squash(char);
    for (let unit = 0; unit < part.length; unit++) offsets.push([offset, offset + char.length]);
    folded += part;
    offset += char.length;
  }
  return [...placesOf(folded, squashed)].map((at) => {
    const end = offsets[at + squashed.length - 1][1];
    return [offsets[at][0], end + /^\p{M}*/u.exec(text.slice(end, end + 8))[0].length];
  });
}

/** A span as [before, text, after]. Python needs the two sides to tell whether it stands as whole words. */
function excerpt(text, [start, end]) {
  const spaced = (part) => part.replace(/\s+/g, " ").toWellFormed();
  const before = spaced(text.slice(Math.max(0, start - 8 * CONTEXT), start).replace(BEYOND.before, " "));
  const after = spaced(text.slice(end, end + 8 * CONTEXT).replace(BEYOND.after, " "));
  return [
    before.slice(-CONTEXT).toWellFormed(),
    spaced(text.slice(start, end)),
    after.slice(0, CONTEXT).toWellFormed(),
  ];
}

/** An excerpt whose sides stop where a space divides it from another block, such as the next cell of a row. */
function withinBlock(reading, index, parts, span) {
  const blocks = new Set(parts.map(({ node }) => blockOf(parentOf(node))));
  const text = reading.texts[index];
  const edges = reading.pieces
    .filter(({ node }) => !blocks.has(blockOf(parentOf(node))))
    .map(({ node, starts }) => [starts[index], starts[index] + node.length]);
  const start = edges.findLast(([, end]) => end <= span[0] && /\s/.test(text.slice(end - 1, span[0])))?.[1] ?? 0;
  const end = edges.find(([from]) => from >= span[1] && /\s/.test(text.slice(span[1], from + 1)))?.[0] ?? text.length;
  return excerpt(text.slice(start, end), [span[0] - start, span[1] - start]);
}

/**
 * The places of a phrase that include the anchor node. `parts` are the stretches of text nodes that one place covers.
 * Whether they can be seen is costly to work out, so that is left to the hit's `look`.
 */
function* hitsAround(anchor, phrase, skipHidden, withSigns = false) {
  const squashed = squash(phrase);
  const reading = readAround(anchor, squashed.length + CONTEXT, skipHidden, withSigns);
  const spans = reading.texts.map((text) => spansOf(text, squashed));
  for (const [number, [start, end]] of spans[0].entries()) {
    const parts = reading.pieces
      .map(({ node, starts }) => ({
        node,
        start: Math.max(0, start - starts[0]),
        end: Math.min(node.length, end - starts[0]),
      }))
      .filter((part) => part.start < part.end && part.node.data.slice(part.start, part.end).trim());
    if (!parts.some(({ node }) => node === anchor)) continue;
    const readings = spans.flatMap((found, index) =>
      found[number] ? [withinBlock(reading, index, parts, found[number])] : []
    );
    yield {
      readings: String(readings[0]) === String(readings[1]) ? readings.slice(0, 1) : readings,
      parents: parts.map(({ node }) => parentOf(node)),
      look: () => sightOfParts(parts, FILE_NAME.test(phrase)),
    };
  }
}

function sightOfParts(parts, isName) {
  const sights = parts.map(({ node, start, end }) => sightOfWords(node, start, end, isName)).filter(Boolean);
  if (!sights.length) return { sight: "hidden", why: "it has no size" };
  const rects = sights.map(({ rect }) => rect).filter(Boolean);
  const edge = (side, pick) => pick(...rects.map((rect) => rect[side]));
  const rect = {
    left: edge("left", Math.min),
    top: edge("top", Math.min),
    right: edge("right", Math.max),
    bottom: edge("bottom", Math.max),
  };
  return { ...worstOf(sights), rect: rects.length ? rect : undefined };
}

/** Words that are painted outside the flow of text: on buttons, above ruby, reused in SVG, or generated by CSS. */
export const otherWords = remembered(() => [
  ...selectAll("input").filter(({ type }) => /^(submit|button|reset)$/.test(type)).map((element) => ({
    element,
    text: element.value,
    look: () => sightOfElement(element),
  })),
  ...selectAll("rt").map((element) => ({ element, text: element.textContent, look: () => sightOfElement(element) })),
  ...selectAll("use").flatMap((element) => {
    const used = /^#./.test(element.href?.baseVal) && rootOf(element).getElementById(element.href.baseVal.slice(1));
    const texts = !used ? [] : tagOf(used) === "text" ? [used] : used.querySelectorAll("text");
    return [...texts].map(({ textContent }) => ({ element, text: textContent, look: () => sightOfElement(element) }));
  }),
  ...generators().map(({ element, style, text }) => ({
    element,
    text,
    look: () => {
      const isClear = ownOpacity(style) * alphaOf(inkOf(element, style)) < FAINT || /^matrix\(0,/.test(style.transform);
      const why = whyUnpainted(element) ?? (isClear ? "transparent" : null);
      return why ? { sight: "hidden", why } : sightOfRect(element, boundsOf(element));
    },
  })),
]);

/** Every hit of a phrase, with a null after each anchor so that the caller can check its time limit. */
function* hitsOf(phrase, anchors, wantsHidden) {
  for (const anchor of anchors) {
    const isHidden = whyPieceHidden(anchor);
    const hits = isHidden ? [] : [...hitsAround(anchor, phrase, true)];
    if (!isHidden && !hits.length && runOn().size) hits.push(...hitsAround(anchor, phrase, true, true));
    yield* hits;
    // A hidden hit only serves to explain a failure, so very long nodes, which are scripts, are not read for one.
    if (!hits.length && wantsHidden() && anchor.length < 20_000) {
      for (const hit of hitsAround(anchor, phrase, false)) if (hit.look().sight === "hidden") yield hit;
    }
    yield null;
  }
  for (const { element, text, look } of otherWords()) {
    const texts = [...new Set([text, transformed(text, element)])];
    const spans = texts.map((one) => spansOf(one, squash(phrase)));
    for (const number of spans[0].keys()) {
      const readings = texts.flatMap((one, index) => spans[index][number] ? [excerpt(one, spans[index][number])] : []);
      yield { readings, parents: [element], look };
    }
  }
}

/**
 * Whether Python will take a hit for the phrase: "sure", "maybe" or "no". The search stops at a sure hit and drops most
 * that are "no", so both must hold under every rule of matching/words.py. When in doubt, the answer is "maybe".
 */
function likeness({ readings }, { text, anyCase }) {
  const clean = (part) => plain(tidy(part.replace(/[\p{Cf}\ufe0e\ufe0f]/gu, "")));
  const same = readings.filter(([, middle]) => anyCase || clean(middle) === clean(text));
  const joined = (one, other) => /^[A-Za-z0-9]{2}$/.test(one.slice(-1) + other.slice(0, 1));
  if (same.every(([before, middle, after]) => joined(before, middle) || joined(middle, after))) return "no";
  const isEqual = (middle) =>
    anyCase ? tidy(middle).toLowerCase() === tidy(text).toLowerCase() : tidy(middle) === tidy(text);
  // A number can go on past a space: 1 500, or -€ 5.
  const mayGoOn = (left, right) => /[\d\p{Sc}−A-Z] $/u.test(left) && /^([A-Z]{0,3}\p{Sc}?) ?\d/u.test(right);
  const stands = ([before, middle, after]) =>
    isEqual(middle) && /(^|\s)$/.test(before) && /^[.,!?:]?(\s|$)/.test(after) &&
    !mayGoOn(before, middle) && !mayGoOn(`${middle} `, after.slice(1));
  return same.some(stands) ? "sure" : "maybe";
}

/** The passages that may be one of the phrases, inside `container` if one is given. */
export function findText(phrases, budget, container, anchorsOf = (text) => anchorOf(text).nodes) {
  const passages = [];
  for (const phrase of phrases) {
    const kept = { no: 0, unknown: 0, covered: 0, hidden: 0 };
    let explained = 0;
    for (const hit of hitsOf(phrase.text, anchorsOf(phrase.text), () => kept.hidden < KEPT && explained++ < 20)) {
      if (budget.isSpent()) return passages;
      if (!hit || (container && !hit.parents.every((parent) => isInside(parent, container)))) continue;
      const like = likeness(hit, phrase);
      // Every hit that could decide the verdict is kept. Of those that only explain a failure, a few are enough:
      // near misses that are shown, hidden hits, and covered hits once some of them are sure.
      if (like === "no" && kept.no++ >= KEPT) continue;
      // A query for a deletion asks for struck text.
      const seen = container && roleOf(container) === "deletion" ? hit.look() : unlessStruck(hit.look(), hit.parents);
      if (like === "no" && seen.sight !== "shown") continue;
      const onlyExplains = seen.sight === "hidden" || (like === "sure" && seen.sight !== "shown");
      if (onlyExplains && kept[seen.sight]++ >= KEPT) continue;
      passages.push({ readings: hit.readings, ...report(seen), colour: inkOf(hit.parents[0]), sure: like === "sure" });
      // One sure hit ends the search, except in a frame: the document around it may cover that place.
      if (like === "sure" && seen.sight === "shown" && (window === top || passages.length > 20)) return passages;
    }
  }
  return passages;
}

/** All the text there is, for Python to run a pattern over. */
export function corpus(budget) {
  const others = otherWords().flatMap(({ element, text }) => [text, transformed(text, element)]);
  return [...readAll(document.documentElement, budget).spellings, ...others].map((text) => text.toWellFormed());
}
