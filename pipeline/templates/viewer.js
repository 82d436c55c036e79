// The viewer: its switches, drawing what comes near the screen, and the mouse and keys.
const DRAWN_AT_ONCE = 3000;
const DRAWN_AROUND = 800; // words on each side of one that is scrolled to
const BOTTOM_BAR_HEIGHT = 64;
const STRUCTURE = ["token", "sentence", "paragraph", "heading"];
const HIDDEN_AT_FIRST = ["upos", "morph", "stem", "sentence", "element"];

class Viewer {
  // `hidden` holds the names of the rows and layers that are switched off.
  constructor(content, view, onView) {
    Object.assign(this, { content, view, onView });
    this.cells = cellsOf(view);
    this.blocks = blocksOf(view, this.cells);
    const tokens = view.layers.token ?? [];
    this.rows = Object.keys(ROWS).filter((role) => tokens.some((token) => token[role]));
    this.layers = Object.keys(view.layers).filter((name) => ![...STRUCTURE, ...view.internal].includes(name));
    if (view.layers.sentence) this.layers.unshift("sentence");
    if (tokens.some((token) => token.head)) this.layers.push(DEPENDENCIES);
    this.hues = new Map(this.layers.map((name, number) => [name, Math.round(25 + number * 137.5) % 360]));
    // Some layers mark no text, such as INCEpTION's descriptions of tagsets, or cTAKES's line breaks.
    const empty = this.layers.filter((name) => view.layers[name]?.every((row) => row.end === 0 || /^\s+$/.test(row.text)));
    this.hidden = new Set([...HIDDEN_AT_FIRST, ...empty]);
    if (!this.rows.includes("pos")) this.hidden.delete("upos");
    this.marks = new Map();
    const candidates = this.layers.filter((name) => !this.hidden.has(name));
    this.crowding = crowdingLayers(this.cells, new Map(candidates.map((name) => [name, this.marksOf(name)])));
    for (const name of this.crowding) this.hidden.add(name);
    // The switches that are on come first, since a phone shows only a few.
    if (this.crowding.length) this.layers.sort((a, b) => this.hidden.has(a) - this.hidden.has(b));
    this.near = new Set();
    this.observer = new IntersectionObserver((entries) => this.noteNear(entries), { rootMargin: "100% 0px" });
    this.build();
    this.refresh();
  }

  marksOf(layer) {
    if (!this.marks.has(layer)) this.marks.set(layer, marksOf(this.view, this.cells, layer));
    return this.marks.get(layer);
  }

  build() {
    for (const block of this.blocks) block.node = blockNode(block);
    this.blockOf = new Map(this.blocks.map((block) => [block.node, block]));
    const onCell = (act) => (event) => {
      const cell = this.cells[event.target.closest("[data-cell]")?.dataset.cell];
      if (cell) act(cell, event);
    };
    const text = element("div", {
      lang: /^[a-z]{2,3}(-\w+)*$/i.test(this.view.language ?? "") ? this.view.language : undefined,
      click: onCell((cell) => (cell === this.opened ? this.close() : this.open(cell))),
      keydown: onCell((cell, event) => this.onKey(cell, event)),
      mouseover: onCell((cell) => this.showTip(cell)),
      focusin: onCell((cell) => this.showTip(cell)),
      mouseleave: () => this.hideTip(),
      focusout: () => this.hideTip(),
    });
    for (const block of this.blocks) text.append(block.node);
    this.switches = this.drawSwitches();
    document.getElementById("view").replaceChildren(this.switches, this.drawKey(), this.drawOmissions(), text);
    for (const block of this.blocks) this.observer.observe(block.node);
  }

  drawSwitches() {
    const toggle = (name, ...label) => element("label", { title: name }, element("input", {
      type: "checkbox", name, checked: this.hidden.has(name) ? undefined : "",
      change: (event) => {
        this.hidden[event.target.checked ? "delete" : "add"](name);
        this.refresh();
      },
    }), " ", ...label);
    const bar = (title, items) => (items.length
      ? element("div", { class: "bar", role: "group", "aria-label": title }, element("b", {}, title), ...items) : "");
    const layers = this.layers.map((name) => toggle(name,
      element("span", { class: "swatch", style: hueStyle(this.hues.get(name)) }, shortName(name)),
      name === DEPENDENCIES ? "" : ` ${this.view.layers[name].length.toLocaleString("en")}`));
    const { views } = this.content;
    const choice = element("select", { "aria-label": "View", change: (event) => this.onView(views[event.target.selectedIndex]) },
      ...views.map((each) => element("option", { selected: each === this.view ? "" : undefined }, each.view)));
    return element("div", { class: "switches" }, bar("View", views.length > 1 ? [choice] : []),
      bar("Rows", this.rows.map((role) => toggle(role, ROWS[role]))), bar("Layers", layers));
  }

  drawKey() {
    const swatch = (text, hue, kind = "") => element("span", { class: `swatch ${kind}`, style: hueStyle(hue) }, text);
    const tagsets = new Set(Object.values(this.view.glossary).map((each) => each.tagset));
    return element("details", { class: "note", open: innerWidth > 600 ? "" : undefined }, element("summary", {}, "Key"),
      element("p", { class: "bar" }, ...WORD_CLASSES.map(([name, hue]) => swatch(name, hue)), swatch("other words"),
        swatch("under 80% sure", undefined, "doubtful"), swatch("from the file", undefined, "given")),
      element("p", {}, tagsets.size ? `Tagsets: ${[...tagsets].join("; ")}. ` : "", element("span", { class: "hint" },
        "Point at a word to have its tags explained. Click it, or use the arrow keys and Enter, for its details.")));
  }

  drawOmissions() {
    const { undrawn, internal, text } = this.view;
    const names = [...undrawn, ...internal.filter((name) => name !== "multiword"), ...(this.cells.length ? [] : this.layers)];
    const others = this.content.views.filter((each) => each !== this.view).map((each) => each.view);
    return element("p", { class: "note", id: "omissions" },
      text.trim() ? "" : "There is no text here. ",
      this.crowding.length ? `Switched off at first, to keep the text readable: ${this.crowding.map(shortName).join(", ")}. ` : "",
      names.length ? `Not drawn, though the file keeps them: ${names.map(shortName).join(", ")}. ` : "",
      others.length ? `Other views: ${others.join(", ")}.` : "");
  }

  refresh() {
    const isShown = (name) => !this.hidden.has(name);
    this.close();
    this.shown = { rows: this.rows.filter(isShown), hues: this.hues };
    const marks = this.layers.filter(isShown).map((name) => this.marksOf(name));
    this.arcs = marks.flatMap(({ arcs }) => arcs);
    placeSpans(this.cells, marks.flatMap(({ spans }) => spans));
    placeArcs(this.cells, this.arcs);
    for (const block of this.blocks) block.isDrawn = false;
    this.draw(this.cells.length > DRAWN_AT_ONCE ? this.near : this.blocks);
  }

  noteNear(entries) {
    for (const { target, isIntersecting } of entries) {
      this.near[isIntersecting ? "add" : "delete"](this.blockOf.get(target));
    }
    this.draw(this.near);
  }

  // The word at the top of the screen stays where it is, whatever grows or shrinks.
  draw(blocks) {
    const waiting = [...blocks].filter((block) => !block.isDrawn);
    if (!waiting.length) return;
    const edge = this.switches.getBoundingClientRect().bottom;
    const isBelowEdge = ({ node }) => node.getBoundingClientRect().bottom > edge;
    const block = this.blocks[firstWhere(this.blocks, isBelowEdge)] ?? this.blocks.at(-1);
    const anchor = (block.cells[0].node && block.cells.find(isBelowEdge)) || block;
    const before = anchor.node.getBoundingClientRect().top;
    for (const each of waiting) drawBlock(each, this.shown);
    if (block.node.getBoundingClientRect().top < edge || block !== this.blocks[0]) {
      scrollBy(0, anchor.node.getBoundingClientRect().top - before);
    }
  }

  // Highlights `[begin, end]` spans, and returns the cells of each.
  markMatches(spans) {
    for (const cell of this.cells) cell.isMatch = cell.isCurrent = false;
    const ranges = spans.map(([begin, end]) => rangeOf(this.cells, { begin, end }));
    const matches = ranges.map(([first, last]) => this.cells.slice(first, last + 1));
    for (const cell of matches.flat()) cell.isMatch = true;
    this.refresh();
    return matches;
  }

  // Makes the cells of one match stand out from the other matches, and scrolls to them.
  showMatch(match) {
    const setCurrent = (cell, isCurrent) => {
      cell.isCurrent = isCurrent;
      cell.node?.classList.toggle("current", isCurrent);
    };
    for (const cell of this.currentMatch ?? []) setCurrent(cell, false);
    for (const cell of (this.currentMatch = match)) setCurrent(cell, true);
    this.close();
    this.scrollTo(match[0]);
  }

  // The blocks around the cell are drawn first, since that may move it.
  scrollTo(cell) {
    const around = this.cells.slice(Math.max(cell.number - DRAWN_AROUND, 0), cell.number + DRAWN_AROUND);
    this.draw(new Set(around.map(({ block }) => block)));
    const { top, bottom } = cell.node.getBoundingClientRect();
    const isCovered = top < this.switches.getBoundingClientRect().bottom;
    if (isCovered || bottom > innerHeight - BOTTOM_BAR_HEIGHT) cell.node.scrollIntoView({ block: "center" });
  }

  reveal(cell) {
    this.scrollTo(cell);
    cell.node.focus({ preventScroll: true });
  }

  goTo(row, layer) {
    const cell = this.cells.find(({ token }) => token === row) ?? this.cells[rangeOf(this.cells, row)[0]];
    this.reveal(cell);
    this.open(cell, { layer, row });
  }

  open(cell, target) {
    this.close();
    this.opened = cell;
    this.panel = detailsFor(this, cell, target);
    cell.node.setAttribute("aria-expanded", true);
    showBeside(this.panel, cell.node);
    const word = this.panel.querySelector(".lattice [font-weight=bold]");
    if (word) word.closest(".lattice").scrollLeft = word.getAttribute("x") - this.panel.clientWidth / 2;
  }

  close(refocus = false) {
    if (refocus) this.opened?.node.focus({ preventScroll: true });
    this.opened?.node.setAttribute("aria-expanded", false);
    this.panel?.remove();
    this.opened = this.panel = null;
    this.hideTip();
  }

  showTip(cell) {
    this.hideTip();
    const tip = this.opened ? null : tipFor(this.view, cell);
    if (!tip) return;
    cell.node.setAttribute("aria-describedby", tip.id);
    showBeside(tip, cell.node);
  }

  hideTip() {
    document.getElementById("tip")?.remove();
    document.querySelector("[aria-describedby=tip]")?.removeAttribute("aria-describedby");
  }

  onKey(cell, event) {
    const { cells, node } = cell.block;
    const step = node.dir === "rtl" ? -1 : 1;
    const target = { ArrowLeft: this.cells[cell.number - step], ArrowRight: this.cells[cell.number + step],
      Home: cells[0], End: cells.at(-1) }[event.key];
    if (!target && !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    if (target) return this.reveal(target);
    this.open(cell);
    this.panel.focus({ preventScroll: true });
  }
}

let viewer = null;

function showDocument(content, view = content.views[0]) {
  viewer?.observer.disconnect();
  viewer = new Viewer(content, view, (other) => {
    showDocument(content, other);
    document.dispatchEvent(new Event("viewchange"));
  });
}

addEventListener("beforeprint", () => viewer?.draw(viewer.blocks));
addEventListener("keydown", (event) => event.key === "Escape" && viewer?.close(true));
if (document.getElementById("data")) showDocument(JSON.parse(document.getElementById("data").textContent));
