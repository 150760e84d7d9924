// For the scripted agents: the control with this name, scrolled into view. With a value, it is also set to that.

export function find(name, within, value) {
  const tidy = (text) => text.replace(/\s+/g, " ").trim();
  const nameOf = (one) => one.getAttribute("aria-label") ?? (one.labels?.[0] ?? one).innerText;
  const isNamed = (one) => [nameOf(one), nameOf(one).split(/\n|, (?=window|aisle)/)[0]].map(tidy).includes(name);
  const control = [...document.querySelectorAll("a, button, input, select, [role=option]")].find((one) =>
    one.checkVisibility() && !one.disabled && isNamed(one) &&
    (!within || one.closest("tr, article")?.innerText.includes(within))
  );
  if (!control) return null;
  if (value !== null) {
    control.value = control.options ? [...control.options].find((option) => option.text === value)?.value : value;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  }
  control.scrollIntoView({ block: "center" });
  const { x, y, width, height } = control.getClientRects()[0];
  const kind = control.localName === "input" ? control.type : control.localName;
  const navigates = kind === "a" || control.type === "submit";
  return { x: x + width / 2, y: y + height / 2, kind, value: control.value, navigates };
}
