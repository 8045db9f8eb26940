// From when to when each slice lasts.
//
// A sample has only a start. It lasts as long as its weight, if that is a time. Otherwise a unit of weight is
// taken to last the median of the gap after a sample over that sample's weight. Slices of one time follow each
// other in the order seen, and shrink if they would run into the next.

/** @import { Arrangement } from "../model/payload.js" */
/** @import { Lane, Range, Slices } from "../model/slices.js" */

/** A gap that is shorter than this part of a usual sample is the sampler's jitter, and is closed. */
const JITTER = 0.75;
/** In nanoseconds: the length of a sample where nothing tells it. */
const FALLBACK_LENGTH = 1e6;
/** A median is taken of about this many values, evenly spread. */
const MEDIAN_OF = 4096;

/** @param {number[]} values */
function median(values) {
  return values.length > 0 ? Float64Array.from(values).sort()[values.length >> 1] : undefined;
}

export class Extents {
  /**
   * @param {Slices} slices
   * @param {Arrangement} arrangement
   */
  constructor(slices, arrangement) {
    this.slices = slices;
    this.arrangement = arrangement;
    this.weights = slices.weights(arrangement.drawn);
    /** In nanoseconds. A slice without weight has no length. */
    this.start = new Float64Array(slices.time.length);
    this.end = new Float64Array(slices.time.length);
    const stride = Math.ceil(slices.time.length / MEDIAN_OF);
    const usualWeight = this.#usualWeight(stride);
    const usual = arrangement.nanoseconds ? { pace: arrangement.nanoseconds, gap: Infinity } : this.#estimate(stride);
    /** How long a weight of 1 lasts. */
    this.pace = usual.pace ?? FALLBACK_LENGTH / usualWeight;
    /** How long a usual sample lasts; 0 if these are no samples. */
    this.sampleLength = arrangement.isSampled ? usualWeight * this.pace : 0;
    slices.lanes.forEach((lane) => this.#layOut(lane, usual.gap ?? FALLBACK_LENGTH));
    const timed = slices.lanes.filter(({ firstTimed, end }) => firstTimed < end);
    /** @type {Range} What all lanes cover. */
    this.span = {
      from: timed.reduce((least, lane) => Math.min(least, slices.time[lane.firstTimed]), Infinity),
      to: timed.reduce(
        (most, { end }) => Math.max(most, this.end[end - 1], slices.time[end - 1] + slices.resolution),
        0,
      ),
    };
  }

  /** @param {number} stride */
  #usualWeight(stride) {
    const found = [];
    for (let at = 0; at < this.weights.length; at += 1) {
      if (this.weights[at] === 0) continue;
      found.push(Math.abs(this.weights[at]));
      at += stride - 1;
    }
    return median(found) ?? 1;
  }

  /**
   * The medians of the gap after a sample, and of that over the sample's weight.
   * @param {number} stride
   */
  #estimate(stride) {
    /** @type {{ gap: number, weight: number }[]} */
    const found = [];
    let groups = 0;
    for (const lane of this.slices.lanes) {
      this.#eachGroup(lane, (first, _, weight, next) => {
        if (next < Infinity && groups++ % stride === 0) found.push({ gap: next - this.slices.time[first], weight });
      });
    }
    return { gap: median(found.map(({ gap }) => gap)), pace: median(found.map(({ gap, weight }) => gap / weight)) };
  }

  /**
   * Visits each run of slices that share a time and have weight. A run takes in the weightless slices after it.
   * @param {Lane} lane
   * @param {(first: number, end: number, weight: number, nextTime: number) => void} visit
   */
  #eachGroup({ firstTimed, end }, visit) {
    const { weights } = this;
    const { time } = this.slices;
    let first = firstTimed;
    while (first < end && weights[first] === 0) first += 1;
    while (first < end) {
      let next = first;
      let weight = 0;
      for (; next < end && (time[next] === time[first] || weights[next] === 0); next += 1) {
        weight += Math.abs(weights[next]);
      }
      visit(first, next, weight, next < end ? time[next] : Infinity);
      first = next;
    }
  }

  /**
   * @param {Lane} lane
   * @param {number} longestLast How long the last slices may be, which nothing else limits.
   */
  #layOut(lane, longestLast) {
    const jitter = JITTER * this.sampleLength;
    const { start, end, weights, pace } = this;
    const { time, resolution } = this.slices;
    let reached = 0;
    this.#eachGroup(lane, (first, last, weight, nextTime) => {
      const from = Math.max(reached, time[first]);
      // A time was rounded down, so the next sample may have started almost a step of the resolution later.
      const natural = Math.min(
        from + weight * pace,
        nextTime < Infinity ? nextTime + resolution - 1 : from + longestLast,
      );
      reached = natural < nextTime && nextTime - natural <= jitter ? nextTime : natural;
      for (let at = first, before = 0; at < last; at += 1) {
        start[at] = at === first ? from : end[at - 1];
        before += Math.abs(weights[at]);
        end[at] = before === weight ? reached : from + ((reached - from) * before) / weight;
      }
    });
  }
}
