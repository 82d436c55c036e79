// A block of cells as running text, with rows of tags and lanes of spans below, and arcs above.
const DOUBTFUL = 0.8;
const ROWS = { form: "word", pos: "tag", upos: "class", morph: "features", lemma: "lemma", stem: "stem" };
const WORD_CLASSES = [
  ["nouns", 210, "NOUN"], ["proper nouns", 255, "PROPN"], ["pronouns", 180, "PRON"],
  ["verbs", 5, "VERB", "AUX"], ["adjectives", 130, "ADJ"], ["adverbs", 80, "ADV"],
  ["prepositions", 42, "ADP"], ["determiners", 290, "DET"], ["numbers", 325, "NUM"],
];
const LONGEST_UNBROKEN = 14;

function isGiven(row, feature) {
  return feature ? Boolean(row[GIVEN]?.includes(feature)) : GIVEN in row;
}

function isDoubtful(token) {
  return (token.confidence ?? 1) < DOUBTFUL;
}

function hueStyle(hue) {
  return hue === undefined ? "--strength: 0%" : `--hue: ${hue}`;
}

function drawRow({ token = {}, isRespelled }, role) {
  const isTag = role === "pos" || role === "upos";
  if (!isTag || !token[role]) {
    const shown = role === "form" && isRespelled ? wordOf(token) : token[role];
    const value = shortened(String(shown ?? ""), 80);
    return element("small", { class: classes({ [role]: true, given: isGiven(token, role) }), dir: "auto" }, ...breakable(value));
  }
  const [, hue] = WORD_CLASSES.find((each) => each.includes(token.upos)) ?? [];
  const kinds = classes({ tag: true, doubtful: isDoubtful(token), given: isGiven(token, role) });
  return element("small", { class: kinds, dir: "ltr", style: hueStyle(hue) }, ...breakable(token[role]));
}

function drawSpan(span, cell, hues) {
  if (!span) return element("small", { class: "lane" });
  const [first, last] = [span.first === cell.number, span.last === cell.number];
  const kinds = classes({ span: true, first, last, given: isGiven(span.row) });
  return element("small", { class: kinds, style: hueStyle(hues.get(span.layer)), "data-layer": span.layer },
    first ? span.label : "");
}

function drawArc(arc, cell, hues) {
  const style = `${hueStyle(hues.get(arc.layer))}; --level: ${arc.level}`;
  const kinds = classes({ arc: true, first: arc.first === cell.number, last: arc.last === cell.number });
  const pieces = arc.first < arc.last ? [element("span", { class: kinds, style })] : [];
  if (arc.to !== cell.number) return pieces;
  const given = isGiven(arc.row, arc.layer === DEPENDENCIES && "head");
  return [...pieces,
    element("small", { class: classes({ "arc-label": true, given }), style, "data-layer": arc.layer }, arc.label),
    element("small", { class: "room" }, arc.label)];
}

function drawCell(cell, { rows, hues }) {
  const kinds = classes({ token: true, match: cell.isMatch, current: cell.isCurrent, "joins-next": cell.joinsNext,
    "joins-last": cell.joinsLast, "is-target": cell.arcs.some((arc) => arc.to === cell.number) });
  const height = cell.arcs.reduce((most, arc) => Math.max(most, arc.level), 0);
  const hasRows = cell.token || cell.lanes.length;
  cell.node = element("span", { class: kinds, role: "button", tabindex: cell === cell.block.cells[0] ? 0 : -1,
    "aria-expanded": false, "data-cell": cell.number, style: height ? `--arcs: ${height}` : undefined },
  element("span", { class: "word" }, cell.text + (cell.gap ? " " : "")),
  ...(hasRows ? rows : []).map((role) => drawRow(cell, role)),
  ...Array.from(cell.lanes, (span) => drawSpan(span, cell, hues)),
  ...cell.arcs.flatMap((arc) => drawArc(arc, cell, hues)));
  return cell.node;
}

function drawRowNames(rows) {
  return element("span", { class: "token labels", "aria-hidden": true }, element("span", {}, "\u00a0"),
    ...rows.map((role) => element("small", {}, ROWS[role])));
}

// A line break in the text is kept where a sentence starts. Words that touch stay on one line.
function drawBlock(block, shown) {
  const hasRows = shown.rows.length && block.cells.some((cell) => cell.token);
  const nodes = hasRows ? [drawRowNames(shown.rows)] : [];
  let [last, length] = [null, 0];
  for (const cell of block.cells) {
    if (cell.startsSentence && /[\r\n]/.test(last?.gap ?? "")) nodes.push(element("br"));
    length += Math.max(cell.text.length, 3);
    const isCrowded = cell.lanes.length || cell.arcs.length || shown.rows.includes("morph");
    if (last && !last.gap && length <= LONGEST_UNBROKEN && !isCrowded) {
      nodes.push(element("span", { class: "together" }, nodes.pop(), drawCell(cell, shown)));
    } else {
      nodes.push(drawCell(cell, shown));
      length = cell.text.length;
    }
    last = cell;
  }
  block.node.replaceChildren(...nodes);
  block.isDrawn = true;
}

// As bare text, until it comes near the screen. Words are drawn apart, so the direction must be set.
function blockNode(block) {
  const text = block.cells.map((cell) => cell.text + (cell.gap ? " " : "")).join("");
  const isRightToLeft = /[\u0590-\u08ff\ufb1d-\ufefc]/.test(text.match(/\p{L}/u)?.[0] ?? "");
  return element(block.isHeading ? "h2" : "p",
    { class: classes({ block: true, opens: block.opens }), dir: isRightToLeft ? "rtl" : "ltr" }, text);
}
