// The stacks of the profile, and their weights for a choice of measure, threads and time.

/** @import { Payload, StackColumns } from "./payload.js" */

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
 * @property {Set<number>} [threads] All, if absent.
 * @property {{ from: number, to: number }} [buckets] A half-open range; all, if absent.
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
  /** @param {Payload} payload */
  constructor(payload) {
    const { stacks, page } = payload;
    const nameOfFrame = page?.sources?.name;
    this.payload = payload;
    /** @type {Stack[]} */
    this.stacks = unpack(nameOfFrame ? { ...stacks, frames: stacks.frames.map((at) => nameOfFrame[at]) } : stacks);
    /** The same stacks as indexes into the page's `sources`, if it has any. */
    this.sourceStacks = nameOfFrame && unpack(stacks);
  }

  /**
   * The rows that have weight in the selection.
   * @param {Selection} selection
   */
  select(selection) {
    const { diff, stacks } = this.payload;
    const weights = diff ? stacks.weights[1] : this.#weigh(selection);
    /** @type {Row[]} */
    const rows = [];
    this.stacks.forEach((stack, id) => {
      const before = diff ? stacks.weights[0][id] : 0;
      if (before !== 0 || weights[id] !== 0) rows.push({ id, stack, before, after: weights[id] });
    });
    return rows;
  }

  /** @param {Selection} selection */
  #weigh({ measure, threads, buckets }) {
    const slices = this.payload.page?.slices;
    if (!slices || (!threads && !buckets)) return this.payload.stacks.weights[measure];
    const weights = new Float64Array(this.stacks.length);
    slices.weights[measure].forEach((weight, at) => {
      const isInRange = !buckets || (buckets.from <= slices.bucket[at] && slices.bucket[at] < buckets.to);
      if (isInRange && (!threads || threads.has(slices.thread[at]))) weights[slices.stack[at]] += weight;
    });
    return weights;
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
