// The ticks of a time axis, and the veil over the time that is not selected.

/** @import { Range } from "../model/slices.js" */
import { html } from "../graph/dom.js";
import { roundStep, timeText } from "./range.js";

/** In pixels: the least distance between two ticks, and the room that a tick's label needs. */
const TICK_SPACING = 76;
const LABEL_WIDTH = 44;

/**
 * Where a time lies in a range, as a percentage for a style.
 * @param {number} time
 * @param {Range} range
 */
function placeIn(time, { from, to }) {
  return 100 * Math.max(0, Math.min(1, (time - from) / (to - from)));
}

/**
 * @param {HTMLElement} element Gets the ticks as its children.
 * @param {Range} range
 * @param {number} pixels The element's width.
 */
export function drawTicks(element, range, pixels) {
  const perPixel = (range.to - range.from) / Math.max(1, pixels);
  const least = perPixel * TICK_SPACING;
  const step = [1, 2, 5, 10].map((factor) => factor * roundStep(least)).find((each) => each >= least) ?? least;
  const ticks = [];
  for (let time = Math.ceil(range.from / step) * step; time < range.to - LABEL_WIDTH * perPixel; time += step) {
    ticks.push(html("span", { style: `left:${placeIn(time, range)}%` }, timeText(time, step, range.to)));
  }
  element.replaceChildren(...ticks);
}

/** Frames a part of the time that its parent shows, and dims the rest. */
export class Veil {
  #frame = html("div");
  element = html("div", { class: "veil", hidden: true }, this.#frame);

  /**
   * @param {Range | undefined} part
   * @param {Range} whole
   */
  show(part, whole) {
    this.element.hidden = !part;
    if (!part) return;
    this.#frame.style.left = `${placeIn(part.from, whole)}%`;
    this.#frame.style.right = `${100 - placeIn(part.to, whole)}%`;
  }
}

/**
 * The time under the pointer, on an element that shows this range.
 * @param {{ clientX: number }} pointer
 * @param {Element} element
 * @param {Range} range
 */
export function timeUnder({ clientX }, element, { from, to }) {
  const { left, width } = element.getBoundingClientRect();
  return from + (to - from) * Math.max(0, Math.min(1, (clientX - left) / width));
}
