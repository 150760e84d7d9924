// Which elements of a rebuilt page are shown or hidden by a state that no trace holds, such as the focus.
//
// The style rules that rest on such a state are rewritten twice: so that the page shows the most that it could have,
// and the least. Only an element that differs is marked as in doubt, and the probe then calls its sight unknown.

const MARK = "__postcond_doubt";
const POINTED_AT = "__postcond_pointed_at";
const NOTHING = ":not(*)";

/** For each state, where else it may have held, and where the rebuilt page is right that it holds. */
const LOST_STATES = {
  "hover": ["*", NOTHING],
  "focus": ["*", NOTHING],
  "focus-visible": ["*", NOTHING],
  "focus-within": ["*", NOTHING],
  "state": ["*", NOTHING],
  "indeterminate": ["[type=checkbox i]", "*"],
  // A script can make a valid field invalid, but not the reverse.
  "invalid": [":valid", "*"],
  "valid": [NOTHING, NOTHING],
  "user-invalid": [":valid, :invalid", NOTHING],
  "user-valid": [":valid", NOTHING],
};
const HAS_LOST_STATE = new RegExp(`:(${Object.keys(LOST_STATES).join("|")})`);
const SELECTOR_PARTS = /\\.|"(?:[^"\\]|\\.)*"|:(state)\([^)]*\)|:not\(|::?([\w-]+)|[()]/gs;
const SIGHT_PROPERTY = /^(display|(content-)?visibility|opacity|(max-)?(height|width)|clip(-path)?|transform|scale)$/;
const PLACE_PROPERTY = /^(position|left|right|top|bottom)$/;
const SWITCH_VALUE = /^(none|block|flex|grid|hidden|visible|0|1)$/;
const HIDING =
  /^(display:none|.*visibility:(hidden|collapse)|clip:rect|.*:(-\d{3}|scale.?\(0[,)])|(?!left|right|top|bottom).*:0(px)?$)/;

/** A selector that matches wherever this one may have matched, or else only where it must have. As specific as it. */
function rewritten(selector, isWide, states) {
  const negations = [];
  return selector.replace(SELECTOR_PARTS, (part, custom, name) => {
    if (part === ")") negations.pop();
    else if (part === "(" || part === ":not(") negations.push(part === ":not(");
    if (!Object.hasOwn(states, custom ?? name)) return part;
    const [possible, sure] = states[custom ?? name];
    const isNegated = negations.filter(Boolean).length % 2 === 1;
    return isWide === isNegated ? `${part}:where(${sure})` : `:is(${part}, :where(${possible}))`;
  });
}

function* rulesIn(holder) {
  for (const rule of holder.cssRules ?? []) {
    yield rule;
    yield* rulesIn(rule.styleSheet ? readable(rule.styleSheet) : rule);
  }
}

/** A sheet that failed to load refuses to be read. */
function readable(sheet) {
  try {
    return { cssRules: sheet.cssRules };
  } catch {
    return {};
  }
}

/** What a rule, with those nested in it, declares that could show or hide something. */
function sightDeclarations(rule) {
  const all = [rule, ...rulesIn(rule)].flatMap(({ style }) =>
    [...style ?? []].map((name) => [name, style.getPropertyValue(name).trim()])
  );
  const matters = ([name, value]) =>
    name.startsWith("--") ? SWITCH_VALUE.test(value) : SIGHT_PROPERTY.test(name) || PLACE_PROPERTY.test(name);
  return all.filter(matters).map((pair) => pair.join(":"));
}

/** Most rules of a framework are for elements that the page does not have. */
function mayApply(root, rule, states) {
  if (root.host || rule.cssRules.length || /&|:scope|::part/.test(rule.selectorText)) return true;
  return root.querySelector(rewritten(rule.selectorText, true, states)) !== null;
}

function takesPart(element) {
  if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  const { width, height, right, bottom } = element.getBoundingClientRect();
  if (width > 1 && height > 1 && right > 0 && bottom > 0) return true;
  const { scrollX, scrollY } = element.ownerDocument.defaultView;
  const { overflow, position, transform } = getComputedStyle(element);
  const isAway = /absolute|fixed/.test(position) && (right + scrollX <= 0 || bottom + scrollY <= 0);
  return !isAway && ((width > 1 && height > 1) || (overflow === "visible" && transform === "none"));
}

/** The rules of one page that rest on a lost state. `pointer` is where the mouse was left, if :hover is in doubt. */
export class LostStates {
  constructor(roots, pointer) {
    Object.assign(this, { roots, pointer, rules: [] });
    const { hover: _, ...others } = LOST_STATES;
    const most = pointer ? LOST_STATES : others;
    // A menu that has closed is no longer under the mouse, but whatever the mouse hides must be.
    const least = pointer ? { ...others, hover: [`[${POINTED_AT}]`, NOTHING] } : others;
    for (const root of roots) {
      const sheets = [...root.styleSheets, ...root.adoptedStyleSheets];
      for (const rule of sheets.flatMap((sheet) => [...rulesIn(readable(sheet))])) {
        const recorded = rule.selectorText ?? "";
        const declared = HAS_LOST_STATE.test(recorded) ? sightDeclarations(rule) : [];
        if (!declared.length || !mayApply(root, rule, most)) continue;
        const hides = declared.some((one) => HIDING.test(one));
        const extremes = { most: rewritten(recorded, !hides, most), least: rewritten(recorded, hides, least) };
        if (extremes.most !== recorded || extremes.least !== recorded) this.rules.push({ rule, recorded, ...extremes });
      }
    }
  }

  /** Makes the page show the "most", the "least" or what was "recorded". */
  suppose(extreme) {
    for (const one of this.rules) one.rule.selectorText = one[extreme];
    for (const animation of this.roots.flatMap((root) => root.getAnimations())) {
      if (Number.isFinite(animation.effect.getComputedTiming().endTime)) animation.finish();
    }
  }

  /** Marks what is in doubt. Gives the extremes that show something which the rebuilt page hides. */
  mark() {
    if (!this.rules.length) return [];
    if (this.pointer) this.markPointedAt();
    const elements = this.roots.flatMap((root) => [...root.querySelectorAll("*")]);
    const asRecorded = elements.map(takesPart);
    const revealing = ["most", "least"].filter((extreme) => {
      this.suppose(extreme);
      const changed = elements.filter((element, index) => takesPart(element) !== asRecorded[index]);
      const reveals = changed.some(takesPart);
      for (const element of changed) element.setAttribute(MARK, "");
      return reveals;
    });
    this.suppose("recorded");
    return revealing;
  }

  markPointedAt() {
    const { x, y } = this.pointer;
    for (const root of this.roots) {
      // The point is in the top document's coordinates.
      const isFramed = (root.ownerDocument ?? root) !== document;
      for (let one of isFramed ? root.querySelectorAll("*") : root.elementsFromPoint(x, y)) {
        for (; one && !one.hasAttribute(POINTED_AT); one = one.parentElement) one.setAttribute(POINTED_AT, "");
      }
    }
  }
}
