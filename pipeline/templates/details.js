// What is known of one word: a tip on hover and focus, and a panel on a click or a tap.
const MOST_LISTED = 50;
const MARGIN = 8;

// Beside the word, on the side with more room, and wholly on the screen.
function showBeside(box, node) {
  document.getElementById("view").append(box);
  const word = node.getBoundingClientRect();
  const [above, below] = [word.top, innerHeight - word.bottom].map((room) => room - 2 * MARGIN);
  const isBelow = below >= Math.min(box.offsetHeight, above);
  box.style.maxHeight = `${Math.max(isBelow ? below : above, 120)}px`;
  const top = isBelow ? word.bottom + 4 : word.top - box.offsetHeight - 4;
  const left = Math.min(word.left, document.documentElement.clientWidth - box.offsetWidth - MARGIN);
  box.style.top = `${scrollY + Math.max(Math.min(top, innerHeight - box.offsetHeight), 0)}px`;
  box.style.left = `${scrollX + Math.max(left, MARGIN)}px`;
}

function tipFor(view, cell) {
  const values = ["pos", "upos", "morph", "deprel"].map((role) => [role, cell.token?.[role]]);
  values.push(...cell.lanes.filter(Boolean).map((span) => [span.layer, span.row.value]));
  const known = new Map(values.map(([name, value]) => [value, meaningOf(view, name, value)]));
  const lines = [...known].filter(([, meaning]) => meaning)
    .map(([value, meaning]) => element("p", {}, element("b", {}, value), ` ${meaning}`));
  return lines.length ? element("div", { class: "tip", id: "tip", role: "tooltip" }, ...lines) : null;
}

function textOf(layer, row) {
  return layer === "token" ? wordOf(row) : row.text;
}

// A reference leads to its target in the text, or unfolds one that has no place there.
function drawValue(viewer, value) {
  if (Array.isArray(value)) {
    const items = value.slice(0, MOST_LISTED).flatMap((item) => [", ", drawValue(viewer, item)]).slice(1);
    return element("span", {}, ...items, value.length > MOST_LISTED ? ` and ${value.length - MOST_LISTED} more` : "");
  }
  if (value === null || typeof value !== "object" || "number" in value) {
    return element("bdi", {}, String(value?.number ?? value));
  }
  const [layer, row] = follow(viewer.view, value);
  const click = (event) => {
    if (row.begin === undefined) event.currentTarget.replaceWith(describe(viewer, layer, row));
    else viewer.goTo(row, layer);
  };
  const text = row.text ? ` “${shortened(textOf(layer, row), 40)}”` : "";
  return element("button", { class: "link", type: "button", click }, shortName(row["%type"] ?? layer) + text);
}

function describe(viewer, layer, row) {
  const origin = (feature) => (isGiven(row, feature) ? "from the file" : "by casline");
  const lines = featuresOf(row).map(([name, value]) => {
    const meaning = meaningOf(viewer.view, name === "value" ? layer : name, value);
    const remarks = [meaning, layer === "token" && isGiven(row) && origin(name)].filter(Boolean);
    return element("p", {}, `${name}: `, drawValue(viewer, value), " ", element("span", { class: "note" }, remarks.join("; ")));
  });
  const place = row.begin === undefined ? [] : [element("bdi", {}, ` “${shortened(textOf(layer, row), 60)}” `),
    element("span", { class: "note" }, `${row.begin}–${row.end}, ${origin()}`)];
  return element("section", {}, element("p", {}, element("b", {}, shortName(row["%type"] ?? layer)), ...place), ...lines);
}

function detailsFor(viewer, cell, target) {
  const ending = viewer.arcs.filter((arc) => arc.layer !== DEPENDENCIES && [arc.from, arc.to].includes(cell.number));
  const marks = [target, cell.token && { layer: "token", row: cell.token }, ...cell.lanes, ...ending].filter(Boolean);
  const word = cell.token ? wordOf(cell.token) : cell.text;
  const layers = new Map(marks.map(({ layer, row }) => [row, layer]));
  return element("div", { class: "details", role: "dialog", "aria-label": `Details of ${word}`, tabindex: 0 },
    element("button", { class: "close", type: "button", click: () => viewer.close(true) }, "Close"),
    element("b", { dir: "auto" }, word), cell.token ? "" : " is no token.",
    ...[...layers].map(([row, layer]) => describe(viewer, layer, row)),
    cell.token?.alternatives ? drawAlternatives(viewer, cell) : "");
}
