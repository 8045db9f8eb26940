// Numbers as people read them, digit for digit as `model::Measure` and `caption.rs` write them.

/** @import { Unit } from "./payload.js" */
/** @import { Sides } from "./profile.js" */

/** @typedef {[symbol: string, size: number][]} Scale */

/** @type {Scale} */
const TIME = [
  ["ns", 1],
  ["µs", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
];
/** @type {Scale} */
const BYTES = [
  ["B", 1],
  ["KiB", 2 ** 10],
  ["MiB", 2 ** 20],
  ["GiB", 2 ** 30],
  ["TiB", 2 ** 40],
];

/**
 * Like `toFixed`, but a tie goes to the even digit, as in Rust.
 * @param {number} value Not negative.
 * @param {number} places
 */
function fixed(value, places) {
  const isTie = (value * 2 ** (places + 1)) % 2 === 1;
  const down = Math.floor(value * 10 ** places);
  return (isTie && down % 2 === 0 ? down / 10 ** places : value).toFixed(places);
}

/**
 * `1,234.5`. The rounding hides what adding up decimal fractions in binary leaves over.
 * @param {number} value Not negative.
 */
export function grouped(value) {
  const plain = Number.isInteger(value) ? BigInt(value).toString() : Number(value.toPrecision(13)).toFixed(9);
  const [whole, fraction = ""] = plain.split(".");
  const digits = fraction.slice(0, Math.max(0, 15 - whole.length)).replace(/0+$/, "");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (digits && `.${digits}`);
}

/**
 * @param {number} value In the scale's smallest unit; not negative.
 * @param {Scale} scale
 */
function inBestStep(value, scale) {
  if (value === 0) return "0";
  const [symbol, size] = scale.find((step) => value / step[1] < 999.5) ?? scale[scale.length - 1];
  const number = value / size;
  return `${Number(fixed(number, number < 10 ? 2 : number < 100 ? 1 : 0))} ${symbol}`;
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  return inBestStep(nanoseconds, TIME);
}

/**
 * @param {number} value
 * @param {(size: number) => string} write
 */
function withMinus(value, write) {
  return value < 0 ? `−${write(-value)}` : write(Math.abs(value));
}

/**
 * `1.63 s`, `3.2 MiB` or `1,234`.
 * @param {number} weight
 * @param {Unit} unit
 */
export function scaled(weight, { nanoseconds, bytes }) {
  if (nanoseconds) return withMinus(weight * nanoseconds, duration);
  return bytes ? withMinus(weight * bytes, (size) => inBestStep(size, BYTES)) : withMinus(weight, grouped);
}

/**
 * A weight with what it measures: `1.63 s of cpu`, `1,234 samples`.
 * @param {number} weight
 * @param {Unit} unit
 */
export function amount(weight, unit) {
  return `${scaled(weight, unit)} ${Math.abs(weight) === 1 ? unit.singular : unit.suffix}`.trimEnd();
}

/**
 * A change with its sign: `+1.63 s`.
 * @param {number} change
 * @param {(size: number) => string} write
 */
export function signed(change, write) {
  return (change < 0 ? "−" : "+") + write(Math.abs(change));
}

/** @param {number} share */
export function percent(share, places = 2) {
  return withMinus(share, (size) => `${fixed(100 * size, places)}%`);
}

/**
 * A change of share in percentage points: `−2.46`.
 * @param {number} shift
 */
export function points(shift) {
  return signed(shift, (size) => fixed(100 * size, 2)).replace("−0.00", "+0.00");
}

/**
 * The change relative to the weight before: `+8.66%`.
 * @param {Sides} weight
 */
export function growth({ before, after }, places = 2) {
  return before === 0 ? "new" : signed(after - before, (size) => percent(size / before, places));
}

/**
 * `1 frame`, `1,200 frames`.
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
