// The worker's entry point.

import { serveEngine } from "./engine-server.js";

const receive = serveEngine((message) => postMessage(message));
addEventListener("message", (event) => void receive(event.data));
addEventListener("messageerror", () => postMessage({ type: "died", cause: "a message could not be read" }));
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof WebAssembly.RuntimeError) postMessage({ type: "died", cause: String(event.reason) });
});
