// Shows only the disputed runs that have every word of the filter, in themselves or in their group's name.

for (const filter of document.querySelectorAll(".filter")) {
  filter.hidden = false;
  filter.addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/);
    for (const group of document.querySelectorAll(".group")) {
      const name = group.querySelector("h3").firstChild.textContent;
      for (const run of group.querySelectorAll(".run")) {
        const text = (name + run.textContent).toLowerCase();
        run.hidden = !words.every((word) => text.includes(word));
      }
      group.hidden = !group.querySelector(".run:not([hidden])");
    }
    const count = (selector) => document.querySelectorAll(selector).length;
    filter.querySelector("output").value = target.value && `${count(".run:not([hidden])")} of ${count(".run")}`;
  });
}
