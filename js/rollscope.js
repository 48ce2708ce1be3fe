// The module that a host loads. Bundlers follow these URLs and copy the files along.

import { assetsAt } from "./assets.js";
import { defineElement } from "./element.js";

defineElement(
  assetsAt({
    wasm: new URL("./rollscope.wasm", import.meta.url),
    parquet: new URL("./rollscope-parquet.wasm", import.meta.url),
    markdown: new URL("./rollscope-markdown.wasm", import.meta.url),
    worker: new URL("./rollscope-worker.js", import.meta.url),
    offline: new URL("./rollscope-offline.js", import.meta.url),
  }),
);
