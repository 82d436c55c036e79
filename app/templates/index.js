// The forms of the server's page: choosing a text or files, annotating them, and downloading.
const CHOICES = ["language", "format", "encoding", "text_field", "columns"]; // each source has its own
const dropped = new DroppedFiles();
const typed = { choices: {}, index: 0, isUsed: false }; // the box of text, as a source
let selected = typed; // the source that the form's choices belong to

// Makes the form show a source's choices, and the menus of files and documents.
function select(source) {
  selected = source;
  for (const id of CHOICES) byId(id).value = source.choices[id] ?? "";
  byId("files").replaceChildren(...dropped.sources.map(({ file }) => element("option", {}, file.name)));
  byId("files").selectedIndex = dropped.sources.indexOf(source);
  byId("file-menu").hidden = dropped.sources.length < 2;
  showDocumentMenu(source);
}

// The number box for a file that holds several documents, such as an archive or a table.
function showDocumentMenu(source) {
  byId("part").hidden = !(source.count > 1);
  Object.assign(byId("index"), { max: source.count ?? 1, value: source.index + 1 });
  byId("count").textContent = `of ${source.count}`;
}

function requestFor(source) {
  const pipeline = byId("pipeline")?.value || null;
  if (source === typed) return { text: byId("text").value, language: source.choices.language, pipeline };
  return { files: dropped.filesOf(source), index: source.index, ...source.choices, pipeline };
}

function showNotes(notes) {
  byId("notes").replaceChildren(...[...new Set(notes)].map((note) => element("li", {}, note)));
  notes.forEach(unfoldOptionsNamedIn);
}

function showResult(content) {
  const { layers, language } = content.views[0];
  const sizes = ["token", "sentence"].map((name) => counted(layers[name]?.length ?? 0, name));
  const languageName = language && [...byId("language").options].find(({ value }) => value === language)?.text;
  byId("current").textContent = `${content.name}: ${[...sizes, languageName].filter(Boolean).join(", ")}`;
  byId("result").hidden = false;
  showNotes(shown.notes);
  showDocument(content);
  if (byId("current").getBoundingClientRect().top < 0) scrollTo(0, 0);
  searchAgain();
}

function annotate(source) {
  select(source);
  const request = requestFor(source);
  if (request.text?.trim() === "") return showError("Type a text or choose a file first.");
  const showCount = (count) => {
    Object.assign(source, { count, index: Math.min(source.index, Math.max(count - 1, 0)) });
    if (source === selected) showDocumentMenu(source);
  };
  source.isUsed = true;
  showError("");
  attempt("annotate", "Annotating…", async () => {
    const response = await post(request, { to: "page" });
    const content = await response.json();
    return () => {
      shown = { request, name: content.name, notes: notesOf(response) };
      showCount(content.count);
      showResult(content);
    };
  }, (error) => {
    if (error.count) showCount(error.count);
    showError(error.message);
  });
}

function addFiles(picked) {
  attempt("annotate", "Reading…", async () => {
    const files = await Promise.all(picked.map(readFile));
    return () => {
      const source = dropped.add(files, selected);
      if (!source) return showError(`${files[0].name} is a type system. Drop its XMI file here too.`);
      // What was chosen on an empty form was meant for these files.
      if (selected === typed && !byId("text").value.trim()) {
        for (const { choices } of dropped.sources) Object.assign(choices, typed.choices);
        typed.choices = {};
      }
      annotate(source);
    };
  });
}

// Each of `files` is `[format, name]`.
function download(...files) {
  const { request, notes } = shown;
  showError("");
  attempt("download", "Writing…", async () => {
    const responses = await Promise.all(files.map(([to]) => post(request, { to, view: viewer.view.view })));
    const urls = await Promise.all(responses.map(async (response) => URL.createObjectURL(await response.blob())));
    return () => {
      urls.forEach((url, number) => element("a", { href: url, download: files[number][1] }).click());
      setTimeout(() => urls.forEach(URL.revokeObjectURL), 60000);
      if (shown.request === request) showNotes([...notes, ...notesOf(responses[0])]);
    };
  });
}

function annotateAgain() {
  if (selected !== typed || byId("text").value.trim()) annotate(selected);
}

// The button means the typed text, unless the box is empty or a file's choices were just changed.
onSubmit("form", () => annotate(byId("text").value.trim() && !selected.isAdjusted ? typed : selected));
for (const id of CHOICES) {
  byId(id).addEventListener("change", ({ target }) => {
    selected.choices[id] = target.value.trim() || null;
    Object.assign(selected, { isAdjusted: true, isUsed: false });
    annotateAgain();
  });
}
byId("pipeline")?.addEventListener("change", ({ target }) => {
  for (const option of byId("language").querySelectorAll("[data-only-full]")) option.hidden = !target.value;
  annotateAgain();
});
byId("files").addEventListener("change", ({ target }) => annotate(dropped.sources[target.selectedIndex]));
byId("index").addEventListener("change", ({ target }) => {
  selected.index = Math.max(Math.trunc(target.value) - 1, 0);
  annotate(selected);
});
byId("text").addEventListener("beforeinput", ({ target }) => {
  const isNewText = target.selectionEnd - target.selectionStart === target.value.length;
  if (isNewText && typed.isUsed) Object.assign(typed, { choices: {}, isUsed: false });
});
byId("text").addEventListener("input", () => select(typed));
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) annotate(typed);
});
byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) addFiles([...target.files]);
  target.value = ""; // or the same file could not be picked again
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  addFiles([...event.dataTransfer.files]);
});
onSubmit("download", () => {
  const { value, dataset: { suffix, companion } } = byId("to").selectedOptions[0];
  const stem = shown.name.split("/").pop().replace(/\.(xmi|json|conllu|ann|vrt)$/i, "");
  download([value, stem + suffix], ...(companion ? [["text", stem + companion]] : []));
});
byId("types").addEventListener("click", () => download(["typesystem", "TypeSystem.xml"]));
