// <rollscope-view>: attributes, properties and a lifetime around one instance of the viewer.

import { Instance } from "./instance.js";
import { Picked } from "./files.js";
import { PRESENTATION, SharedPanel } from "./shared-panel.js";

const SETTINGS = ["view", "refresh", "stoppable", "against", ...PRESENTATION];
const REFLECTED = ["src", "shares", ...SETTINGS];
const PROPERTIES = [...REFLECTED, "state", "fetcher", "examples", "linkTo"];

/** @type {WeakMap<Element, Instance>} Of each element that holds a run of its own. */
export const instances = new WeakMap();

/** @param {import("./assets.js").Assets} assets */
export function defineElement(assets) {
  // A server that renders the host's page has no elements, and two copies of the module share the first's.
  if (typeof customElements === "undefined" || customElements.get("rollscope-view")) return;

  class RollscopeView extends HTMLElement {
    static observedAttributes = ["id", "state", ...REFLECTED];
    /** @type {Set<RollscopeView>} Those on the page that have `shares`. */
    static #sharing = new Set();

    /** Elements come and go in any order. */
    static #attachSharing() {
      for (const element of RollscopeView.#sharing) {
        const holder = element.#holder();
        element.#panel?.attach(holder === element ? undefined : holder.#instance);
      }
    }

    /** @type {SharedPanel | undefined} */
    #panel;
    /** @type {string | Picked | undefined} What to open when the element is put back on a page. */
    #source;
    /** @type {string | Picked | undefined} The last that the host itself gave. */
    #hostSource;
    #state = "";
    /** The host set the state in this very task, so it is meant for any run that it opens next. */
    #isStateNew = false;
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

    get #instance() {
      return instances.get(this);
    }

    /**
     * The element whose run this one shows: the one that `shares` leads to, or else itself.
     * @returns {RollscopeView}
     */
    #holder() {
      const root = this.getRootNode();
      if (!(root instanceof Document || root instanceof ShadowRoot)) return this;
      const passed = new Set();
      /** @type {Element | null} */
      let element = this;
      while (element instanceof RollscopeView && !passed.has(element)) {
        /** @type {string | null} */
        const id = element.getAttribute("shares");
        if (!id) return element;
        passed.add(element);
        element = root.getElementById(id);
      }
      return this;
    }

    connectedCallback() {
      if (this.getAttribute("shares")) {
        this.#panel ??= new SharedPanel(this);
        RollscopeView.#sharing.add(this);
      } else if (!this.#instance) {
        const source = this.#source ?? this.getAttribute("src");
        this.#started();
        // The viewer shows a failure, and fires `rollscope-error`.
        if (source) this.#open(source, !this.#source || source === this.#hostSource).catch(() => {});
      }
      RollscopeView.#attachSharing();
    }

    disconnectedCallback() {
      // A move is a removal and an insertion in one task.
      setTimeout(() => this.isConnected || this.#stop());
    }

    #stop() {
      this.#state = this.#instance?.state() ?? this.#state;
      this.#source = this.#instance?.source ?? this.#source;
      this.#instance?.close();
      instances.delete(this);
      this.#panel?.close();
      this.#panel = undefined;
      RollscopeView.#sharing.delete(this);
      RollscopeView.#attachSharing();
    }

    /** @type {(name: string, old: string | null, value: string | null) => void} */
    attributeChangedCallback(name, old, value) {
      if (old === value) return;
      if (name === "id") {
        RollscopeView.#attachSharing();
      } else if (name === "shares") {
        if (!this.#instance && !this.#panel) return;
        this.#stop();
        if (this.isConnected) this.connectedCallback();
      } else if (name === "state") {
        this.state = value ?? "";
      } else if (name !== "src") {
        this.#instance?.set(name, value ?? undefined);
        this.#panel?.update(name);
      } else if (this.#instance && value) {
        this.#instance.source = undefined;
        this.#instance.set("src", value);
        this.#open(value).catch(() => {});
      } else {
        this.#source = undefined;
      }
    }

    get state() {
      const holder = this.#holder();
      return holder.#instance?.state() ?? holder.#state;
    }

    set state(state) {
      const holder = this.#holder();
      holder.#isStateNew = true;
      setTimeout(() => (holder.#isStateNew = false));
      holder.#state = state ?? "";
      holder.#instance?.set("state", holder.#state);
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
      const holder = this.#holder();
      holder.#source = source;
      if (isFromHost) holder.#hostSource = source;
      const opened = holder.#started().call((viewer) => viewer.open(source, isFromHost));
      if (holder.#isStateNew) holder.#instance?.set("state", holder.#state);
      return opened;
    }

    /** @returns {Instance} */
    #started() {
      const holder = this.#holder();
      if (holder !== this) return holder.#started();
      const shared = this.getAttribute("shares");
      if (shared) throw new Error(`No viewer here has the id “${shared}”.`);
      let instance = this.#instance;
      if (!instance) {
        instances.set(this, (instance = new Instance(/** @type {any} */ (this), assets)));
        for (const name of SETTINGS) instance.set(name, this.getAttribute(name) ?? undefined);
        instance.set("state", this.#state);
        this.examples = this.#examples;
        this.linkTo = this.#linkTo;
      }
      return instance;
    }
  }

  for (const name of REFLECTED) {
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
