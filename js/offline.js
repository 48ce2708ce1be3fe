// The entry point of a saved page.

import { defineElement, instances } from "./element.js";
import { Picked } from "./files.js";
import { heldAssets, heldRuns, holds, unpacked } from "./saved-page.js";

defineElement(heldAssets);
const view = document.createElement("rollscope-view");
view.addEventListener("rollscope-load", ({ detail }) => (document.title = `${detail.name} · Rollscope`));
document.body.append(view);
// The viewer shows a failure itself.
restore().catch(() => {});

async function restore() {
  const state = await unpacked("state").text();
  const instance = instances.get(view);
  view.state = state;
  await view.open(heldRuns());
  if (holds("compared")) {
    const files = new Picked([["compared.json", await unpacked("compared").blob()]], false);
    await instance?.call((viewer) => viewer.restoreRival(files));
  }
  if (holds("dataset")) {
    /** @type {{path: string, split: string}[]} */
    const listed = await unpacked("dataset").json();
    const blobs = await Promise.all(listed.map((_, at) => unpacked(`dataset-${at}`).blob()));
    // Not sorted by path, since rows are numbered through the files in the order in which those were added.
    const files = Object.assign(new Picked([], false), { paths: listed.map(({ path }) => path), files: blobs });
    const validation = listed.filter(({ split }) => split === "eval").map(({ path }) => path);
    await instance?.call((viewer) => viewer.restoreDataset(files, validation));
    view.state = state;
  }
}
