// The profile's weight by thread and time. A slice is the samples of one stack in one lane at one time.

/** @import { Payload, SliceBlock, StoredLane, Timeline } from "./payload.js" */

/** @typedef {{ from: number, to: number }} Range Half-open. */

/**
 * Its slices are those from `first` up to `end`, and from `firstTimed` on they are in the order of time.
 * @typedef {StoredLane & { first: number, firstTimed: number, end: number }} Lane
 */

/**
 * The first place in a range at which a test holds, given that it then holds to the end.
 * @param {number} from
 * @param {number} to
 * @param {(place: number) => boolean} holds
 */
export function firstWhere(from, to, holds) {
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (holds(middle)) to = middle;
    else from = middle + 1;
  }
  return from;
}

/**
 * @template {Int32Array | Float64Array} Column
 * @param {Column} column
 * @param {SliceBlock[]} blocks
 * @param {(block: SliceBlock) => number[] | number} partOf
 */
function filled(column, blocks, partOf) {
  let start = 0;
  for (const block of blocks) {
    const part = partOf(block);
    if (typeof part === "number") column.fill(part, start, start + block.stack.length);
    else column.set(part, start);
    start += block.stack.length;
  }
  return column;
}

export class Slices {
  /** @type {Float64Array[]} */
  #weights = [];
  #blocks;

  /**
   * @param {Timeline} timeline
   * @param {Payload["sliceBlocks"]} blocks
   */
  constructor(timeline, blocks) {
    let count = 0;
    this.#blocks = blocks;
    this.timeline = timeline;
    this.resolution = timeline.resolution ?? 0;
    /** @type {Lane[]} */
    this.lanes = timeline.lanes.map((lane) => {
      const first = count;
      count += lane.slices;
      return { ...lane, first, firstTimed: first + lane.untimed, end: count };
    });
    this.hasWaiting = this.lanes.some(({ phases }) => phases.some(({ isWaiting }) => isWaiting));
    this.stack = filled(new Int32Array(count), blocks, (block) => block.stack);
    this.phase = filled(new Int32Array(count), blocks, (block) => block.phase);
    /** In nanoseconds. */
    this.time = filled(new Float64Array(count), blocks, (block) => block.step);
    for (const { firstTimed, end } of this.lanes) {
      for (let at = firstTimed, steps = 0; at < end; at += 1) {
        steps += this.time[at];
        this.time[at] = steps * this.resolution;
      }
    }
  }

  /** @param {number} measure */
  weights(measure) {
    const partOf = (/** @type {SliceBlock} */ block) => block.weights[measure];
    return (this.#weights[measure] ??= filled(new Float64Array(this.stack.length), this.#blocks, partOf));
  }

  /**
   * The places of a lane's slices whose time is in the range.
   * @param {Lane} lane
   * @param {Range | undefined} range Without one, all slices count, even those without a time.
   * @returns {Range}
   */
  placesIn({ first, firstTimed, end }, range) {
    if (!range) return { from: first, to: end };
    const placeOf = (/** @type {number} */ time) => firstWhere(firstTimed, end, (at) => this.time[at] >= time);
    return { from: placeOf(range.from), to: placeOf(range.to) };
  }

  /**
   * @param {Lane} lane
   * @param {number} measure
   * @param {Range | undefined} range
   */
  weightOf(lane, measure, range) {
    const weights = this.weights(measure);
    const { from, to } = this.placesIn(lane, range);
    let sum = 0;
    for (let at = from; at < to; at += 1) sum += weights[at];
    return sum;
  }
}
