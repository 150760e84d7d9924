// The sight of a text node for a survey, which has to hold for any of its words that may be asked about later.

import { holdsPoint, overlaps, placeOf } from "./clip.js";
import { floaterBoxes } from "./cover.js";
import { whyUnpainted } from "./paint.js";
import { rectsOf, sightOfPiece, sightOfRect, wholeRectsOf } from "./sight.js";
import { unlessStruck } from "./struck.js";
import { isInside, parentOf } from "./tree.js";

const MOST_WORDS = 80;

const encloses = (outer, { left, top, right, bottom }) =>
  holdsPoint(outer, [left, top]) && holdsPoint(outer, [right, bottom]);

function isCut(holder, rect) {
  const { gone, elidedBy, kept } = placeOf(holder, rect, true);
  return gone || Boolean(elidedBy) || kept[0] < 0.95 || kept[1] < 0.5;
}

/**
 * A text node as stretches, each with its sight. Nearly always there is one. Where a clip or another element's edge
 * runs through the text, it is taken word by word, and the sight of the words that are not clear is unknown.
 */
export function stretchesOf(node) {
  const [holder, lines, best] = [parentOf(node), wholeRectsOf(node), sightOfPiece(node)];
  if (!best || best.sight === "hidden") return [];
  const seen = unlessStruck(best, [holder]);
  const across = floaterBoxes().filter(({ element, rect }) =>
    lines.some((line) => overlaps(rect, line)) && !lines.every((line) => encloses(rect, line)) &&
    !isInside(holder, element) && !whyUnpainted(element)
  );
  if (!across.length && !lines.some((line) => isCut(holder, line))) return [{ start: 0, end: node.length, seen }];

  const unknown = { ...seen, sight: "unknown", why: "a part of its text is cut off or covered" };
  const needsHitTest = (rect) => best.sight !== "shown" || across.some((floater) => overlaps(floater.rect, rect));
  const isLikeTheRest = (rect) =>
    !isCut(holder, rect) && (!needsHitTest(rect) || sightOfRect(holder, rect, { isText: true }).sight === best.sight);
  const stretches = [];
  let words = 0;
  for (const { index, 0: word } of node.data.matchAll(/\s*\S+/g)) {
    const end = index + word.length;
    const isTested = ++words <= MOST_WORDS;
    const own = isTested && rectsOf(node, end - word.trim().length, end).every(isLikeTheRest) ? seen : unknown;
    if (stretches.at(-1)?.seen !== own) stretches.push({ start: index, seen: own });
    if (!isTested) break;
  }
  return stretches.map((stretch, index) => ({ ...stretch, end: stretches[index + 1]?.start ?? node.length }));
}
