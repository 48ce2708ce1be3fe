// Adds the code that the first grid does not need to a running instance: see `src/later.rs`.

/**
 * @param {WebAssembly.Exports} primary The running instance's.
 * @param {() => Promise<WebAssembly.Module>} compileRest
 * @returns {() => Promise<unknown>} It loads once, or again after a failure.
 */
export function restLoader(primary, compileRest) {
  /** @type {Promise<unknown> | undefined} */
  let loading;
  return () =>
    (loading ??= compileRest()
      .then((module) => WebAssembly.instantiate(module, { primary }))
      .catch((/** @type {unknown} */ error) => {
        loading = undefined;
        // The two files share one table and one memory, so they must come from one build.
        throw error instanceof WebAssembly.LinkError
          ? new Error("the viewer has been updated. Reload the page")
          : error;
      }));
}
