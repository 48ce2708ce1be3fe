// One running viewer: its own WebAssembly instance, its engine, and the bridge between them and the host.

import markdownGlue from "glue:markdown";
import glue from "glue:web";

import { compile } from "./assets.js";
import { EngineLink } from "./engine-link.js";
import { Picked, canFollowFolder, dropped, followFolder } from "./files.js";
import { createFrame, showSlot } from "./frame.js";
import { writeSavedPage } from "./saved-page.js";
import { chartImage, copy, save } from "./saving.js";
import { followMarks, storeMark, storedMarks } from "./stored-marks.js";

/** @typedef {import("glue:web").Viewer} Viewer */

export class Instance {
  /** @type {string | Picked | undefined} What the viewer has open. */
  source;
  #host;
  #link;
  #frame;
  /** @type {Promise<Viewer>} */
  #starting;
  /** @type {Viewer | undefined} */
  #viewer;
  #closing = new AbortController();

  /**
   * @param {import("./types.js").RollscopeView} host
   * @param {import("./assets.js").Assets} assets
   */
  constructor(host, assets) {
    this.#host = host;
    this.#link = new EngineLink(
      assets,
      (url, init) => (host.fetcher ?? fetch)(url, init),
      (cause) => this.set("died", cause),
    );
    this.#frame = createFrame(host);
    showSlot(this.#frame, "loading");
    this.#starting = this.#start(assets);
    this.#followPrinting();
    followMarks(() => this.set("marks", ""), this.#closing.signal);
  }

  /** Aborts just before the viewer is taken down. */
  get closing() {
    return this.#closing.signal;
  }

  #printMedia = matchMedia("print");

  #followPrinting() {
    const { signal } = this.#closing;
    const tell = (/** @type {boolean} */ isPrinting) => this.set("printing", isPrinting ? "" : undefined);
    addEventListener("beforeprint", () => tell(true), { signal });
    addEventListener("afterprint", () => tell(false), { signal });
    this.#printMedia.addEventListener("change", ({ matches }) => tell(matches), { signal });
  }

  /**
   * Calls the viewer once it runs. Calls keep their order.
   * @template T
   * @param {(viewer: Viewer) => T | Promise<T>} action
   * @returns {Promise<T>}
   */
  call(action) {
    const { signal } = this.#closing;
    return new Promise((resolve, reject) => {
      const abort = () => reject(new Error("The viewer was removed from the page."));
      signal.addEventListener("abort", abort);
      this.#starting
        .then((viewer) => action(viewer))
        .then(resolve, reject)
        .finally(() => signal.removeEventListener("abort", abort));
    });
  }

  /**
   * @param {string} name
   * @param {string | undefined} value
   */
  set(name, value) {
    this.call((viewer) => viewer.set(name, value)).catch(() => {});
    if (name === "state") void this.#holdState(value ?? "");
  }

  /** @type {{state: string} | undefined} A state that is on its way to the viewer. */
  #held;

  /** @param {string} state */
  async #holdState(state) {
    const held = (this.#held = { state });
    await this.call(() => {}).catch(() => {});
    if (this.#held === held) this.#held = undefined;
  }

  state() {
    return this.#held?.state ?? this.#viewer?.state();
  }

  close() {
    this.#closing.abort();
    this.#link.close();
    this.#viewer?.unmount();
    this.#frame.remove();
  }

  /** @param {import("./assets.js").Assets} assets */
  async #start(assets) {
    try {
      const bindings = glue();
      this.#link.start().then(
        ({ way }) => (this.#frame.dataset["engine"] = way),
        () => {},
      );
      await bindings({ module_or_path: await compile(assets, "wasm") });
      this.#closing.signal.throwIfAborted();
      this.#frame.replaceChildren();
      return (this.#viewer = new bindings.Viewer(this.#frame, this.#bridge(assets)));
    } catch (error) {
      const hint = error instanceof WebAssembly.CompileError ? " The page's policy must allow 'wasm-unsafe-eval'." : "";
      const message = `Rollscope could not start: ${error instanceof Error ? error.message : error}.${hint}`;
      if (!this.#closing.signal.aborted) this.#fail(message);
      throw new Error(message, { cause: error });
    }
  }

  /** @param {string} message */
  #fail(message) {
    showSlot(this.#frame, "error", message);
    this.#emit("rollscope-error", { message, status: null });
  }

  /**
   * @param {string} name
   * @param {object} detail
   */
  #emit(name, detail) {
    // Later, so that a listener which calls back never enters the viewer while it is running.
    queueMicrotask(() => this.#host.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true })));
  }

  /**
   * What `src/web/platform/bridge.rs` calls.
   * @param {import("./assets.js").Assets} assets
   */
  #bridge(assets) {
    return {
      ask: this.#link.ask.bind(this.#link),
      cancel: this.#link.cancel.bind(this.#link),
      emit: (/** @type {string} */ name, /** @type {string} */ detail) => this.#emit(name, JSON.parse(detail)),
      opened: (/** @type {string | Picked} */ source) => (this.source = source),
      crashed: () => this.#fail("The viewer hit an error of its own. Reload the page to go on."),
      link: (/** @type {string} */ state) => this.#host.linkTo?.(state) ?? "",
      picked: (/** @type {FileList} */ files) => Picked.of(files, true),
      hasFetcher: () => typeof this.#host.fetcher === "function",
      dropped,
      canFollowFolder,
      followFolder,
      save,
      copy: (/** @type {string} */ text) => copy(text, this.#frame),
      chartImage,
      storedMarks,
      storeMark,
      savedPage: writeSavedPage.bind(null, assets),
      async markdownNodes(/** @type {string} */ text) {
        const markdown = markdownGlue();
        await markdown({ module_or_path: await compile(assets, "markdown") });
        return markdown.markdown_nodes(text);
      },
    };
  }
}
