// Asking the server, and showing progress and errors. Addresses are relative, so that a token in
// the path carries over.
const byId = (id) => document.getElementById(id);
const latest = {}; // for each kind of request, so that an answer that comes late is dropped
let running = 0;

// The response to a request. An error has the `count` of the documents sent, if that is known.
async function post(request, query) {
  let response;
  try {
    response = await fetch(`annotate?${new URLSearchParams(query)}`, {
      method: "POST", body: JSON.stringify({ ...request, from_page: true }), headers: { "Content-Type": "application/json" },
    });
  } catch {
    throw new Error("The server does not answer. Start it again, then try once more.");
  }
  if (response.ok) return response;
  const { detail, advice, count } = await response.json().catch(() => ({}));
  const message = advice ?? detail ?? `The server failed (${response.status}). Try once more.`;
  throw Object.assign(new Error(message), { count: Number(count ?? 0) });
}

function notesOf(response) {
  return JSON.parse(response.headers.get("Casline-Notes") ?? "[]");
}

// Unfolds the options for reading a file if a message names one of them.
function unfoldOptionsNamedIn(message) {
  const labels = [...byId("reading").querySelectorAll("label")].map((label) => label.firstChild.textContent.trim());
  if (labels.some((label) => message.includes(`“${label}”`))) byId("reading").open = true;
}

// Shows a message in the bar that stays on the screen, or clears that with "".
function showError(message) {
  byId("error").textContent = message;
  byId("dismiss").hidden = !message;
  unfoldOptionsNamedIn(message);
}

// `work` fetches, and returns what to do with the answer. A failure leaves the last result alone.
async function attempt(kind, doing, work, onError = (error) => showError(error.message)) {
  const ticket = (latest[kind] = {});
  const showProgress = (change) => {
    running += change;
    byId("progress").hidden = !running;
    byId("status").textContent = running ? doing : "";
  };
  showProgress(1);
  try {
    const finish = await work();
    if (latest[kind] === ticket) finish();
  } catch (error) {
    if (latest[kind] === ticket) onError(error);
  } finally {
    showProgress(-1);
  }
}

function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

byId("dismiss").addEventListener("click", () => showError(""));
