// Shows a document in the form that `--to jsonl` writes. Text enters the page only as text nodes.
"use strict";

const DOUBTFUL = 0.8;
const PAGE_TOKENS = 3000;
const HUES = { NOUN: 210, PROPN: 250, PRON: 185, VERB: 5, AUX: 25, ADJ: 130, ADV: 85, ADP: 45,
  DET: 290, NUM: 320, CCONJ: 160, SCONJ: 160, PART: 60 };
const NOT_FEATURES = ["begin", "end", "text", "alternatives"];

function element(name, attributes = {}, ...children) {
  const isSvg = ["svg", "line", "rect", "text"].includes(name);
  const node = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

function hue(label) {
  const hashed = [...label].reduce((sum, character) => (sum * 31 + character.codePointAt(0)) % 360, 7);
  return `--hue: ${Object.hasOwn(HUES, label) ? HUES[label] : hashed}`;
}

function features(row) {
  const listed = Object.entries(row).filter(([key]) => !NOT_FEATURES.includes(key));
  return listed.map(([key, value]) => [key, shown(value)]);
}

function shown(value) {
  if (Array.isArray(value)) return value.map(shown).join(", ");
  if (value === null || typeof value !== "object") return value;
  return "layer" in value ? `${shortName(value.layer)} ${value.index + 1}` : "a structure";
}

function shortName(layer) {
  return layer.split(".").pop();
}

function alternatives(token) {
  const parts = (token.alternatives ?? "").split(" ");
  const listed = [];
  for (let at = 0; at + 1 < parts.length; at += 2) listed.push([parts[at], Number(parts[at + 1])]);
  if (token.pos && !listed.some(([tag]) => tag === token.pos)) {
    return [[token.pos, token.confidence ?? 1], ...listed];
  }
  return listed.filter(([tag, probability]) => tag === token.pos || probability >= 0.005);
}

// A column for each token, a box for each candidate tag, and the Viterbi path through them.
function lattice(tokens, chosen, rightToLeft) {
  const [width, height] = [88, 28];
  const columns = tokens.map(alternatives);
  const x = (column) => (rightToLeft ? tokens.length - 1 - column : column) * width + width / 2;
  const y = (row) => 40 + row * height;
  const svg = element("svg", {
    width: tokens.length * width,
    height: y(Math.max(1, ...columns.map((column) => column.length))) - 10,
    role: "img",
    "aria-label": `Viterbi lattice. The best path is ${tokens.map((token) => token.pos).join(" ")}`,
  });
  const onPath = (column, row) => columns[column][row][0] === tokens[column].pos;
  columns.slice(1).forEach((targets, column) => {
    targets.forEach((_, to) => columns[column].forEach((_, from) => {
      const best = onPath(column, from) && onPath(column + 1, to);
      svg.append(element("line", { x1: x(column), y1: y(from), x2: x(column + 1), y2: y(to),
        stroke: best ? "#1a5fd0" : "#cdd4df", "stroke-width": best ? 3 : 1 }));
    }));
  });
  columns.forEach((candidates, column) => {
    const weight = tokens[column] === chosen ? "bold" : "normal";
    const word = [...tokens[column].text].slice(0, 12).join("");
    svg.append(element("text", { x: x(column), y: 16, "font-weight": weight }, word));
    candidates.forEach(([tag, probability], row) => svg.append(
      element("rect", { x: x(column) - 35, y: y(row) - 10, width: 70, height: 20, rx: 5,
        fill: onPath(column, row) ? "#d7e5fb" : "#fff", stroke: onPath(column, row) ? "#1a5fd0" : "#aab3c2" }),
      element("text", { x: x(column), y: y(row) + 4 }, `${tag} ${probability.toFixed(2)}`),
    ));
  });
  return element("div", { class: "lattice", tabindex: 0, dir: "ltr" }, svg);
}

function details(token, tokens, rightToLeft, hidden) {
  const describe = (row) => features(row).map(([key, value]) => `${key}: ${value}`).join(", ");
  const line = (title, text) => element("p", {}, element("b", {}, element("bdi", {}, title)), " ", element("bdi", {}, text));
  const { spans, ...own } = token;
  const rivals = alternatives(token).map(([tag, p]) => `${tag} ${(100 * p).toFixed(1)}%`).join(", ");
  const panel = element("div", { class: "details", role: "region", "aria-label": "Token details" },
    line(token.text, describe(own)),
    ...spans.filter(({ layer }) => !hidden.has(layer)).map(({ layer, span }) =>
      line(shortName(layer), `“${span.text.slice(0, 60)}” ${describe(span)}`)));
  if (token.alternatives) {
    const start = Math.max(tokens.indexOf(token) - 100, 0);
    panel.append(line("Alternatives", rivals), lattice(tokens.slice(start, start + 200), token, rightToLeft));
  }
  return panel;
}

function tokenButton(token, hidden) {
  const doubtful = (token.confidence ?? 1) < DOUBTFUL;
  const button = element("button", { class: doubtful ? "token doubtful" : "token", type: "button",
    tabindex: -1, "aria-expanded": false }, element("bdi", { class: "word" }, token.text));
  const tag = token.pos ?? token.upos;
  if (tag) {
    button.append(element("small", { class: "tag", dir: "ltr", style: hue(token.upos ?? tag) }, doubtful ? `${tag} ?` : tag));
  }
  for (const role of ["lemma", "stem"]) {
    if (token[role] && !hidden.has(role)) {
      button.append(element("small", { title: role, dir: "auto" }, role === "stem" ? element("i", {}, token.stem) : token.lemma));
    }
  }
  for (const { layer, span, first, last } of token.spans.filter(({ layer }) => !hidden.has(layer)).slice(0, 4)) {
    const value = String(span.value ?? span.label ?? "").slice(0, 24);
    const label = layer.includes(".") || !value ? `${shortName(layer)} ${value}`.trim() : value;
    button.append(element("small", { class: `span${first ? " first" : ""}${last ? " last" : ""}`,
      style: hue(label), title: layer }, first ? label : ""));
  }
  return button;
}

function sentenceView(tokens, hidden) {
  const row = element("div", { class: "sentence", role: "group", "aria-label": "Sentence" });
  // The words are isolated from each other, so the sentence's own direction must be set.
  const firstLetter = tokens.map((token) => token.text).join("").match(/\p{L}/u)?.[0] ?? "";
  const rightToLeft = /[\u0590-\u08ff\ufb1d-\ufefc]/.test(firstLetter);
  row.dir = rightToLeft ? "rtl" : "ltr";
  for (const token of tokens) {
    const button = row.appendChild(tokenButton(token, hidden));
    button.addEventListener("click", () => {
      const wasOpen = button.getAttribute("aria-expanded") === "true";
      closeDetails();
      if (wasOpen) return;
      button.setAttribute("aria-expanded", true);
      row.after(details(token, tokens, rightToLeft, hidden));
      const view = row.nextSibling.querySelector(".lattice");
      const word = view?.querySelector("[font-weight=bold]");
      if (word) view.scrollLeft = word.getAttribute("x") - view.clientWidth / 2;
    });
  }
  row.firstChild.tabIndex = 0;
  row.addEventListener("keydown", (event) => {
    const [back, on] = rightToLeft ? ["ArrowRight", "ArrowLeft"] : ["ArrowLeft", "ArrowRight"];
    const targets = { [back]: event.target.previousSibling, [on]: event.target.nextSibling,
      Home: row.firstChild, End: row.lastChild };
    if (event.key === "Escape") closeDetails();
    if (targets[event.key]) {
      event.preventDefault();
      targets[event.key].focus();
    }
  });
  return row;
}

function closeDetails() {
  document.querySelector(".details")?.remove();
  document.querySelector(".token[aria-expanded=true]")?.setAttribute("aria-expanded", false);
}

function firstEndingAfter(tokens, offset) {
  let [low, high] = [0, tokens.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (tokens[middle].end > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

function sentencesOf(data, layers) {
  // With no tokens, other layers still need words to stand under.
  const points = data.layers.token ? [] : [...data.text];
  const words = [];
  points.forEach((point, at) => {
    if (/\s/.test(point)) return;
    if (words.at(-1)?.end !== at) words.push({ begin: at, end: at, text: "" });
    words.at(-1).end += 1;
    words.at(-1).text += point;
  });
  const tokens = (data.layers.token ?? words).map((token) => ({ ...token, spans: [] }));
  for (const layer of layers) {
    for (const span of data.layers[layer]) {
      const start = firstEndingAfter(tokens, span.begin);
      const covers = (at) => at < tokens.length && tokens[at].begin < Math.max(span.end, span.begin + 1);
      for (let at = start; covers(at); at++) {
        tokens[at].spans.push({ layer, span, first: at === start, last: !covers(at + 1) });
      }
    }
  }
  const edges = (data.layers.sentence ?? []).flatMap((sentence) => [sentence.begin, sentence.end]);
  const cuts = [...new Set([0, tokens.length, ...edges.map((edge) => firstEndingAfter(tokens, edge))])];
  cuts.sort((a, b) => a - b);
  return cuts.slice(1).map((cut, number) => tokens.slice(cuts[number], cut));
}

function showDocument(data) {
  const layers = Object.keys(data.layers).filter((name) => name !== "token" && name !== "sentence");
  const sentences = sentencesOf(data, layers);
  // Layers that mark no text, such as INCEpTION's tagset descriptions, start switched off.
  const hidden = new Set(layers.filter((name) => data.layers[name].every((span) => span.end === 0)));
  const body = element("div");
  const more = element("button", { class: "action", type: "button" }, "Show more");
  let shown = 0;
  const showMore = () => {
    for (let tokens = 0; shown < sentences.length && tokens < PAGE_TOKENS; shown++) {
      tokens += sentences[shown].length;
      body.append(sentenceView(sentences[shown], hidden));
    }
    more.hidden = shown === sentences.length;
  };
  more.addEventListener("click", showMore);
  const roles = ["lemma", "stem"].filter((role) => data.layers.token?.some((token) => token[role]));
  const switches = [...roles, ...layers].map((name) => {
    const box = element("input", { type: "checkbox" });
    box.checked = !hidden.has(name);
    box.addEventListener("change", () => {
      hidden[box.checked ? "delete" : "add"](name);
      body.replaceChildren();
      shown = 0;
      showMore();
    });
    return element("label", { title: name }, box, " ", shortName(name));
  });
  const help = sentences.length
    ? "A dashed box marks a doubtful tag. Click a token, or use the arrow keys and Enter, for its details."
    : "This document has no words.";
  document.getElementById("view").replaceChildren(
    element("div", { class: "bar" }, ...switches), element("p", { class: "note" }, help), body, more);
  showMore();
}

if (document.getElementById("data")) showDocument(JSON.parse(document.getElementById("data").textContent));
