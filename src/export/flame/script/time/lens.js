// The range of time that a chart shows. It glides to where the wheel, the keys or a drag send it.

/** @import { Range } from "../model/slices.js" */

/** In milliseconds: how long a glide takes to go most of its way, and how long a lens must rest to have settled. */
const GLIDE = 50;
const REST = 150;
/** A glide ends when it is within this part of the range's length. */
const ARRIVED = 0.001;
/** In nanoseconds. */
const SHORTEST = 100;

export class Lens {
  /** @type {Range} */
  shown = { from: 0, to: 1 };
  /** @type {Range} */
  target = this.shown;
  /** @type {Range} It never leaves these. */
  bounds = this.shown;
  /** @type {number | undefined} When the last frame was drawn, while another is asked for. */
  #drawnAt;
  #restTimer = 0;

  /**
   * @param {() => void} onMove
   * @param {() => void} onRest
   */
  constructor(onMove, onRest) {
    this.onMove = onMove;
    this.onRest = onRest;
  }

  /** @param {Range} range */
  #bounded({ from, to }) {
    const { bounds } = this;
    const length = Math.min(Math.max(to - from, SHORTEST), bounds.to - bounds.from);
    const start = Math.max(bounds.from, Math.min((from + to - length) / 2, bounds.to - length));
    return { from: start, to: start + length };
  }

  /**
   * Shows a range at once, and tells nobody.
   * @param {Range} range
   */
  set(range) {
    window.clearTimeout(this.#restTimer);
    this.shown = this.target = this.#bounded(range);
  }

  /**
   * @param {Range} range
   * @param {boolean} glides
   */
  moveTo(range, glides = true) {
    window.clearTimeout(this.#restTimer);
    this.target = this.#bounded(range);
    if (!glides || matchMedia("(prefers-reduced-motion: reduce)").matches) this.shown = this.target;
    if (this.#drawnAt !== undefined) return;
    this.#drawnAt = performance.now();
    requestAnimationFrame(() => this.#advance());
  }

  /**
   * @param {number} part Of the range's length; negative for earlier.
   * @param {boolean} glides
   */
  pan(part, glides = true) {
    const { from, to } = this.target;
    this.moveTo({ from: from + part * (to - from), to: to + part * (to - from) }, glides);
  }

  /**
   * @param {number} factor Below 1 to zoom in.
   * @param {number} pivot The place that stays, from 0 at the left to 1.
   * @param {boolean} glides
   */
  zoom(factor, pivot = 0.5, glides = true) {
    const { from, to } = this.target;
    const length = Math.max((to - from) * factor, SHORTEST);
    const start = from + pivot * (to - from - length);
    this.moveTo({ from: start, to: start + length }, glides);
  }

  #advance() {
    const { shown, target } = this;
    const now = performance.now();
    const left = Math.exp(-(now - (this.#drawnAt ?? now)) / GLIDE);
    const [from, to] = [shown.from - target.from, shown.to - target.to].map((distance) => distance * left);
    const hasArrived = Math.abs(from) + Math.abs(to) < ARRIVED * (target.to - target.from);
    this.shown = hasArrived ? target : { from: target.from + from, to: target.to + to };
    this.#drawnAt = hasArrived ? undefined : now;
    if (hasArrived) this.#restTimer = window.setTimeout(this.onRest, REST);
    else requestAnimationFrame(() => this.#advance());
    this.onMove();
  }
}
