// The dropped files, grouped into sources. A source is one file with its companion, such as a brat
// .ann with its .txt, and holds the choices that were made for it.
const TYPE_SYSTEM_START = /^(?=[^\w<]*<)[^]*?<(\w+:)?typeSystemDescription[\s>]/;
const START_BYTES = 16384;
const COMPANION_SUFFIXES = [...document.querySelectorAll("#to option")]
  .map(({ dataset }) => [dataset.suffix, dataset.companion]).filter(([, companion]) => companion);

// A file as `{ name, data, isTypeSystem }`. It is read once, so that it may change on disk afterwards.
async function readFile(file) {
  const url = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Choose a file, not a folder.`));
    reader.readAsDataURL(file);
  });
  const start = (await file.slice(0, START_BYTES).text()).replaceAll("\0", "");
  return { name: file.name, data: url.split("base64,")[1] ?? "", isTypeSystem: TYPE_SYSTEM_START.test(start) };
}

// Whether `other` is the second file that `main` needs. Their suffixes may be in any letter case.
function isCompanion(other, main) {
  const stem = ({ name }, suffix) => name.toLowerCase().endsWith(suffix) && name.slice(0, -suffix.length);
  return COMPANION_SUFFIXES.some(([suffix, companion]) => stem(main, suffix) && stem(main, suffix) === stem(other, companion));
}

class DroppedFiles {
  sources = []; // each is `{ file, companion, choices, index, count }`
  typeSystems = [];
  waitingTypeSystems = []; // those that came alone, and so may be meant for the next file

  // Takes in one drop, and returns the source to show; undefined if there are only type systems.
  // The drop completes the earlier files if it belongs with them, and otherwise replaces them.
  add(files, shownSource) {
    const typeSystems = files.filter((file) => file.isTypeSystem);
    const others = files.filter((file) => !file.isTypeSystem);
    if (!others.length) {
      this.typeSystems.push(...typeSystems);
      this.waitingTypeSystems.push(...typeSystems);
      return this.sources.includes(shownSource) ? shownSource : this.sources[0];
    }
    const mainFiles = others.filter((file) => !others.some((other) => isCompanion(file, other)));
    const completed = mainFiles.map((file) => this.complete(file, others));
    if (completed.every(Boolean)) {
      this.typeSystems.push(...typeSystems);
      return completed[0];
    }
    this.sources = mainFiles.map((file, number) => completed[number]
      ?? { file, companion: others.find((other) => isCompanion(other, file)), choices: {}, index: 0 });
    this.typeSystems = typeSystems.length ? typeSystems : this.waitingTypeSystems;
    this.waitingTypeSystems = [];
    return this.sources[0];
  }

  // Puts a file into the earlier source that it belongs to, and returns that; else undefined.
  complete(file, drop) {
    const lacksIt = this.sources.find((source) => !source.companion && isCompanion(file, source.file));
    if (lacksIt) return Object.assign(lacksIt, { companion: file });
    if (drop.some((other) => isCompanion(other, file))) return undefined;
    const hasItsCompanion = this.sources.find((source) => isCompanion(source.companion ?? source.file, file));
    return hasItsCompanion && Object.assign(hasItsCompanion, { companion: hasItsCompanion.companion ?? hasItsCompanion.file, file });
  }

  // The `files` of the request for a source.
  filesOf(source) {
    return [source?.file, source?.companion, ...this.typeSystems].filter(Boolean).map(({ name, data }) => ({ name, data }));
  }
}
