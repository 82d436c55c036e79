// Searching the shown document, and stepping through the matches.
let shown = null; // `{ request, name, notes }` of the document in the viewer
let results = { query: "", matches: [], at: -1 }; // each match is a list of cells

function showMatchCount() {
  const { query, matches, at } = results;
  const total = `${matches.length.toLocaleString("en")} ${matches.length === 1 ? "match" : "matches"}`;
  byId("matches").textContent = at < 0 ? total : `${(at + 1).toLocaleString("en")} of ${total}`;
  byId("stepper").hidden = !query;
  byId("previous").disabled = byId("next").disabled = !matches.length;
}

// Goes to the next match for a `step` of 1, and to the previous for -1, round and round.
function stepThroughMatches(step) {
  const { matches, at } = results;
  if (!matches.length) return;
  results.at = (Math.max(at, step < 0 ? 0 : -1) + step + matches.length) % matches.length;
  showMatchCount();
  viewer.showMatch(matches[results.at]);
}

// Marks the matches of the search box's query, and goes to the first if `jumps`.
function search(jumps = false) {
  const [query, searched] = [byId("query").value.trim(), viewer];
  const showMatches = (matchedQuery, spans) => {
    const needsMarking = spans.length || results.matches.length;
    results = { query: matchedQuery, matches: needsMarking ? viewer.markMatches(spans) : [], at: -1 };
    showMatchCount();
  };
  byId("query-error").textContent = "";
  attempt("search", "Searching…", async () => {
    const asked = { to: "matches", view: viewer.view.view };
    const spans = query ? await (await post({ ...shown.request, query }, asked)).json() : [];
    return () => {
      if (searched !== viewer) return;
      showMatches(query, spans);
      if (jumps) stepThroughMatches(1);
    };
  }, (error) => {
    byId("query-error").textContent = error.message;
    showMatches("", []);
  });
}

// Searches a document or view that was just drawn, which has none of the earlier matches.
function searchAgain() {
  results = { query: "", matches: [], at: -1 };
  showMatchCount();
  search();
}

onSubmit("search", () => search(true));
byId("query").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !results.matches.length || event.target.value.trim() !== results.query) return;
  event.preventDefault();
  stepThroughMatches(event.shiftKey ? -1 : 1);
});
byId("query").addEventListener("input", (event) => event.target.value || search());
byId("next").addEventListener("click", () => stepThroughMatches(1));
byId("previous").addEventListener("click", () => stepThroughMatches(-1));
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  const step = { n: 1, p: -1 }[event.key];
  if (step && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) stepThroughMatches(step);
});
document.addEventListener("viewchange", searchAgain);
