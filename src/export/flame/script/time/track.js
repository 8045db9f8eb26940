// One lane's slices as frames over time. Neighbours share the frames that their stacks have in common, unless a
// long gap lies between them.

/** @import { Profile, Stack } from "../model/profile.js" */
/** @import { NameSet, Shape } from "../model/shape.js" */
/** @import { Lane, Range } from "../model/slices.js" */
/** @import { Extents } from "./extents.js" */
import { firstWhere } from "../model/slices.js";

/** A sampler misses some samples, and a thread is preempted. Frames go on over a gap of up to this many samples. */
const BRIDGED_SAMPLES = 25;

/**
 * A frame: the pieces of the track from `first` through `last`, at a depth from 0.
 * @typedef {{ first: number, last: number, depth: number }} Span
 */

/** A piece is a slice that has weight and whose stack is shown. */
export class Track {
  /** @type {(Stack | undefined)[]} By the id in the payload. */
  stacks = [];
  length = 0;
  depth = 0;

  /**
   * @param {Profile} profile
   * @param {Extents} extents
   * @param {Lane} lane
   * @param {Shape} shape
   */
  constructor(profile, extents, lane, shape) {
    const { slices } = extents;
    const size = lane.end - lane.firstTimed;
    this.extents = extents;
    this.lane = lane;
    this.slice = new Int32Array(size);
    this.stack = new Int32Array(size);
    this.start = new Float64Array(size);
    this.end = new Float64Array(size);
    /** How many frames go on from the piece before. */
    this.shared = new Int32Array(size);
    this.stacks = profile.stacks.map(() => undefined);
    const isShaped = new Uint8Array(profile.stacks.length);
    let followsShown = false;
    for (let at = lane.firstTimed; at < lane.end; at += 1) {
      const id = slices.stack[at];
      if (extents.weights[at] === 0) continue;
      if (!isShaped[id]) this.stacks[id] = shape(profile.stacks[id]);
      isShaped[id] = 1;
      const stack = this.stacks[id];
      if (stack) this.#push(at, id, stack, followsShown);
      followsShown = stack !== undefined;
    }
  }

  /**
   * @param {number} slice
   * @param {number} id
   * @param {Stack} stack
   * @param {boolean} followsShown Whether the slice before it is a piece too.
   */
  #push(slice, id, stack, followsShown) {
    const piece = this.length++;
    this.slice[piece] = slice;
    this.stack[piece] = id;
    this.start[piece] = this.extents.start[slice];
    this.end[piece] = this.extents.end[slice];
    this.depth = Math.max(this.depth, stack.length);
    if (!followsShown || this.start[piece] - this.end[piece - 1] > BRIDGED_SAMPLES * this.extents.sampleLength) return;
    const earlier = this.stackOf(piece - 1);
    const most = Math.min(earlier.length, stack.length);
    let shared = earlier === stack ? most : 0;
    while (shared < most && earlier[shared] === stack[shared]) shared += 1;
    this.shared[piece] = shared;
  }

  /** @param {number} piece */
  stackOf(piece) {
    return /** @type {Stack} */ (this.stacks[this.stack[piece]]);
  }

  /** @param {number} piece */
  phaseOf(piece) {
    return this.lane.phases[this.extents.slices.phase[this.slice[piece]]];
  }

  /**
   * The first piece that ends after a time.
   * @param {number} time
   */
  firstAfter(time) {
    return firstWhere(0, this.length, (piece) => this.end[piece] > time);
  }

  /**
   * The frame that a piece has at a depth.
   * @param {number} piece
   * @param {number} depth
   * @returns {Span}
   */
  spanAt(piece, depth) {
    let [first, last] = [piece, piece];
    while (this.shared[first] > depth) first -= 1;
    while (last + 1 < this.length && this.shared[last + 1] > depth) last += 1;
    return { first, last, depth };
  }

  /**
   * @param {Span} span
   * @returns {Range}
   */
  rangeOf({ first, last }) {
    return { from: this.start[first], to: this.end[last] };
  }

  /**
   * A frame's weight in a measure, for how long it waited, and how much of it no sample covers.
   * @param {Span} span
   * @param {Float64Array} weights By slice.
   */
  sumsOf({ first, last }, weights) {
    const sums = { weight: 0, waiting: 0, unsampled: 0 };
    for (let at = this.slice[first]; at <= this.slice[last]; at += 1) sums.weight += weights[at];
    for (let piece = first; piece <= last; piece += 1) {
      if (this.phaseOf(piece).isWaiting) sums.waiting += this.end[piece] - this.start[piece];
      if (piece > first) sums.unsampled += this.start[piece] - this.end[piece - 1];
    }
    return sums;
  }

  /**
   * The frames that have one of these names, in the order of their starts, callers first.
   * @param {NameSet} names
   */
  matchesOf(names) {
    const matchingDepths = this.stacks.map((stack) => {
      const depths = stack?.some((name) => names[name]) ? [...stack.keys()] : [];
      return depths.filter((depth) => stack && names[stack[depth]]);
    });
    /** @type {number[]} */
    const pieces = [];
    /** @type {number[]} */
    const depths = [];
    for (let piece = 0; piece < this.length; piece += 1) {
      for (const depth of matchingDepths[this.stack[piece]]) {
        if (depth < this.shared[piece]) continue;
        pieces.push(piece);
        depths.push(depth);
      }
    }
    const functions = new Set(pieces.map((piece, at) => this.stackOf(piece)[depths[at]])).size;
    return {
      pieces,
      depths,
      functions,
      isInStack: Uint8Array.from(matchingDepths, ({ length }) => Number(length > 0)),
    };
  }
}
