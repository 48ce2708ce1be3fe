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

/**
 * Where a run is: at an address, or in local files, which an address can only name. `opening` tells one opening of
 * those from the next.
 * @typedef {{url: string} | {localName: string, opening: number}} Place
 */

const parameter = (/** @type {string} */ name) => new URLSearchParams(location.search).get(name);
let view = createView();
/** @type {Place | undefined} Of the run that is on screen, or that has been asked for. */
let shown;
let isAskingForFiles = false;

/** @returns {Place} */
function placeInAddress() {
  const localName = parameter("local");
  if (localName !== null && parameter("run") === null) return { localName, opening: history.state?.opening ?? 0 };
  return { url: parameter("run") ?? EXAMPLES[0]?.url ?? "" };
}

/** @type {(a: Place | undefined, b: Place) => boolean} */
const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @param {string} state */
function addressOf(state) {
  const url = new URL(location.href);
  if (shown && !isSame(shown, placeInAddress())) {
    for (const name of ["run", "local", "against"]) url.searchParams.delete(name);
    if ("url" in shown) url.searchParams.set("run", shown.url);
    else url.searchParams.set("local", shown.localName);
  }
  url.hash = state;
  return url.href;
}

/** @type {(change: "pushState" | "replaceState", state: string) => void} */
const record = (change, state) => history[change](shown, "", addressOf(state));

/** @param {string | undefined} name */
function setTitle(name) {
  document.title = name ? `${name} · Rollscope` : "Rollscope";
}

function followAddress() {
  const place = placeInAddress();
  if (!isSame(shown, place)) {
    // A fresh viewer, so that the last run never stands under another's address.
    if (shown) view.replaceWith((view = createView()));
    shown = place;
    setTitle(undefined);
    isAskingForFiles = !("url" in place);
    if ("url" in place) view.open(place.url).catch(() => {});
    else view.append(requestForFiles(place.localName));
  }
  view.state = location.hash.slice(1);
  view.against = parameter("against");
}

/** @param {string} name */
function requestForFiles(name) {
  const request = Object.assign(document.createElement("div"), { slot: "empty-message" });
  const advice =
    "It was opened from files on a computer, which an address cannot hold. Choose them to go on from here.";
  request.append(
    Object.assign(document.createElement("h2"), { textContent: `Open “${name}” again` }),
    Object.assign(document.createElement("p"), { textContent: advice }),
  );
  return request;
}

/** @param {import("./types.js").RollscopeEvents["rollscope-load"]} event */
function onLoad({ detail: { name, src, update, switched } }) {
  setTitle(new URLSearchParams(view.state).get("name") ?? name);
  if (update || switched) return;
  const wasAskedFor = isAskingForFiles && shown && "localName" in shown && src === null && shown.localName === name;
  // The view in the address was of other files.
  if (isAskingForFiles && !wasAskedFor) view.state = "";
  isAskingForFiles = false;
  const place = src === null ? { localName: name, opening: Date.now() } : { url: src };
  if (wasAskedFor || isSame(shown, place)) return record("replaceState", view.state);
  shown = place;
  view.against = null;
  record("pushState", view.state);
}

function createView() {
  const view = document.createElement("rollscope-view");
  view.addEventListener("rollscope-load", onLoad);
  view.addEventListener("rollscope-state", ({ detail }) => {
    record(detail.replace ? "replaceState" : "pushState", detail.state);
    const name = new URLSearchParams(detail.state).get("name");
    if (name) setTitle(name);
  });
  view.addEventListener("rollscope-compare", ({ detail }) => {
    const url = new URL(location.href);
    if (detail.src === null) url.searchParams.delete("against");
    else url.searchParams.set("against", detail.src);
    history.replaceState(history.state, "", url);
  });
  if (parameter("examples") !== "none") view.examples = EXAMPLES;
  view.linkTo = addressOf;
  view.setAttribute("refresh", parameter("refresh") ?? REFRESH_SECONDS);
  for (const name of ["theme", "panel", "view"]) {
    const value = parameter(name);
    if (value) view.setAttribute(name, value);
  }
  return view;
}

addEventListener("popstate", followAddress);
document.body.append(view);
followAddress();
