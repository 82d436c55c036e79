// A click on a column's heading sorts its table by that column, and a second click reverses it.

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

/** Returns what a row is sorted by under a heading: a number, or a text. */
function sortKey(row, heading) {
  const side = ["before", "after"].find((name) => heading.classList.contains(name));
  const text = (side ? row.querySelector(`.${side}`) : row.cells[heading.cellIndex]).textContent.trim();
  if (heading.classList.contains("number")) return text ? Number(text.replaceAll(",", "")) : -Number.MAX_VALUE;
  // The left context is read from the match outwards.
  return side === "before" ? text.split(" ").reverse().join(" ") : text;
}

/** Sorts a heading's table: numbers from the highest at first, and texts from A. */
function sortBy(heading) {
  const isNumeric = heading.classList.contains("number");
  const current = heading.getAttribute("aria-sort");
  const isDescending = current ? current === "ascending" : isNumeric;
  const compare = isNumeric ? (a, b) => a - b : collator.compare;
  const body = heading.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => [sortKey(row, heading), row]);
  keyed.sort(([a], [b]) => (isDescending ? compare(b, a) : compare(a, b)));
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
