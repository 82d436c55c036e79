// From a view to cells, one for each word, in blocks, with the spans and arcs that pass each cell.
const BLOCK_CELLS = 250;
const DEPENDENCIES = "dependencies";
const ALWAYS_SHOWN = ["name", "chunk", DEPENDENCIES];
const LANES_AT_FIRST = 2; // how many lanes the other layers may add to the average word
const SHORT_TEXT_CELLS = 50; // a shorter text has room for more lanes
const LETTERS_PER_WORD = 8; // a label of this length takes as much room as one more lane
const STACKED_SIBLINGS = 3;

// Tokens, and the words of the text that no token covers.
function cellsOf(view) {
  const points = [...view.text];
  const cells = [];
  let reached = 0;
  const addWordsUpTo = (end) => {
    for (; reached < end; reached++) {
      if (/\s/.test(points[reached])) continue;
      const last = cells.at(-1);
      if (!last || last.token || last.end !== reached) cells.push({ begin: reached, text: "" });
      cells.at(-1).end = reached + 1;
      cells.at(-1).text += points[reached];
    }
  };
  for (const token of view.layers.token ?? []) {
    addWordsUpTo(token.begin);
    // Both words of the Portuguese `à` lie on that one letter, which is shown once.
    const repeats = cells.at(-1)?.begin === token.begin && cells.at(-1).end === token.end && token.form;
    cells.push({ begin: token.begin, end: token.end, text: repeats ? "" : token.text, token });
    reached = Math.max(reached, token.end);
  }
  addWordsUpTo(points.length);
  reached = 0;
  cells.forEach((cell, number) => {
    cell.number = number;
    cell.reach = reached = Math.max(reached, cell.end);
    cell.gap = points.slice(reached, cells[number + 1]?.begin ?? reached).join("");
  });
  return cells;
}

// The first and the last cell of an annotation. One that lies on none gets the nearest.
function rangeOf(cells, { begin, end }) {
  const first = Math.min(firstWhere(cells, (cell) => cell.reach > begin), cells.length - 1);
  return [first, Math.max(firstWhere(cells, (cell) => cell.begin >= end) - 1, first)];
}

// Paragraphs, the long ones cut where a sentence starts, so that each can be drawn by itself.
function blocksOf(view, cells) {
  if (!cells.length) return [];
  for (const sentence of view.layers.sentence ?? []) cells[rangeOf(cells, sentence)[0]].startsSentence = true;
  for (const multiword of view.layers.multiword ?? []) {
    const [first, last] = rangeOf(cells, multiword);
    Object.assign(cells[first], { joinsNext: first < last });
    Object.assign(cells[last], { joinsLast: first < last });
    const words = cells.slice(first, last + 1).filter((cell) => cell.token);
    if (words.some((cell) => cell.token.form)) for (const cell of words) cell.isRespelled = true;
  }
  const paragraphs = new Map(view.paragraphs.map(([begin, end, isHeading]) =>
    [rangeOf(cells, { begin, end })[0], isHeading]));
  const blocks = [];
  for (const cell of cells) {
    const size = blocks.at(-1)?.cells.length ?? Infinity;
    const opens = paragraphs.has(cell.number);
    if (opens || size > (cell.startsSentence ? BLOCK_CELLS : 4 * BLOCK_CELLS)) {
      blocks.push({ cells: [], opens, isHeading: paragraphs.get(cell.number) });
    }
    cell.block = blocks.at(-1);
    cell.block.cells.push(cell);
  }
  return blocks;
}

// The annotations of one layer as `{ spans, arcs }`. An arc from a word to itself marks a root.
function marksOf(view, cells, layer) {
  const [spans, arcs] = [[], []];
  if (!cells.length) return { spans, arcs };
  // The words of a multiword token may share their offsets, so a token is not looked up by those.
  const cellOfToken = new Map(cells.map((cell) => [cell.token, cell.number]));
  const addArc = (row, label, ends) => {
    const [from, to] = ends.map((end) => cellOfToken.get(end) ?? rangeOf(cells, end)[0]);
    arcs.push({ layer, row, label, from, to, first: Math.min(from, to), last: Math.max(from, to) });
  };
  if (layer === DEPENDENCIES) {
    for (const token of view.layers.token.filter((token) => token.head)) {
      addArc(token, token.deprel ?? "dep", [follow(view, token.head)[1], token]);
    }
    return { spans, arcs };
  }
  const features = view.relations[layer] ?? [];
  const isHeaded = features[1] === null;
  const labelOf = labeller(view, layer);
  const endsOf = (row) => features.map((name) => (name === null ? row : targetOf(view, row[name])));
  // cTAKES gives each sentence a node that covers it, has no head, and is the head of its root.
  const covers = (head, row) => head && !head.head && head.begin <= row.begin && row.end <= head.end;
  const sentenceNodes = new Set(isHeaded ? view.layers[layer].map(endsOf).filter((ends) => covers(...ends)).map(([head]) => head) : []);
  for (const row of view.layers[layer].filter((row) => !sentenceNodes.has(row))) {
    const ends = endsOf(row);
    if (isHeaded && (!ends[0] || sentenceNodes.has(ends[0]))) {
      addArc(row, labelOf(row), [row, row]);
    } else if (ends.length && ends.every((end) => end?.begin !== undefined)) {
      addArc(row, labelOf(row), ends);
    } else {
      const [first, last] = rangeOf(cells, row);
      spans.push({ layer, row, label: labelOf(row), first, last });
    }
  }
  return { spans, arcs };
}

// The layers that would bury the text. `marks` maps each layer that might be shown to its marks.
function crowdingLayers(cells, marks) {
  const lanesOf = ({ spans, arcs }) => {
    if (arcs.length > spans.length) return 0;
    const words = Math.max(cells.length, SHORT_TEXT_CELLS);
    const coverage = spans.reduce((sum, span) => sum + span.last - span.first + 1, 0) / words;
    const widening = spans.reduce((sum, span) => sum + span.label.length / LETTERS_PER_WORD, 0) / words;
    const saysNothing = coverage > 0.9 && spans.every((span) => span.label === spans[0].label); // one label all along
    return coverage + widening + (saysNothing ? LANES_AT_FIRST : 0);
  };
  const candidates = [...marks].filter(([layer]) => !ALWAYS_SHOWN.includes(layer))
    .map(([layer, layerMarks]) => ({ layer, lanes: lanesOf(layerMarks) }));
  let total = [...marks.values()].some(({ arcs }) => 2 * arcs.length > cells.length) ? 1 : 0; // trees take room too
  return candidates.sort((a, b) => a.lanes - b.lanes)
    .filter(({ lanes }) => (total += lanes) > LANES_AT_FIRST).map(({ layer }) => layer);
}

// Gives each span the first lane that is free.
function placeSpans(cells, spans) {
  for (const cell of cells) cell.lanes = [];
  const laneEnds = [];
  for (const span of spans.sort((a, b) => a.first - b.first || b.last - a.last)) {
    const free = laneEnds.findIndex((last) => last < span.first);
    const lane = free < 0 ? laneEnds.length : free;
    laneEnds[lane] = span.last;
    for (let at = span.first; at <= span.last; at++) cells[at].lanes[lane] = span;
  }
}

// Gives each arc the level above the shorter ones under it. Siblings, which leave one word in one
// direction with one label, share a level after the first few, or 60 dashes would be 60 levels high.
function placeArcs(cells, arcs) {
  for (const cell of cells) cell.arcs = [];
  const heights = new Int32Array(cells.length);
  const labels = new Int32Array(cells.length);
  const highest = (levels, first, stop) => levels.subarray(Math.max(first, 0), stop).reduce((a, b) => Math.max(a, b), 0);
  const highestUnder = (first, last) => Math.max(highest(heights, first, last), highest(labels, first + 1, last));
  const length = (arc) => arc.last - arc.first || cells.length; // a root stands above its arcs
  const siblings = new Map();
  for (const arc of arcs.sort((a, b) => length(a) - length(b))) {
    const beside = arc.first === arc.last ? 1 : 0;
    const under = Math.max(highest(heights, arc.first - beside, arc.last + beside), highest(labels, arc.first + 1, arc.last), labels[arc.to]);
    const key = [arc.layer, arc.label, arc.from, Math.sign(arc.to - arc.from)].join(" ");
    const sibling = siblings.get(key);
    arc.siblingsBefore = sibling ? sibling.siblingsBefore + 1 : 0;
    const sharesLevel = arc.siblingsBefore >= STACKED_SIBLINGS && sibling.level === under && labels[arc.to] < under
      && highestUnder(Math.min(sibling.to, arc.to), Math.max(sibling.to, arc.to)) < under;
    labels[arc.to] = arc.level = sharesLevel ? under : under + 1;
    siblings.set(key, arc);
    heights.fill(arc.level, arc.first, arc.last);
    // Where it runs along its sibling, that one is drawn.
    const [first, last] = !sharesLevel ? [arc.first, arc.last] : [sibling.to, arc.to].sort((a, b) => a - b);
    for (let at = first; at <= last; at++) cells[at].arcs.push(arc);
  }
}
