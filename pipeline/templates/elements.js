// Making elements. Text enters the page only as text nodes.
function element(name, attributes = {}, ...children) {
  const isSvg = ["svg", "line", "rect", "text"].includes(name);
  const node = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (value !== undefined) node.setAttribute(key, value);
  }
  node.append(...children);
  return node;
}

function classes(wanted) {
  return Object.keys(wanted).filter((name) => wanted[name]).join(" ");
}

// A token's word, which differs from its letters in a multiword token: the `m` of `zum` is `dem`.
function wordOf(token) {
  return token.form ?? token.text;
}

function shortName(layer) {
  return layer.split(".").pop();
}

function shortened(text, most) {
  const points = [...text.slice(0, 2 * most + 2)];
  return points.length > most ? `${points.slice(0, most).join("")}…` : text;
}

// A tag such as `N|soort|ev` as nodes that may wrap after each `|`.
function breakable(tag) {
  return tag.split(/(?<=\|)/).flatMap((part) => [element("wbr"), part]).slice(1);
}

function counted(number, thing) {
  return `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;
}

// The first of `items` for which `isPast` holds, or their number.
function firstWhere(items, isPast) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
