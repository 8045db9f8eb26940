// Ranges of time, read and written as `--during` takes them. Times are in nanoseconds.

/** @import { Range } from "../model/slices.js" */

/** @type {Record<string, number>} */
const NANOSECONDS_IN = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };

/**
 * NaN for what is no time.
 * @param {string} text
 */
function parseTime(text) {
  const [, number, unit = "s"] = /^((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(ns|us|µs|ms|s|m|h)?$/.exec(text) ?? [];
  return Math.round(Number(number) * NANOSECONDS_IN[unit]);
}

/**
 * Widens a range to whole steps.
 * @param {Range} range
 * @param {number} step
 */
export function widened({ from, to }, step) {
  return { from: Math.floor(from / step) * step, to: Math.ceil(to / step) * step };
}

/**
 * The range that a text names, in whole steps of the resolution, or else what is wrong with the text.
 * @param {string} text
 * @param {number} resolution
 * @returns {{ range?: Range, fault?: string }}
 */
export function parseRange(text, resolution) {
  if (text.trim() === "" || resolution === 0) return {};
  const [, start, end] = /^(.*?)\.\.(.*)$/.exec(text.replaceAll(" ", "")) ?? [];
  const from = start === "" ? 0 : parseTime(start);
  const to = end === "" ? Infinity : parseTime(end);
  if (Number.isNaN(to - from)) return { fault: "Give a range of times, such as 200ms..0.5s, 3.. or ..1m" };
  if (to <= from) return { fault: "The end must come after the start" };
  return { range: widened({ from, to }, resolution) };
}

/** @param {Range} range */
export function rangeText({ from, to }) {
  const inSeconds = (/** @type {number} */ time) => (time / 1e9).toFixed(9).replace(/\.?0+$/, "");
  return `${inSeconds(from)}..${to === Infinity ? "" : inSeconds(to)}`;
}

/**
 * The greatest power of ten that is no longer than this, and at least 1.
 * @param {number} length
 */
export function roundStep(length) {
  return 10 ** Math.max(0, Math.floor(Math.log10(length)));
}

/**
 * A point in time, with the digits that tell it from one that is `step` later: `1.250 s`.
 * @param {number} time
 * @param {number} step
 * @param {number} scale The time whose unit is used.
 */
export function timeText(time, step, scale = time) {
  const unit = ["s", "ms", "µs"].find((each) => NANOSECONDS_IN[each] <= scale) ?? "ns";
  const places = Math.max(0, Math.round(Math.log10(NANOSECONDS_IN[unit] / roundStep(step))));
  return time === 0 ? "0" : `${(time / NANOSECONDS_IN[unit]).toFixed(places)} ${unit}`;
}

/**
 * `1.25 s to 1.50 s`, told to about a hundredth of its length.
 * @param {Range} range
 */
export function rangeWords({ from, to }) {
  return [from, to].map((time) => timeText(time, (to - from) / 20, to)).join(" to ");
}
