// The cells of the map of time: columns of about a second, each cut into rows.

/** @import { Slices } from "../model/slices.js" */
/** @import { Selection } from "../model/profile.js" */

const SECOND = 1e9;
const MAX_ROWS = 20;
const MIN_ROWS = 5;
const MAX_COLUMNS = 240;
/** A recording that would have fewer columns than this gets shorter ones. */
const FEW_COLUMNS = 4;

/**
 * Cells are numbered in time order: down a column, and then on to the next. Times are in nanoseconds.
 * @typedef {object} TimeGrid
 * @property {number} cellLength
 * @property {number} rows
 * @property {number} columns
 * @property {number} start Of the first cell.
 * @property {number} cells How many there are, through the cell that holds the last sample.
 */

/**
 * @param {Slices} slices
 * @returns {TimeGrid}
 */
export function timeGrid({ lanes, time, resolution }) {
  const timed = lanes.filter(({ firstTimed, end }) => firstTimed < end);
  const first = timed.reduce((least, lane) => Math.min(least, time[lane.firstTimed]), Infinity);
  const end = timed.reduce((most, lane) => Math.max(most, time[lane.end - 1]), 0) + resolution;
  let column = SECOND;
  while (end - first < FEW_COLUMNS * column && column / 10 >= MIN_ROWS * resolution) column /= 10;
  while (end - first > MAX_COLUMNS * column || column < MIN_ROWS * resolution) column *= 10;

  let rows = MAX_ROWS;
  while ((column / resolution) % rows !== 0) rows -= 1;
  const cellLength = column / rows;
  const start = first - (first % column);
  const cells = Math.ceil((end - start) / cellLength);
  return { cellLength, rows, columns: Math.ceil(cells / rows), start, cells };
}

/**
 * Where a time lies among the cells, which may be within one.
 * @param {TimeGrid} grid
 * @param {number} time
 */
export function cellAt({ start, cellLength, cells }, time) {
  return Math.max(0, Math.min(cells, (time - start) / cellLength));
}

/**
 * The time from one cell through another, which may come first.
 * @param {TimeGrid} grid
 * @param {number} one
 * @param {number} other
 */
export function rangeOfCells({ start, cellLength }, one, other) {
  return { from: start + Math.min(one, other) * cellLength, to: start + (Math.max(one, other) + 1) * cellLength };
}

/**
 * The weight in each cell, without its sign, for the selection's measure and threads.
 * @param {TimeGrid} grid
 * @param {Slices} slices
 * @param {Selection} selection
 * @param {boolean[] | undefined} keptStacks If absent, all stacks count, but only while their threads run.
 */
export function weighCells(grid, slices, { measure, threads }, keptStacks) {
  const cells = new Float64Array(grid.cells);
  const weights = slices.weights(measure);
  for (const { firstTimed, end, phases } of slices.lanes.filter((_, at) => !threads || threads.has(at))) {
    for (let at = firstTimed; at < end; at += 1) {
      const isKept = keptStacks ? keptStacks[slices.stack[at]] : !phases[slices.phase[at]].isWaiting;
      if (isKept) cells[Math.floor(cellAt(grid, slices.time[at]))] += Math.abs(weights[at]);
    }
  }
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
