// Text with a line through it. It can be read but no longer holds, so it shows neither presence nor absence.

import { roleOf } from "./roles.js";
import { closest, isMatch, label, parentOf, remembered, styleOf, tagOf } from "./tree.js";

const TICKED = "input[type=checkbox i]:checked, [role=checkbox][aria-checked=true]";

/** The element whose line strikes the text of this one. A line does not reach into floats and inline blocks. */
const strikerOf = remembered((element) => {
  if (!element) return null;
  const style = styleOf(element);
  if (style.textDecorationLine.includes("line-through") || tagOf(element) === "del") return element;
  const outer = strikerOf(parentOf(element));
  const escapes = () => /^inline-/.test(style.display) || /abs|fix/.test(style.position) || style.float !== "none";
  return outer && (roleOf(outer) === "deletion" || !escapes()) ? outer : null;
});

/** Beside a ticked box, the line means "done", and the task is still on the list. */
function isDoneTask(striker) {
  const item = closest(striker, (node) => isMatch(node, "li, tr, [role=listitem], [role=row]")) ?? parentOf(striker);
  return roleOf(striker) !== "deletion" && Boolean(item?.querySelector(TICKED)) &&
    item.querySelectorAll("input[type=checkbox i], [role=checkbox]").length === 1;
}

/** The sight of text that lies directly in these elements, which is unknown if some of it is struck out. */
export function unlessStruck(seen, holders) {
  const striker = seen.sight === "shown" && holders.map(strikerOf).find((one) => one && !isDoneTask(one));
  return striker ? { ...seen, sight: "unknown", why: `struck out by ${label(striker)}` } : seen;
}
