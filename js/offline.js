// The entry point of a saved page.

import { defineElement } from "./element.js";
import { heldAssets, heldRuns, unpacked } from "./saved-page.js";

defineElement(heldAssets);
const view = document.createElement("rollscope-view");
view.addEventListener("rollscope-load", ({ detail }) => (document.title = `${detail.name} · Rollscope`));
document.body.append(view);
void unpacked("state")
  .text()
  .then((state) => {
    view.state = state;
    // The viewer shows a failure itself.
    view.open(heldRuns()).catch(() => {});
  });
