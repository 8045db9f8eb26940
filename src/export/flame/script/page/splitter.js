// The edge between two panes, which a drag or the arrow keys move. A double click puts it back.

import { html } from "../graph/dom.js";

/** In pixels: how far a key moves the edge, and the least that a pane keeps. */
const KEY_STEP = 24;
const LEAST_SIZE = 48;

/**
 * @param {HTMLElement} pane It gets its size as the style's variable `--size`, and the class `sized`.
 * @param {"left" | "right" | "top" | "bottom"} edge The pane's edge that the splitter lies on.
 * @param {string} label For screen readers.
 */
export function splitter(pane, edge, label) {
  const isUpright = edge === "left" || edge === "right";
  const sign = edge === "right" || edge === "bottom" ? 1 : -1;
  const orientation = isUpright ? "vertical" : "horizontal";
  const attributes = { role: "separator", tabindex: 0, "aria-orientation": orientation, "aria-label": label };
  const element = html("div", { class: "splitter", ...attributes });
  const sizeOf = (/** @type {HTMLElement} */ part) => (isUpright ? part.offsetWidth : part.offsetHeight);
  const placeOf = (/** @type {PointerEvent} */ event) => (isUpright ? event.clientX : event.clientY);
  /** @param {number} size */
  const resize = (size) => {
    const most = sizeOf(pane.parentElement ?? pane) - 3 * LEAST_SIZE;
    pane.style.setProperty("--size", `${Math.max(LEAST_SIZE, Math.min(size, most))}px`);
    pane.classList.add("sized");
  };

  /** @type {number | undefined} During a drag, the pane's size if the pointer were at 0. */
  let base;
  element.addEventListener("pointerdown", (event) => {
    // The focus stays where it is.
    event.preventDefault();
    element.setPointerCapture(event.pointerId);
    base = sizeOf(pane) - sign * placeOf(event);
  });
  element.addEventListener("pointermove", (event) => base !== undefined && resize(base + sign * placeOf(event)));
  for (const ending of ["pointerup", "pointercancel"]) element.addEventListener(ending, () => (base = undefined));
  element.addEventListener("dblclick", () => pane.classList.remove("sized"));
  element.addEventListener("keydown", (event) => {
    const direction = isUpright
      ? { ArrowLeft: -1, ArrowRight: 1 }[event.key]
      : { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    resize(sizeOf(pane) + sign * direction * KEY_STEP);
  });
  return element;
}
