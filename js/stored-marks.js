// A reader's marks in the browser's storage. Each is an item of its own, so that two tabs never write over each other.

const PREFIX = "rollscope-mark:";

/** @type {Map<string, string>} What the storage has refused so far. It outlasts any one viewer. */
const unsaved = new Map();

/** @param {BeforeUnloadEvent} event */
const askBeforeLeaving = (event) => event.preventDefault();

/** @returns {string[]} Of every run. */
export function storedMarks() {
  const all = new Map();
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) all.set(key, localStorage.getItem(key));
  } catch {
    // Storage that is blocked holds nothing, and the first write says so.
  }
  return [...new Map([...all, ...unsaved]).values()];
}

/**
 * Also tries again whatever was refused before, and throws if any is still not saved.
 * @param {string} key
 * @param {string} text
 */
export function storeMark(key, text) {
  unsaved.set(PREFIX + key, text);
  addEventListener("beforeunload", askBeforeLeaving);
  for (const [name, value] of unsaved) {
    localStorage.setItem(name, value);
    unsaved.delete(name);
  }
  removeEventListener("beforeunload", askBeforeLeaving);
}

/**
 * @param {() => void} listener Called when another tab has changed a mark.
 * @param {AbortSignal} signal
 */
export function followMarks(listener, signal) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener(), { signal });
}
