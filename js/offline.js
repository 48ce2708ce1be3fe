// The entry point of a saved page.

import { defineElement } from "./element.js";
import { held, heldAssets, unpacked } from "./saved-page.js";

defineElement(heldAssets);
const view = document.createElement("rollscope-view");
view.addEventListener("rollscope-load", ({ detail }) => (document.title = `${detail.name} · Rollscope`));
document.body.append(view);
void unpacked("state")
  .text()
  .then((state) => {
    view.state = state;
    // The viewer shows a failure itself.
    view.open(new File([held("run")], "run.json.gz")).catch(() => {});
  });
