// Importing the module defines <rollscope-view>. It exports these types and nothing else.

import type { Report, Split, StepStats } from "./rollscope-report.js";

export type * from "./rollscope-report.js";

export type Tab = "runs" | "validation" | "training" | "rollouts" | "compare" | "dataset" | "logs";
export type Theme = "light" | "dark" | "auto";
export type Panel = "grid" | "verdict" | "deepdive" | "inspector" | "runs";

/** A URL, a run document, a list of rollout rows, a file, or several files. */
export type RunSource = string | URL | Blob | FileList | readonly Blob[] | object;

export interface Example {
  name: string;
  url: string;
  /** Offered on the Compare tab alone. */
  forComparing?: boolean;
}

export type CurvePoint = Pick<StepStats, "step" | "mean_reward" | "max_reward" | "solve_rate">;

export interface RollscopeEvents {
  /** A run is on screen. `update` is true when it is the same run, read again. `src` is null for files. */
  "rollscope-load": CustomEvent<{
    name: string;
    status: string | null;
    rollouts: number | null;
    src: string | null;
    update: boolean;
    /** It is another of the runs that were opened together. */
    switched: boolean;
  }>;
  /** `status` is that of the HTTP request that was refused, if one was. */
  "rollscope-error": CustomEvent<{ message: string; status: number | null }>;
  /** The user opened a prompt, a cell or a rollout. `attempt` counts from 1. */
  "rollscope-select": CustomEvent<{ split: Split; promptId: string; step: number | null; attempt: number | null }>;
  /** The user changed a mark or a note. For the run's own note, the four that name a rollout are null. */
  "rollscope-mark": CustomEvent<{
    run: string;
    split: Split | null;
    promptId: string | null;
    step: number | null;
    attempt: number | null;
    mark: "right" | "wrong" | null;
    note: string;
    /** False when the browser's storage refused it. */
    saved: boolean;
  }>;
  /** The user changed the view. With `replace`, it deserves no entry of its own in the history. */
  "rollscope-state": CustomEvent<{ state: string; replace: boolean }>;
  /** A run was opened to compare with, or chosen among those that were. */
  "rollscope-compare": CustomEvent<{ name: string; src: string | null }>;
  /** The user confirmed the Stop button. Stopping the run is the host's job. */
  "rollscope-stop-request": CustomEvent<{ id: string | null; name: string; step: number | null }>;
}

export interface RollscopeView extends HTMLElement {
  src: string | null;
  view: Tab | null;
  theme: Theme | null;
  /** Seconds between polls of any run whose status is not final. */
  refresh: string | number | null;
  panel: Panel | null;
  /** With "off", what is selected is left for another element to show. */
  inspector: "on" | "off" | null;
  /** The id of another `<rollscope-view>`, whose run, view and selection this one shows. Events fire on that one. */
  shares: string | null;
  /** The URL of a run to compare with. */
  against: string | null;
  /** Gives a live run a Stop button. */
  stoppable: boolean;
  /** The view, as text that is safe in a URL. */
  state: string;
  /** Used in place of `fetch`, for the origins of URLs that the host gave. */
  fetcher?: (url: string, init: RequestInit) => Promise<Response>;
  /** Turns a state into an address, and so gives the viewer a "Copy link" button. */
  linkTo?: ((state: string) => string) | undefined;
  examples: Example[];

  /** Resolves when the run is read, analysed and painted; rejects with a message for the user. */
  open(source: RunSource): Promise<void>;
  report(): Promise<Report>;
  /** Lists the rollouts whose prompt or reply holds `text`, in any letter case. */
  search(text: string): Promise<{ count: number }>;
  export(kind: "json" | "html" | "csv"): Promise<Blob>;
}

/** The element's attributes, for a framework's own table of tags. */
export type RollscopeAttributes = Partial<
  Pick<
    RollscopeView,
    "src" | "view" | "theme" | "refresh" | "panel" | "inspector" | "shares" | "against" | "stoppable" | "state"
  >
>;

declare global {
  interface HTMLElementTagNameMap {
    "rollscope-view": RollscopeView;
  }
  interface HTMLElementEventMap extends RollscopeEvents {}
}
