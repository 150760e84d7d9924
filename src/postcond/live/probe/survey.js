// The page at large: its elements with a role, and its text, as far as a person could see them.

import { describe } from "./elements.js";
import { whyUnpainted } from "./paint.js";
import { roleOf, STATES } from "./roles.js";
import { mayHoldText, report, sightOfPiece, whyPieceHidden } from "./sight.js";
import { blockOf, otherWords, Reading, transformed } from "./text.js";
import { closest, parentOf, selectAll, styleOf, travel } from "./tree.js";

const MOST_ELEMENTS = 500;
const MOST_PASSAGES = 600;

// On a page too large to survey whole, these come first: they say what kind of page it is.
const TELLING =
  "h1, h2, h3, dialog, main, progress, input[type=password i], [aria-invalid], :user-invalid, [aria-busy], " +
  "[aria-current], [role=heading], [role*=alert], [role=dialog], [role=status], [role=progressbar], [role=main]";

function* visible(budget) {
  for (const node of travel(document.documentElement, true, document.documentElement, mayHoldText)) {
    if (budget.isSpent()) return;
    yield node;
  }
}

function surveyElements(unsurveyed, budget) {
  const isWorthIt = (element) => {
    const role = roleOf(element);
    const hasRole = role !== "generic" && !unsurveyed.has(role) && (role !== "img" || element.matches("img, [role]"));
    const hasState = () => ["current", "invalid", "busy", "modal"].some((name) => STATES[name](element));
    return (hasRole || hasState()) && (styleOf(element).display !== "none" || element.matches("input"));
  };
  const described = new Map();
  const add = (element) => {
    if (described.has(element) || !isWorthIt(element)) return;
    if (whyUnpainted(element) && !element.matches("input, select")) return;
    const description = describe(element, budget);
    if (description.sight !== "hidden") described.set(element, description);
  };
  for (const element of selectAll(TELLING).slice(0, MOST_ELEMENTS / 2)) add(element);
  const ordered = [];
  for (const node of visible(budget)) {
    if (!(node instanceof Element)) continue;
    add(node);
    if (described.has(node)) ordered.push(node);
    if (described.size >= MOST_ELEMENTS) {
      budget.cutShort(`only ${MOST_ELEMENTS} elements were surveyed`);
      break;
    }
  }
  return new Map([...new Set([...ordered, ...described.keys()])].map((element) => [element, described.get(element)]));
}

function surveyText(placeOf, budget) {
  const runs = [];
  for (const node of visible(budget)) {
    let run = runs.at(-1);
    if (node instanceof HTMLBRElement) run?.reading.add(node);
    if (!(node instanceof Text) || whyPieceHidden(node)) continue;
    if (!node.data.trim()) {
      run?.reading.add(node);
      continue;
    }
    const seen = sightOfPiece(node);
    if (!seen || seen.sight === "hidden") continue;
    const [block, parent] = [blockOf(parentOf(node)), placeOf(parentOf(node))];
    if (run?.block !== block || run.parent !== parent || run.seen.sight !== seen.sight) {
      if (runs.length === MOST_PASSAGES) {
        budget.cutShort(`only the first ${MOST_PASSAGES} passages were surveyed`);
        break;
      }
      runs.push(run = { block, parent, seen, reading: new Reading() });
    }
    run.reading.add(node);
  }
  const passage = (texts, seen, parent) => ({
    readings: [...new Set(texts)].map((text) => ["", text.toWellFormed(), ""]),
    ...report(seen),
    parent,
  });
  const others = otherWords().slice(0, 100).map(({ element, text, look }) =>
    passage([text, transformed(text, element)], look(), placeOf(element))
  );
  return [
    ...runs.map((run) => passage(run.reading.spellings, run.seen, run.parent)),
    ...others.filter((one) => one.sight !== "hidden"),
  ];
}

export function survey(unsurveyed, budget) {
  const described = surveyElements(new Set(unsurveyed), budget);
  const places = new Map([...described.keys()].map((element, place) => [element, place]));
  const placeOf = (element) => places.get(closest(element, (node) => places.has(node)));
  const elements = [...described].map(([element, description]) => ({
    ...description,
    parent: placeOf(parentOf(element)),
  }));
  return { elements, passages: surveyText(placeOf, budget.renewed()), gap: budget.gap };
}
