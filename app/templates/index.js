// The forms of the server's page. Addresses are relative, so that a token in the path carries over.
const byId = (id) => document.getElementById(id);
const READING = ["language", "format", "encoding", "text_field", "columns"];
let source = null; // the files that Annotate means, or null for the box of text
let current = null; // the request that gave what is shown
let matches = [];
const latest = {}; // for each kind of request, so that an answer that comes late is dropped
let running = 0;

async function post(request, query) {
  let response;
  try {
    response = await fetch(`annotate?${new URLSearchParams(query)}`, {
      method: "POST", body: JSON.stringify(request), headers: { "Content-Type": "application/json" },
    });
  } catch {
    throw new Error("The server does not answer. Start it again, then try once more.");
  }
  if (response.ok) return response;
  const { detail, advice } = await response.json().catch(() => ({}));
  throw new Error(advice ?? detail ?? `The server failed (${response.status}). Try once more.`);
}

// `work` fetches and returns what to do with the answer. A failure leaves the last result alone.
async function attempt(kind, doing, errorBox, work) {
  const ticket = (latest[kind] = {});
  const showProgress = (change) => {
    running += change;
    byId("progress").hidden = !running;
    byId("status").textContent = running ? doing : "";
  };
  byId(errorBox).textContent = "";
  showProgress(1);
  try {
    const finish = await work();
    if (latest[kind] === ticket) finish();
  } catch (error) {
    if (latest[kind] === ticket) byId(errorBox).textContent = error.message;
  } finally {
    showProgress(-1);
  }
}

function notesOf(response) {
  return JSON.parse(response.headers.get("Casline-Notes") ?? "[]");
}

function showNotes(notes) {
  byId("notes").replaceChildren(...[...new Set(notes)].map((note) => element("li", {}, note)));
}

function annotate(request) {
  attempt("annotate", "Annotating…", "error", async () => {
    const response = await post(request, { to: "page" });
    const content = await response.json();
    return () => {
      current = { request, name: content.name, notes: notesOf(response) };
      const { layers, language } = content.views[0];
      const sizes = ["token", "sentence"].map((name) => counted(layers[name]?.length ?? 0, name));
      const languageName = [...byId("language").options].find((each) => each.value === language)?.text;
      byId("current").textContent = `${content.name}: ${[...sizes, languageName].filter(Boolean).join(", ")}`;
      byId("result").hidden = false;
      byId("part").hidden = content.count < 2;
      Object.assign(byId("index"), { max: content.count, value: (request.index ?? 0) + 1 });
      byId("count").textContent = `of ${content.count}`;
      showNotes(current.notes);
      showDocument(content);
      search();
    };
  });
}

function annotateSource() {
  const text = byId("text").value;
  if (!source && !text.trim()) {
    byId("error").textContent = "Type a text or choose a file first.";
    return;
  }
  const options = Object.fromEntries(READING.map((id) => [id, byId(id).value || null]));
  annotate(source ? { files: source, ...options } : { text, language: options.language });
}

// A file is read once, so that it may change on disk afterwards.
function contentOf(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Choose a file, not a folder.`));
    reader.readAsDataURL(file);
  });
}

// A type system goes with the XMI file that came just before or after it.
function choose(picked) {
  const isTypes = ({ name }) => /typesystem\.xml$/i.test(name);
  attempt("annotate", "Reading…", "error", async () => {
    const files = await Promise.all(picked.map(contentOf));
    return () => {
      const kept = files.every(isTypes) ? source?.filter((file) => !isTypes(file)) : source?.every(isTypes) && source;
      source = [...(kept || []), ...files];
      byId("text").value = "";
      annotateSource();
    };
  });
}

function download(...files) {
  const { request, notes } = current;
  attempt("download", "Writing…", "error", async () => {
    const responses = await Promise.all(files.map(([to]) => post(request, { to, view: viewer.view.view })));
    const urls = await Promise.all(responses.map(async (each) => URL.createObjectURL(await each.blob())));
    return () => {
      urls.forEach((url, number) => element("a", { href: url, download: files[number][1] }).click());
      setTimeout(() => urls.forEach(URL.revokeObjectURL), 60000);
      if (current.request === request) showNotes([...notes, ...notesOf(responses[0])]);
    };
  });
}

function search() {
  const [query, searched] = [byId("query").value.trim(), viewer];
  attempt("search", "Searching…", "query-error", async () => {
    const asked = { to: "matches", view: viewer.view.view };
    const spans = query ? await (await post({ ...current.request, query }, asked)).json() : [];
    return () => {
      if (query || matches.length) matches = searched === viewer ? viewer.markMatches(spans) : [];
      byId("matches").textContent = query ? `${spans.length} ${spans.length === 1 ? "match" : "matches"}` : "";
      byId("next").hidden = !matches.length;
    };
  });
}

function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

onSubmit("form", annotateSource);
onSubmit("search", search);
onSubmit("download", () => {
  const { value, dataset: { suffix, companion } } = byId("to").selectedOptions[0];
  const stem = current.name.split("/").pop().replace(/\.(xmi|json|conllu|ann|vrt)$/i, "");
  download([value, stem + suffix], ...(companion ? [["text", stem + companion]] : []));
});
byId("types").addEventListener("click", () => download(["typesystem", "TypeSystem.xml"]));
byId("next").addEventListener("click", () => {
  viewer.reveal(matches[0]);
  matches.push(matches.shift());
});
byId("index").addEventListener("change", (event) => annotate({ ...current.request, index: event.target.value - 1 }));
for (const id of READING) byId(id).addEventListener("change", () => (source || byId("text").value) && annotateSource());
byId("text").addEventListener("input", () => (source = null));
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) annotateSource();
});
byId("file").addEventListener("change", (event) => {
  if (event.target.files.length) choose([...event.target.files]);
  event.target.value = ""; // or the same file could not be picked again
});
document.addEventListener("viewchange", search);
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  choose([...event.dataTransfer.files]);
});
