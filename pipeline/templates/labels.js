// Reading annotations: their features, their references, and the label that says most about each.
const GIVEN = "%given";
const NOT_FEATURES = ["begin", "end", "text", "alternatives", "candidates", "%type", GIVEN];
// Names of features, the most telling first. Any other name comes after these.
const TELLING_NAMES = [/^(value|label|name|type|kind|deprel)$/i, /(value|label|type|kind|rel|relation|category|cat)$/i, /(tag|class|role|text|code|cui)$/i];
const BOOKKEEPING_NAMES = /^(id|.*Id|.*ID|.*_id|.*Index|parent|head|next|previous)$/;
const SELF_EXPLAINING_LAYERS = ["name", "chunk", "element", "region"];
const MANY_ROWS = 25; // from which the colour of a layer's bars must stand for its name
const LONGEST_LABEL = 24;

function featuresOf(row) {
  return Object.entries(row).filter(([name]) => !NOT_FEATURES.includes(name));
}

// What a reference leads to: its layer and its row.
function follow(view, reference) {
  if ("layer" in reference) return [reference.layer, view.layers[reference.layer][reference.index]];
  const row = view.structures[reference.structure];
  return [row["%type"], row];
}

// The row that a feature's value refers to, or the first if it is an array; else undefined.
function targetOf(view, value) {
  const reference = Array.isArray(value) ? value[0] : value;
  return reference?.layer !== undefined || reference?.structure !== undefined ? follow(view, reference)[1] : undefined;
}

// The description of a tag of a layer or token feature, or null.
function meaningOf(view, name, tag) {
  const meanings = view.glossary[name]?.meanings ?? {};
  return Object.hasOwn(meanings, tag) ? meanings[tag] : null;
}

// The text of an annotation's most telling feature, if any. Without a type system, numbers and
// truth values are text too, so they count only in a feature such as `value`.
function tellingValue(row) {
  const rankOf = (name) => firstMatch(TELLING_NAMES, name);
  const isTelling = (name, value) => rankOf(name) === 0
    || !(BOOKKEEPING_NAMES.test(name) || value === row.text || /^([-\d., ]+|true|false|_)$/.test(value));
  const candidates = featuresOf(row).filter(([name, value]) => typeof value === "string" && value && isTelling(name, value));
  return candidates.sort(([a], [b]) => rankOf(a) - rankOf(b))[0]?.[1];
}

// The index of the first pattern that matches, or their number.
function firstMatch(patterns, text) {
  const index = patterns.findIndex((pattern) => pattern.test(text));
  return index < 0 ? patterns.length : index;
}

// The telling value of what describes an annotation: a mention's entity or concept, a token's tag.
function referredValue(view, row) {
  const describes = (target) => target && (target.begin === undefined || (target.begin === row.begin && target.end === row.end));
  return featuresOf(row).filter(([name]) => !BOOKKEEPING_NAMES.test(name))
    .map(([, value]) => targetOf(view, value)).filter(describes).map(tellingValue).find(Boolean);
}

// A function that gives each annotation of a layer its label: type, telling value, and what is true of it.
function labeller(view, layer) {
  const rows = view.layers[layer];
  const isMany = rows.length >= MANY_ROWS;
  const isRelation = layer in view.relations;
  const isTrue = (value) => value === true || value === "true";
  const alwaysTrue = isMany ? Object.keys(rows[0]).filter((name) => rows.every((row) => isTrue(row[name]))) : [];
  return (row) => {
    const value = tellingValue(row) ?? (isRelation ? undefined : referredValue(view, row));
    const truths = featuresOf(row).filter(([name, value]) => isTrue(value) && !alwaysTrue.includes(name)).map(([name]) => name);
    const needsType = !value || !(isMany || isRelation || SELF_EXPLAINING_LAYERS.includes(layer));
    const parts = [needsType && shortName(row["%type"] ?? layer), shortened(value ?? "", LONGEST_LABEL),
      shortened(truths.join(" "), LONGEST_LABEL)];
    return parts.filter(Boolean).join(" ");
  };
}
