// The entry point of the notebook's widget, as anywidget loads it.

import { defineElement } from "./element.js";
import { pageAssets } from "./kernel-assets.js";
import { KernelChannel } from "./kernel-channel.js";

/** Stands for the kernel's server, whose address the page never learns. No host can have this name. */
const KERNEL = "https://kernel.invalid/";
const REFRESH_SECONDS = 5;
const WAITING = "Waiting for the kernel. It may be running a cell, or still reading the run.";

/** @param {{model: import("./kernel-channel.js").Model, el: HTMLElement}} widget */
function render({ model, el }) {
  const note = Object.assign(document.createElement("div"), { role: "status" });
  note.style.cssText = "padding: 2px 8px; font-size: 12px; line-height: 20px; min-height: 20px; opacity: 0.7";
  const channel = new KernelChannel(model, (isSlow) => (note.textContent = isSlow ? WAITING : ""));
  const assets = pageAssets();
  assets.add(channel);
  defineElement(assets);

  const view = document.createElement("rollscope-view");
  view.fetcher = (url, init) => channel.get(url.slice(KERNEL.length), init.signal);
  view.refresh = REFRESH_SECONDS;
  view.state = model.get("_first_state");
  view.src = `${KERNEL}runs.json`;
  view.style.cssText = "border: 1px solid #8884; border-radius: 6px; overflow: hidden; box-sizing: border-box";

  const resize = () => (view.style.height = `${model.get("height_px")}px`);
  resize();
  model.on("change:height_px", resize);
  reportSelection(view, model);
  keepInput(view);
  const themeObserver = followTheme(view);
  el.append(view, note);

  return () => {
    view.remove();
    themeObserver.disconnect();
    model.off("change:height_px", resize);
    assets.remove(channel);
    channel.close();
  };
}

/**
 * @param {import("./types.js").RollscopeView} view
 * @param {import("./kernel-channel.js").Model} model
 */
function reportSelection(view, model) {
  /** @type {string | null} */
  let run = null;
  view.addEventListener("rollscope-load", ({ detail }) => (run = detail.name));
  view.addEventListener("rollscope-select", ({ detail: { split, promptId, step, attempt } }) => {
    model.set("selection", { run, split, prompt_id: promptId, step, attempt });
    model.save_changes();
  });
}

/**
 * In a notebook `1` turns the cell into a heading, and `d d` deletes it.
 * @param {HTMLElement} view
 */
function keepInput(view) {
  view.toggleAttribute("data-lm-suppress-shortcuts");
  view.toggleAttribute("data-jp-suppress-context-menu");
  view.addEventListener("keydown", (event) => event.stopPropagation());
}

/**
 * JupyterLab and VS Code name their theme on the body. Elsewhere the viewer follows the system's.
 * @param {import("./types.js").RollscopeView} view
 */
function followTheme(view) {
  const apply = () => {
    const { jpThemeLight, vscodeThemeKind } = document.body.dataset;
    if (jpThemeLight) view.theme = jpThemeLight === "true" ? "light" : "dark";
    else if (vscodeThemeKind) view.theme = vscodeThemeKind.includes("light") ? "light" : "dark";
  };
  apply();
  const observer = new MutationObserver(apply);
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-light", "data-vscode-theme-kind"] });
  return observer;
}

export default { render };
