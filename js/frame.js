// The box in an element's shadow root that the viewer draws into, and what it holds while no viewer does.

import styles from "../style/viewer.css";

/** @type {CSSStyleSheet | undefined} */
let sheet;

/** @param {HTMLElement} host */
export function createFrame(host) {
  const frame = Object.assign(document.createElement("div"), { className: "frame" });
  // A constructed sheet, since a strict policy blocks style elements.
  if (!sheet) (sheet = new CSSStyleSheet()).replaceSync(styles);
  if (host.shadowRoot) host.shadowRoot.adoptedStyleSheets = [sheet];
  host.shadowRoot?.replaceChildren(frame);
  return frame;
}

/**
 * Shows what the host put in a slot, or else the message.
 * @param {HTMLElement} frame
 * @param {"loading" | "empty" | "error"} name
 * @param {string} [message]
 */
export function showSlot(frame, name, message) {
  const slot = Object.assign(document.createElement("slot"), { name });
  if (message) {
    const role = name === "error" ? "alert" : "status";
    slot.append(Object.assign(document.createElement("p"), { className: "fatal", role, textContent: message }));
  }
  frame.replaceChildren(slot);
}
