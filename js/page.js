// The full-page viewer: the only code that touches the address bar.

const EXAMPLES = [
  { name: "healthy", url: "runs/healthy.jsonl.gz" },
  { name: "hacked", url: "runs/hacked.jsonl.gz" },
  { name: "high-lr", url: "runs/high-lr.jsonl.gz" },
  { name: "sweep", url: "runs/sweep.json" },
  { name: "four-questions", url: "runs/four-questions.json" },
  { name: "baseline", url: "runs/baseline.jsonl.gz", forComparing: true },
];
const REFRESH_SECONDS = "15";

const view = document.createElement("rollscope-view");
const runInAddress = () => new URLSearchParams(location.search).get("run") ?? EXAMPLES[0]?.url ?? "";
/** @type {string | null} The address of the run on screen; null for local files. */
let shownRun = "";

/**
 * @param {string | null} run
 * @param {string} state
 */
function addressOf(run, state) {
  const url = new URL(location.href);
  if (run !== runInAddress()) url.searchParams.delete("against");
  if (run === null) url.searchParams.delete("run");
  else if (run !== runInAddress()) url.searchParams.set("run", run);
  url.hash = state;
  return url.href;
}

function followAddress() {
  // Back and Forward among the views of local files stay with those files.
  const isLocal = shownRun === null && history.state?.isLocal;
  if (!isLocal && shownRun !== runInAddress()) {
    shownRun = runInAddress();
    view.open(shownRun).catch(() => {});
  }
  view.state = location.hash.slice(1);
  view.against = new URLSearchParams(location.search).get("against");
}

view.addEventListener("rollscope-load", ({ detail }) => {
  document.title = `${detail.name} · Rollscope`;
  if (detail.src === shownRun) {
    // Other local files start from a fresh view.
    if (shownRun === null) history.replaceState(history.state, "", addressOf(null, view.state));
    return;
  }
  shownRun = detail.src;
  view.against = null;
  history.pushState({ isLocal: shownRun === null }, "", addressOf(shownRun, view.state));
});
view.addEventListener("rollscope-state", ({ detail }) => {
  const change = detail.replace ? "replaceState" : "pushState";
  history[change]({ isLocal: shownRun === null }, "", addressOf(shownRun, detail.state));
});
view.addEventListener("rollscope-compare", ({ detail }) => {
  const url = new URL(location.href);
  if (detail.src === null) url.searchParams.delete("against");
  else url.searchParams.set("against", detail.src);
  history.replaceState(history.state, "", url);
});
addEventListener("popstate", followAddress);

if (new URLSearchParams(location.search).get("examples") !== "none") view.examples = EXAMPLES;
view.linkTo = (state) => addressOf(shownRun, state);
view.setAttribute("refresh", new URLSearchParams(location.search).get("refresh") ?? REFRESH_SECONDS);
for (const name of ["theme", "panel", "view"]) {
  const value = new URLSearchParams(location.search).get(name);
  if (value) view.setAttribute(name, value);
}
document.body.append(view);
followAddress();
