// The cells of the map of time: columns of about a second, each cut into rows.

/** @import { Slices } from "../model/payload.js" */
/** @import { Selection } from "../model/profile.js" */

const SECOND = 1e9;
const MAX_ROWS = 20;
const MIN_ROWS = 5;
const MAX_COLUMNS = 240;
/** A recording that would have fewer columns than this gets shorter ones. */
const FEW_COLUMNS = 4;

/**
 * Cells are numbered in time order: down a column, and then on to the next.
 * @typedef {object} TimeGrid
 * @property {number} resolution The nanoseconds of a bucket.
 * @property {number} bucketsPerCell
 * @property {number} rows
 * @property {number} columns
 * @property {number} firstBucket The bucket at which the first cell starts.
 * @property {number} cells How many there are, through the cell that holds the last sample.
 */

/**
 * @param {number[]} buckets The bucket of each slice.
 * @param {number} resolution
 * @returns {TimeGrid}
 */
export function timeGrid(buckets, resolution) {
  const first = buckets.reduce((least, bucket) => (bucket < 0 ? least : Math.min(least, bucket)), Infinity);
  const end = buckets.reduce((most, bucket) => Math.max(most, bucket)) + 1;
  const length = (end - first) * resolution;
  let column = SECOND;
  while (length < FEW_COLUMNS * column && column / 10 >= MIN_ROWS * resolution) column /= 10;
  while (length > MAX_COLUMNS * column || column < MIN_ROWS * resolution) column *= 10;

  const bucketsPerColumn = column / resolution;
  let rows = MAX_ROWS;
  while (bucketsPerColumn % rows !== 0) rows -= 1;
  const bucketsPerCell = bucketsPerColumn / rows;
  const firstBucket = first - (first % bucketsPerColumn);
  const cells = Math.ceil((end - firstBucket) / bucketsPerCell);
  return { resolution, bucketsPerCell, rows, columns: Math.ceil(cells / rows), firstBucket, cells };
}

/**
 * @param {TimeGrid} grid
 * @param {number} bucket
 */
export function cellOfBucket({ firstBucket, bucketsPerCell }, bucket) {
  return Math.floor((bucket - firstBucket) / bucketsPerCell);
}

/**
 * The buckets from one cell through another, which may come first.
 * @param {TimeGrid} grid
 * @param {number} one
 * @param {number} other
 */
export function bucketsOfCells({ firstBucket, bucketsPerCell }, one, other) {
  const start = (/** @type {number} */ cell) => firstBucket + cell * bucketsPerCell;
  return { from: start(Math.min(one, other)), to: start(Math.max(one, other) + 1) };
}

/**
 * The weight in each cell, for the selection's measure and threads.
 * @param {TimeGrid} grid
 * @param {Slices} slices
 * @param {Selection} selection
 * @param {boolean[] | undefined} keptStacks All, if absent.
 */
export function weighCells(grid, { weights, stack, thread, bucket }, { measure, threads }, keptStacks) {
  const cells = new Float64Array(grid.cells);
  weights[measure].forEach((weight, at) => {
    const isKept = (!threads || threads.has(thread[at])) && (!keptStacks || keptStacks[stack[at]]);
    if (isKept && bucket[at] >= 0) cells[cellOfBucket(grid, bucket[at])] += weight;
  });
  return cells;
}

/**
 * An SVG path around the cells from `from` up to `to`, which may be fractions. A cell is one unit square.
 * @param {TimeGrid} grid
 * @param {number} from
 * @param {number} to
 */
export function outlineOfCells({ rows }, from, to) {
  if (to <= from) return "";
  const first = Math.floor(from / rows);
  const last = Math.ceil(to / rows) - 1;
  const start = `M${first} ${from - first * rows}h1`;
  const bottom = to - last * rows;
  return first === last ? `${start}V${bottom}h-1z` : `${start}V0H${last + 1}V${bottom}h-1V${rows}H${first}z`;
}
