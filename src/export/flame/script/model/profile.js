// The stacks of the profile, and their weights for a choice of measure, threads and time.

/** @import { Payload, StackColumns } from "./payload.js" */
/** @import { Range } from "./slices.js" */
import { Slices } from "./slices.js";

/** @typedef {Int32Array} Stack Names, the root first. */

/**
 * A weight on each side of a diff. A plain profile has only `after`.
 * @typedef {object} Sides
 * @property {number} before
 * @property {number} after
 */

/** @typedef {Sides & { id: number, stack: Stack }} Row A line of folded text; `id` is its place in the payload. */

/**
 * @typedef {object} Selection
 * @property {number} measure
 * @property {Set<number>} [threads] Places among the lanes; all, if absent.
 * @property {Range} [range] In nanoseconds; all, if absent.
 */

/** @param {StackColumns} columns */
function unpack({ shared, added, frames }) {
  const arena = new Int32Array(shared.reduce((sum, count) => sum + count, frames.length));
  let previous = 0;
  let end = 0;
  let nextFrame = 0;
  return shared.map((count, id) => {
    const start = end;
    arena.copyWithin(start, previous, previous + count);
    end = start + count + added[id];
    for (let at = start + count; at < end; at += 1) arena[at] = frames[nextFrame++];
    previous = start;
    return arena.subarray(start, end);
  });
}

export class Profile {
  /** @type {Stack[] | undefined} */
  #frameStacks;

  /** @param {Payload} payload */
  constructor(payload) {
    const { stacks, frames, timeline } = payload;
    this.payload = payload;
    /** @type {Stack[]} */
    this.stacks = unpack(frames ? { ...stacks, frames: stacks.frames.map((at) => frames.name[at]) } : stacks);
    this.slices = timeline && new Slices(timeline, payload.sliceBlocks);
  }

  /** The same stacks as indexes into the payload's `frames`. */
  get frameStacks() {
    return (this.#frameStacks ??= unpack(this.payload.stacks));
  }

  /**
   * The rows that have weight in the selection.
   * @param {Selection} selection
   */
  select(selection) {
    const { diff, stacks } = this.payload;
    const earlier = diff ? stacks.weights[2 * selection.measure] : undefined;
    const weights = diff ? stacks.weights[2 * selection.measure + 1] : this.#weigh(selection);
    /** @type {Row[]} */
    const rows = [];
    this.stacks.forEach((stack, id) => {
      const before = earlier?.[id] ?? 0;
      if (before !== 0 || weights[id] !== 0) rows.push({ id, stack, before, after: weights[id] });
    });
    return rows;
  }

  /** @param {Selection} selection */
  #weigh({ measure, threads, range }) {
    const { slices } = this;
    if (!slices || (!threads && !range)) return this.payload.stacks.weights[measure];
    const sums = new Float64Array(this.stacks.length);
    const weights = slices.weights(measure);
    for (const lane of slices.lanes.filter((_, at) => !threads || threads.has(at))) {
      const { from, to } = slices.placesIn(lane, range);
      for (let at = from; at < to; at += 1) sums[slices.stack[at]] += weights[at];
    }
    return sums;
  }
}

/**
 * @param {Sides[]} rows
 * @returns {Sides}
 */
export function totalOf(rows) {
  const total = { before: 0, after: 0 };
  for (const row of rows) {
    total.before += row.before;
    total.after += row.after;
  }
  return total;
}

/**
 * The sum of the weights without their signs, which is what shares are of.
 * @param {Sides[]} rows
 */
export function magnitudeOf(rows) {
  const total = { before: 0, after: 0 };
  for (const row of rows) {
    total.before += row.before;
    total.after += Math.abs(row.after);
  }
  return total;
}

/**
 * The fraction of `whole` that `part` is; 0 of nothing.
 * @param {number} part
 * @param {number} whole
 */
export function shareOf(part, whole) {
  return whole === 0 ? 0 : part / whole;
}

/**
 * By how much the share of its side's total grew.
 * @param {Sides} weight
 * @param {Sides} total
 */
export function shiftOf(weight, total) {
  return shareOf(weight.after, total.after) - shareOf(weight.before, total.before);
}
