// Keys, and the page that goes with a step. A key presses the element that names it in `data-key`.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const steps = all(".steps > a");

// `data-shows` has the numbers of a picture and a sketch for each stage, as in "3 5,2 4".
const shownBy = (control, stage = 0) => control.dataset.shows.split(",")[stage].split(" ");

function showPage(control) {
  for (const [place, stage] of all(".stage").entries()) {
    const [picture, sketch] = shownBy(control, place);
    for (const figure of all("figure", stage)) {
      figure.hidden = figure.dataset.picture !== picture && figure.dataset.sketch !== sketch;
    }
    for (const frame of all(".film button", stage)) frame.ariaPressed = shownBy(frame)[0] === picture;
    for (const frame of all(".film [aria-pressed=true]", stage)) {
      frame.parentElement.scrollLeft = frame.offsetLeft - (frame.parentElement.clientWidth - frame.clientWidth) / 2;
    }
    const isShown = (kind) => all(`[data-${kind}]:not([hidden])`, stage).length > 0;
    stage.querySelector(".sketches").hidden = isShown("picture");
    stage.querySelector(".nothing").hidden = isShown("picture") || isShown("sketch");
  }
}

function select(step) {
  for (const other of steps) other.ariaCurrent = other === step ? "step" : null;
  showPage(step);
}

function goTo(step) {
  select(step);
  // Replaced, so that the Back button leaves the run and does not walk through its steps.
  history.replaceState(null, "", `#${step.id}`);
  step.focus({ preventScroll: true });
  (step.closest(".twins") ?? step.closest(".card")).scrollIntoView({ block: "nearest" });
  step.scrollIntoView({ block: "nearest" });
}

function move(by) {
  if (steps.length) {
    const isAtStart = by > 0 && !location.hash;
    const next = steps[isAtStart ? 0 : steps.findIndex((step) => step.ariaCurrent) + by];
    return next && goTo(next);
  }
  const rows = all("[data-row]");
  const here = rows.findIndex((row) => (row.closest("tr") ?? row).contains(document.activeElement));
  rows[here < 0 ? 0 : here + by]?.focus();
}

function findNext(selector) {
  const later = steps.slice(steps.findIndex((step) => step.ariaCurrent) + 1);
  goTo([...later, ...steps].find((step) => step.matches(selector)));
}

function followAddress() {
  const step = steps.find((one) => `#${one.id}` === location.hash) ?? steps.at(-1);
  if (!step) return;
  select(step);
  // Only the list scrolls, so that the run still opens at its findings.
  const middle = (!location.hash && document.querySelector(".differs")) || step;
  step.parentElement.scrollTop = middle.offsetTop - step.parentElement.clientHeight / 2;
}

function countPicked() {
  for (const bar of all(".picked")) bar.hidden = all(".runs :checked").length !== 2;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.metaKey || (event.ctrlKey && !event.altKey) || event.isComposing) return;
  if (target.matches("select, input:not([type=checkbox])")) {
    if (key === "Escape" || (key === "Enter" && target.name === "note")) target.blur();
    return;
  }
  const control = all("[data-key]").find((one) => one.dataset.key === key && !one.closest("[hidden]"));
  const arrow = target.matches(".steps > a, [data-row]") && { ArrowDown: 1, ArrowUp: -1 }[key];
  if (arrow || key === "j" || key === "k") move(arrow || (key === "j" ? 1 : -1));
  else if (key === "x") target.closest("tr")?.querySelector("[type=checkbox]")?.click();
  else if (control?.matches("input")) control.select();
  // A key that is held down must not label one run after another.
  else if (control && !event.repeat) control.click();
  else return;
  event.preventDefault();
});

addEventListener("click", (event) => {
  const finder = event.target.closest("[data-finds]");
  if (finder) return findNext(finder.dataset.finds);
  const control = event.target.closest("[data-shows]");
  if (!control || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const step = steps.includes(control) ? control : steps.findLast((one) => shownBy(one)[0] === shownBy(control)[0]);
  if (step) goTo(step);
  else showPage(control);
});

addEventListener("change", ({ target }) => {
  if (target.matches("[data-sends-itself] :is(select, [type=checkbox])")) target.form.requestSubmit();
  countPicked();
});

// Keeps what a form sends for "any" out of the address.
addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) {
    const isAny = name === "is" ? value === "runs" : value === "" && name !== "by";
    if (isAny && formData.getAll(name).length === 1) formData.delete(name);
  }
});

addEventListener("hashchange", followAddress);
addEventListener("pageshow", countPicked);
followAddress();
countPicked();
