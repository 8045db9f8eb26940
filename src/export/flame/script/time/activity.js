// What a lane did when, as a strip of stacked colours: its running by module with its waiting above, or during a
// search, the matches under all the rest.

/** @import { Profile } from "../model/profile.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { Lane, Range } from "../model/slices.js" */
/** @import { Extents } from "./extents.js" */
import { cssColour } from "../graph/paint.js";
import { holdsAny } from "../model/shape.js";
import { firstWhere } from "../model/slices.js";

/**
 * Where weights are no times, the lanes are cut into this many columns, and a strip is full at this quantile of the
 * loads that are not zero. At the greatest, one burst would flatten every other lane.
 */
const PEAK_COLUMNS = 300;
const PEAK_QUANTILE = 0.95;
/** In pixels: the least height of a layer that has a match, and of any running at all. */
const LEAST_MATCH = 4;
const LEAST_RUNNING = 1;

/** @typedef {{ label: string, colour: string, least: number }} Layer A colour may name a variable of the style. */

/** @type {Layer} */
const WAITING = { label: "waiting", colour: "--waiting", least: 0 };

/** @param {string} colour */
export function resolvedColour(colour) {
  return colour.startsWith("--") ? getComputedStyle(document.documentElement).getPropertyValue(colour) : colour;
}

/**
 * For each stack, its layer while the thread runs and while it waits.
 * @typedef {{ layers: Layer[], running: Uint8Array, waiting: Uint8Array }} Layering
 */

/**
 * @param {Profile} profile
 * @returns {Layering}
 */
function byModule({ payload, stacks }) {
  const { legend = [], families } = payload.colourings.find((each) => each.families) ?? {};
  const modules = legend.filter(({ label }) => label !== "other");
  const layers = modules.map(({ label, colour }) => ({ label, colour: cssColour(colour), least: LEAST_RUNNING }));
  layers.push({
    label: modules.length > 0 ? "other" : "running",
    colour: modules.length > 0 ? "--other" : "--heat",
    least: LEAST_RUNNING,
  });
  const layerOf = (/** @type {number} */ leaf) => Math.min(families?.[leaf] ?? modules.length, modules.length);
  return {
    layers: [...layers, WAITING],
    running: Uint8Array.from(stacks, (stack) => layerOf(stack[stack.length - 1])),
    waiting: new Uint8Array(stacks.length).fill(layers.length),
  };
}

/**
 * @param {Profile} profile
 * @param {NameSet[]} patterns A stack matches if it holds a name of each.
 * @returns {Layering}
 */
function byMatch({ stacks }, patterns) {
  const running = Uint8Array.from(stacks, (stack) => (patterns.every((names) => holdsAny(stack, names)) ? 0 : 2));
  const layers = [
    { label: "match", colour: "--match", least: LEAST_MATCH },
    { label: "match, waiting", colour: "--match-waiting", least: LEAST_MATCH },
    { label: "other", colour: "--unmatched", least: LEAST_RUNNING },
    WAITING,
  ];
  return { layers, running, waiting: running.map((layer) => layer + 1) };
}

/**
 * Adds a lane's weight to the columns that its slices cover.
 * @param {Extents} extents
 * @param {Lane} lane
 * @param {Range} range
 * @param {number} columns
 * @param {Layering} layering
 * @returns {Float64Array} Column after column, the weight in each layer.
 */
function loadsOf({ slices, start, end, weights }, lane, range, columns, { layers, running, waiting }) {
  const { time, stack, phase, resolution } = slices;
  const loads = new Float64Array(columns * layers.length);
  const scale = columns / (range.to - range.from);
  const layersOfPhase = lane.phases.map(({ isWaiting }) => (isWaiting ? waiting : running));
  // Within a step of the resolution nothing tells when a slice was, so it is spread over all of it.
  const spreads = slices.timeline.isCoarsened && resolution * scale > 1;
  const first = firstWhere(lane.firstTimed, lane.end, (at) => Math.max(end[at], time[at] + resolution) > range.from);
  for (let at = first; at < lane.end && time[at] < range.to; at += 1) {
    if (weights[at] === 0) continue;
    const isSpread = spreads && end[at] - start[at] < resolution;
    const left = ((isSpread ? time[at] : start[at]) - range.from) * scale;
    const right = Math.max(((isSpread ? time[at] + resolution : end[at]) - range.from) * scale, left + 1e-6);
    const density = Math.abs(weights[at]) / (right - left);
    const layer = layersOfPhase[phase[at]][stack[at]];
    for (let column = Math.max(0, Math.floor(left)); column < right && column < columns; column += 1) {
      loads[column * layers.length + layer] += density * (Math.min(right, column + 1) - Math.max(left, column));
    }
  }
  return loads;
}

export class Activity {
  /**
   * @param {Profile} profile
   * @param {Extents} extents
   * @param {(NameSet | undefined)[]} patterns
   */
  constructor(profile, extents, ...patterns) {
    const given = patterns.filter((names) => names !== undefined);
    this.extents = extents;
    this.layering = given.length > 0 ? byMatch(profile, given) : byModule(profile);
    const { length } = this.layering.layers;
    const totals = new Float64Array(length);
    const sums = [];
    for (const lane of extents.slices.lanes) {
      const loads = loadsOf(extents, lane, extents.span, PEAK_COLUMNS, this.layering);
      for (let at = 0, sum = 0; at < loads.length; at += 1) {
        sum = (at % length === 0 ? 0 : sum) + loads[at];
        if (at % length === length - 1 && sum > 0) sums.push(sum);
        totals[at % length] += loads[at];
      }
    }
    const peak = Float64Array.from(sums).sort()[Math.floor(PEAK_QUANTILE * sums.length)] ?? 0;
    const { nanoseconds } = extents.arrangement;
    /** The weight in a nanosecond that fills a strip. */
    this.fullRate = nanoseconds ? 1 / nanoseconds : (peak * PEAK_COLUMNS) / (extents.span.to - extents.span.from);
    const { layers } = this.layering;
    const used = [...layers.keys()].filter((at) => totals[at] > 0);
    const rankOf = (/** @type {number} */ at) =>
      layers[at] === WAITING ? Infinity : given.length > 0 ? 0 : totals[at];
    /** The layers that some lane has. The line has room only for the first few, so the heaviest come first. */
    this.legend = used.sort((a, b) => rankOf(b) - rankOf(a)).map((at) => layers[at]);
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Lane} lane
   * @param {Range} range
   * @param {{ width: number, height: number }} size In pixels.
   */
  paint(canvas, lane, range, { width, height }) {
    const { layers } = this.layering;
    const loads = loadsOf(this.extents, lane, range, width, this.layering);
    const full = (this.fullRate * (range.to - range.from)) / width;
    const context = Object.assign(canvas, { width, height }).getContext("2d");
    if (!context) return;
    const capacities = Float64Array.from({ length: width }, (_, x) =>
      Math.max(
        full,
        loads.subarray(x * layers.length, (x + 1) * layers.length).reduce((sum, load) => sum + load),
      ),
    );
    const filled = new Float64Array(width);
    const tops = new Int32Array(width);
    layers.forEach(({ colour, least }, layer) => {
      context.fillStyle = resolvedColour(colour);
      for (let x = 0; x < width; x += 1) {
        const load = loads[x * layers.length + layer];
        if (load === 0) continue;
        filled[x] += load;
        const floor = least > LEAST_RUNNING ? tops[x] + least : least;
        const top = Math.min(height, Math.max(tops[x], floor, Math.round((height * filled[x]) / capacities[x])));
        context.fillRect(x, height - top, 1, top - tops[x]);
        tops[x] = top;
      }
    });
  }
}
