// The module that a host loads. Bundlers follow these URLs and copy the files along.

import { assetsAt } from "./assets.js";
import { defineElement } from "./element.js";

defineElement(
  assetsAt({
    wasm: new URL("./rollscope.wasm", import.meta.url),
    rest: new URL("./rollscope-rest.wasm", import.meta.url),
    extras: new URL("./rollscope-extras.wasm", import.meta.url),
    worker: new URL("./rollscope-worker.js", import.meta.url),
    offline: new URL("./rollscope-offline.js", import.meta.url),
  }),
);
