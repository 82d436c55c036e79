// The form of the server's page. Addresses are relative, so that a token in the path carries over.
const byId = (id) => document.getElementById(id);
const downloads = document.querySelectorAll("[data-to]");
let current = null;

function report(message, isError = false) {
  byId("status").textContent = message;
  byId("status").className = isError ? "error" : "note";
}

async function request(input, query) {
  const response = await fetch(`annotate?${query}`, {
    method: "POST",
    body: input.body,
    headers: { "Content-Type": input.type },
  });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

async function annotate(input) {
  current = input;
  report("Annotating…");
  downloads.forEach((button) => (button.disabled = true));
  try {
    const data = await (await request(input, "to=jsonl&confidence=true")).json();
    if (current !== input) return;
    showDocument(data);
    downloads.forEach((button) => (button.disabled = false));
    report(`Tokens: ${data.layers.token?.length ?? 0}. Sentences: ${data.layers.sentence?.length ?? 0}.`);
  } catch (error) {
    byId("view").replaceChildren();
    report(error.message, true);
  }
}

function annotateFile(file) {
  if (file) annotate({ body: file, type: "application/octet-stream", name: file.name.replace(/\.xmi$/i, "") });
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  annotate({ body: byId("text").value, type: "text/plain; charset=utf-8", name: "document" });
});
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
});
byId("file").addEventListener("change", (event) => annotateFile(event.target.files[0]));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  annotateFile(event.dataTransfer.files[0]);
});
downloads.forEach((button) => button.addEventListener("click", async () => {
  const to = button.dataset.to;
  try {
    const url = URL.createObjectURL(await (await request(current, `to=${to}`)).blob());
    element("a", { href: url, download: to === "typesystem" ? "TypeSystem.xml" : `${current.name}.${to}` }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60000);
  } catch (error) {
    report(error.message, true);
  }
}));
