// The controls that need script: steppers, autocomplete and calendars.

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const written = (day, parts) => day.toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });
const inFull = (day) => written(day, { day: "numeric", month: "long", year: "numeric" });

function stepper(box) {
  const input = box.querySelector("input");
  box.addEventListener("click", ({ target }) => {
    const next = Number(input.value) + Number(target.dataset.step ?? 0);
    input.value = Math.min(input.dataset.most, Math.max(input.dataset.least, next));
  });
}

function autocomplete(field) {
  const [input, list] = [field.querySelector("input"), field.querySelector("ul")];
  const shown = () => list.hidden ? [] : [...list.children].filter((option) => !option.hidden);
  const open = (isOpen) => {
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
  };
  const pick = (option) => {
    input.value = option.textContent;
    open(false);
  };
  input.addEventListener("input", () => {
    for (const option of list.children) {
      option.hidden = !option.textContent.toLowerCase().includes(input.value.trim().toLowerCase());
      option.ariaSelected = false;
    }
    open([...list.children].some((option) => !option.hidden));
  });
  input.addEventListener("keydown", (event) => {
    const options = shown();
    const place = options.findIndex((option) => option.ariaSelected === "true");
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!options.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!step) return pick(options[Math.max(place, 0)]);
    options.forEach((option, index) =>
      option.ariaSelected = index === (place + step + options.length) % options.length
    );
  });
  input.addEventListener("blur", () => open(false));
  // Or the field would lose the focus, and close the list, before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", ({ target }) => target.role === "option" && pick(target));
}

function calendar(field) {
  const [opener, input] = [field.querySelector("button"), field.querySelector("input")];
  const today = new Date(field.dataset.today);
  const sheet = field.appendChild(make("div", { className: "month", hidden: true, role: "group" }));
  const chosen = () => /^\d{4}-\d\d-\d\d$/.test(input.value) ? new Date(input.value) : null;
  const button = (textContent, ariaLabel, onclick) =>
    make("button", { type: "button", textContent, ariaLabel, onclick });
  const close = () => {
    [sheet.hidden, opener.ariaExpanded] = [true, false];
    if (chosen()) opener.textContent = written(chosen(), { weekday: "short", day: "numeric", month: "short" });
  };

  function show(year, month) {
    const first = new Date(Date.UTC(year, month));
    sheet.replaceChildren(
      button("‹", "Previous month", () => show(year, month - 1)),
      make("b", { textContent: written(first, { month: "long", year: "numeric" }) }),
      button("›", "Next month", () => show(year, month + 1)),
      ...["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"].map((textContent) => make("small", { textContent })),
      ...Array.from({ length: (first.getUTCDay() + 6) % 7 }, () => make("span")),
    );
    for (let number = 1; number <= new Date(Date.UTC(year, month + 1, 0)).getUTCDate(); number++) {
      const day = new Date(Date.UTC(year, month, number));
      const pick = () => {
        input.value = day.toISOString().slice(0, 10);
        close();
      };
      sheet.appendChild(button(number, inFull(day), pick)).disabled = day < today;
    }
    [sheet.hidden, opener.ariaExpanded] = [false, true];
  }

  const start = () => chosen() ?? today;
  opener.addEventListener(
    "click",
    () => sheet.hidden ? show(start().getUTCFullYear(), start().getUTCMonth()) : close(),
  );
  document.addEventListener("mousedown", ({ target }) => field.contains(target) || close());
  close();
}

for (const control of [stepper, autocomplete, calendar]) document.querySelectorAll(`.${control.name}`).forEach(control);
