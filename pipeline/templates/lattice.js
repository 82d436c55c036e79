// The tagger's alternatives: a list for one word, and a lattice for its sentence.
const LATTICE_REACH = 100; // words on each side, for a sentence that never ends
const LATTICE_LINE_HEIGHT = 14;
const LONGEST_TAG_LINE = 14;
const textMeasurer = document.createElement("canvas").getContext("2d");

// A token's likely tags as `[tag, probability]`, with the chosen one among them.
function alternativesOf(token) {
  const parts = (token.alternatives ?? "").split(" ");
  const listed = [];
  for (let at = 0; at + 1 < parts.length; at += 2) listed.push([parts[at], Number(parts[at + 1])]);
  if (token.pos && !listed.some(([tag]) => tag === token.pos)) listed.unshift([token.pos, token.confidence]);
  return listed.filter(([tag, probability]) => tag === token.pos || probability >= 0.005);
}

// The lines of a box: the whole tag, broken after `|` if it is long, and its probability.
function boxLines(tag, probability) {
  const lines = [];
  for (const part of [...tag.split(/(?<=\|)/), ...(probability === undefined ? [] : [` ${probability.toFixed(2)}`])]) {
    if (lines.length && lines.at(-1).length + part.length <= LONGEST_TAG_LINE) lines.push(lines.pop() + part);
    else lines.push(part);
  }
  return lines;
}

// A column for each token, from left to right, with the middle `x` and the `y` of each of its boxes.
function latticeColumns(tokens) {
  textMeasurer.font = "bold 12px system-ui, sans-serif";
  let left = 0;
  return tokens.map((token) => {
    let top = 28;
    const boxes = alternativesOf(token).map(([tag, probability]) => {
      const lines = boxLines(tag, probability);
      const box = { lines, top, height: lines.length * LATTICE_LINE_HEIGHT + 6, isChosen: tag === token.pos };
      top += box.height + 8;
      return box;
    });
    const word = shortened(wordOf(token), 40);
    const texts = [word, ...boxes.flatMap((box) => box.lines)];
    const width = Math.ceil(Math.max(...texts.map((text) => textMeasurer.measureText(text).width))) + 6;
    const column = { token, word, boxes, left: left + 8, width, x: left + 8 + width / 2, bottom: top };
    left += width + 16;
    return column;
  });
}

// A box for each candidate tag of each token, and the chosen path through them.
function drawLattice(tokens, openedToken, isRightToLeft) {
  const columns = latticeColumns(isRightToLeft ? [...tokens].reverse() : tokens);
  const svg = element("svg", {
    width: columns.at(-1).left + columns.at(-1).width + 8,
    height: Math.max(...columns.map((column) => column.bottom)),
    role: "img",
    "aria-label": `Lattice. The chosen path is ${tokens.map((token) => token.pos).join(" ")}`,
  });
  columns.slice(1).forEach((next, index) => {
    const previous = columns[index];
    for (const [from, to] of previous.boxes.flatMap((from) => next.boxes.map((to) => [from, to]))) {
      const isChosen = from.isChosen && to.isChosen;
      svg.append(element("line", { x1: previous.left + previous.width, y1: from.top + from.height / 2,
        x2: next.left, y2: to.top + to.height / 2, stroke: isChosen ? "#1a5fd0" : "#cdd4df", "stroke-width": isChosen ? 3 : 1 }));
    }
  });
  for (const { token, word, boxes, left, width, x } of columns) {
    svg.append(element("text", { x, y: 16, "font-weight": token === openedToken ? "bold" : "normal" }, word));
    for (const { lines, top, height, isChosen } of boxes) {
      svg.append(element("rect", { x: left, y: top, width, height, rx: 5,
        fill: isChosen ? "#d7e5fb" : "#fff", stroke: isChosen ? "#1a5fd0" : "#aab3c2" }),
      ...lines.map((line, number) => element("text", { x, y: top + (number + 1) * LATTICE_LINE_HEIGHT }, line)));
    }
  }
  return element("div", { class: "lattice", tabindex: 0, role: "group", "aria-label": "Lattice", dir: "ltr" }, svg);
}

// The tokens of a cell's sentence or, where the text has no sentences, of its paragraph.
function sentenceAround(cells, cell) {
  const isStart = ({ startsSentence, block, number }) => startsSentence || (block.opens && block.cells[0].number === number);
  let [first, stop] = [cell.number, cell.number + 1];
  while (first > 0 && !isStart(cells[first])) first--;
  while (stop < cells.length && !isStart(cells[stop])) stop++;
  return cells.slice(first, stop).map(({ token }) => token).filter(Boolean);
}

// The section of a word's details that lists its alternatives, above the lattice.
function drawAlternatives({ view, cells }, cell) {
  const listed = alternativesOf(cell.token).map(([tag, probability]) => element("p", {},
    `${tag} ${(100 * (probability ?? 0)).toFixed(1)}% `, element("span", { class: "note" }, meaningOf(view, "pos", tag) ?? "")));
  const sentence = sentenceAround(cells, cell);
  const at = sentence.indexOf(cell.token);
  const [first, stop] = [Math.max(at - LATTICE_REACH, 0), Math.min(at + LATTICE_REACH + 1, sentence.length)];
  const extent = stop - first < sentence.length
    ? `Only words ${first + 1} to ${stop} of the sentence's ${sentence.length} are shown.`
    : `The sentence's ${counted(sentence.length, "word")}:`;
  return element("section", {}, element("b", {}, "Alternatives"), ...listed, element("p", { class: "note" }, extent),
    drawLattice(sentence.slice(first, stop), cell.token, cell.block.node.dir === "rtl"));
}
