// A click on a column's header sorts its table: figures from the largest, names from A.

const figureOf = (text) => /^[-+]?[\d,.]+%?( |$)/.test(text) ? parseFloat(text.replaceAll(",", "")) : -Infinity;

for (const header of document.querySelectorAll(".sortable thead th:has(button)")) {
  header.addEventListener("click", () => {
    const body = header.closest("table").tBodies[0];
    const isNumeric = header.classList.contains("number");
    const ascends = header.ariaSort ? header.ariaSort === "descending" : !isNumeric;
    for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
    header.ariaSort = ascends ? "ascending" : "descending";
    const textOf = (row) => row.cells[header.cellIndex].textContent;
    const order = (one, other) => isNumeric ? figureOf(one) - figureOf(other) || 0 : one.localeCompare(other);
    body.append(...[...body.rows].sort((one, other) => (ascends ? 1 : -1) * order(textOf(one), textOf(other))));
  });
}
