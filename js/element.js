// <rollscope-view>: attributes, properties and a lifetime around one instance of the viewer.

import { Instance } from "./instance.js";
import { Picked } from "./files.js";

const SETTINGS = ["view", "theme", "refresh", "panel", "stoppable", "against"];
const PROPERTIES = ["src", ...SETTINGS, "state", "fetcher", "examples", "linkTo"];

/** @param {import("./assets.js").Assets} assets */
export function defineElement(assets) {
  // A server that renders the host's page has no elements, and two copies of the module share the first's.
  if (typeof customElements === "undefined" || customElements.get("rollscope-view")) return;

  class RollscopeView extends HTMLElement {
    static observedAttributes = ["src", "state", ...SETTINGS];

    /** @type {Instance | undefined} */
    #instance;
    /** @type {string | Picked | undefined} What to open when the element is put back on a page. */
    #source;
    /** @type {string | Picked | undefined} The last that the host itself gave. */
    #hostSource;
    #state = "";
    /** @type {import("./types.js").Example[]} */
    #examples = [];
    /** @type {import("./types.js").RollscopeView["linkTo"]} */
    #linkTo;

    constructor() {
      super();
      this.attachShadow({ mode: "open" });
      // A property that was set before the element was defined hides the accessor of that name.
      for (const name of PROPERTIES.filter((name) => Object.hasOwn(this, name))) {
        const value = Reflect.get(this, name);
        Reflect.deleteProperty(this, name);
        Reflect.set(this, name, value);
      }
    }

    connectedCallback() {
      if (this.#instance) return;
      const source = this.#source ?? this.getAttribute("src");
      this.#started();
      // The viewer shows a failure, and fires `rollscope-error`.
      if (source) this.#open(source, !this.#source || source === this.#hostSource).catch(() => {});
    }

    disconnectedCallback() {
      // A move is a removal and an insertion in one task.
      setTimeout(() => {
        if (this.isConnected) return;
        this.#state = this.state;
        this.#source = this.#instance?.source ?? this.#source;
        this.#instance?.close();
        this.#instance = undefined;
      });
    }

    /** @type {(name: string, old: string | null, value: string | null) => void} */
    attributeChangedCallback(name, old, value) {
      if (old === value) return;
      if (name === "state") this.state = value ?? "";
      else if (name !== "src") this.#instance?.set(name, value ?? undefined);
      else if (this.#instance && value) this.#open(value).catch(() => {});
      else this.#source = undefined;
    }

    get state() {
      return this.#instance?.state() ?? this.#state;
    }

    set state(state) {
      this.#state = state ?? "";
      this.#instance?.set("state", this.#state);
    }

    get examples() {
      return this.#examples;
    }

    set examples(examples) {
      this.#examples = examples ?? [];
      this.#instance?.set("examples", JSON.stringify(this.#examples));
    }

    get linkTo() {
      return this.#linkTo;
    }

    set linkTo(linkTo) {
      this.#linkTo = linkTo;
      this.#instance?.set("linkable", linkTo ? "" : undefined);
    }

    /** @param {import("./types.js").RunSource} source */
    async open(source) {
      if (typeof source === "string" || source instanceof URL) return this.#open(String(source));
      if (source instanceof Blob) return this.#open(Picked.of([source]));
      if (typeof source !== "object" || source === null) throw new Error("open() takes a URL, a run, a Blob or files.");
      const items = source instanceof FileList || Array.isArray(source) ? [...source] : [source];
      if (items.every((item) => item instanceof Blob)) return this.#open(Picked.of(items));
      return this.#open(
        Picked.of([
          new File(
            items.map((item) => `${JSON.stringify(item)}\n`),
            "run.json",
          ),
        ]),
      );
    }

    async report() {
      return JSON.parse(await this.#started().call((viewer) => viewer.report()));
    }

    /** @param {string} text */
    async search(text) {
      return { count: await this.#started().call((viewer) => viewer.search(String(text ?? ""))) };
    }

    /** @param {string} kind */
    async export(kind) {
      return this.#started().call((viewer) => viewer.export(String(kind)));
    }

    /**
     * @param {string | Picked} source
     * @param {boolean} isFromHost False for what the user opened, which the host's `fetcher` does not serve.
     */
    #open(source, isFromHost = true) {
      this.#source = source;
      if (isFromHost) this.#hostSource = source;
      return this.#started().call((viewer) => viewer.open(source, isFromHost));
    }

    #started() {
      if (!this.#instance) {
        this.#instance = new Instance(/** @type {any} */ (this), assets);
        for (const name of SETTINGS) this.#instance.set(name, this.getAttribute(name) ?? undefined);
        this.state = this.#state;
        this.examples = this.#examples;
        this.linkTo = this.#linkTo;
      }
      return this.#instance;
    }
  }

  for (const name of ["src", ...SETTINGS]) {
    Object.defineProperty(RollscopeView.prototype, name, {
      /** @this {HTMLElement} */
      get() {
        return name === "stoppable" ? this.hasAttribute(name) : this.getAttribute(name);
      },
      /** @this {HTMLElement} */
      set(value) {
        if (value === null || value === undefined || value === false) this.removeAttribute(name);
        else this.setAttribute(name, value === true ? "" : String(value));
      },
    });
  }
  customElements.define("rollscope-view", RollscopeView);
}
