// The messages between the page and the engine.

export type Method = "request" | "next" | "close" | "parquet";

/** Calls one of the page's methods from the engine. */
export type CallPage = (method: Method, ...args: unknown[]) => Promise<any>;

/** `fetch` reports a network failure as a TypeError. */
export interface CallError {
  message: string;
  isTypeError: boolean;
}

export type ToEngine =
  | { type: "start"; module: WebAssembly.Module }
  | { type: "files"; id: number; files: Blob[] }
  | { type: "ask"; id: number; request: Uint8Array; files: Blob[] }
  | { type: "cancel"; id: number }
  | { type: "return"; id: number; value?: unknown; error?: CallError };

export type ToPage =
  | { type: "ready" }
  | { type: "update"; id: number; bytes: Uint8Array }
  | { type: "answer"; id: number; bytes: Uint8Array; blob?: Blob }
  | { type: "call"; id: number; method: Method; args: unknown[] }
  | { type: "died"; cause: string };
