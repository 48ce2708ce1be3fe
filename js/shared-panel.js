// An element with `shares`: another view of the run that a second element holds.

import { createFrame, showSlot } from "./frame.js";

/** @typedef {import("./instance.js").Instance} Instance */

/** The attributes that each element has for itself. */
export const PRESENTATION = ["theme", "panel", "inspector"];

export class SharedPanel {
  #host;
  #frame;
  /** @type {Instance | undefined} */
  #instance;
  /** @type {import("glue:web").SharedPanel | undefined} */
  #panel;
  /** Ends what was set up for `#instance`. */
  #detaching = new AbortController();

  /** @param {HTMLElement} host */
  constructor(host) {
    this.#host = host;
    this.#frame = createFrame(host);
  }

  /** @param {Instance | undefined} instance Undefined while there is no element to share with. */
  attach(instance) {
    if (instance && instance === this.#instance) return;
    this.#detach();
    if (!instance) {
      return showSlot(this.#frame, "empty", `No viewer here has the id “${this.#host.getAttribute("shares")}”.`);
    }
    this.#instance = instance;
    const { signal } = this.#detaching;
    instance.closing.addEventListener("abort", () => this.#detach(), { signal });
    showSlot(this.#frame, "loading");
    instance
      .call((viewer) => {
        if (signal.aborted) return;
        this.#frame.replaceChildren();
        this.#panel = viewer.share(this.#frame);
        for (const name of PRESENTATION) this.update(name);
      })
      .catch((/** @type {Error} */ error) => signal.aborted || showSlot(this.#frame, "error", error.message));
  }

  /** @param {string} name An attribute that has changed. */
  update(name) {
    this.#panel?.set(name, this.#host.getAttribute(name) ?? "");
  }

  close() {
    this.#detach();
    this.#frame.remove();
  }

  #detach() {
    this.#detaching.abort();
    this.#detaching = new AbortController();
    this.#panel?.unmount();
    this.#panel = undefined;
    this.#instance = undefined;
  }
}
