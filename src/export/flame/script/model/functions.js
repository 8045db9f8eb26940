// Self and total weight by function and by source line, as `stack-top` counts them.

/** @import { Profile, Row, Sides } from "./profile.js" */
/** @import { NameSet } from "./shape.js" */

/**
 * @typedef {object} Cost
 * @property {number} key A name, or the first frame that is at a line.
 * @property {Sides} self The weight of the stacks that end in it.
 * @property {Sides} total The weight of the stacks that hold it, however often.
 * @property {Row} [lastRow] The latest row that was counted in the total.
 */

/**
 * @param {Row[]} rows
 * @param {(row: Row) => ArrayLike<number>} keysOf What each frame of a row counts for; nothing if negative.
 */
function costsBy(rows, keysOf) {
  /** @type {Cost[]} */
  const costs = [];
  /** @type {(Cost | undefined)[]} */
  const costOfKey = [];
  for (const row of rows) {
    const keys = keysOf(row);
    for (let at = 0; at < keys.length; at += 1) {
      const key = keys[at];
      if (key < 0) continue;
      while (costOfKey.length <= key) costOfKey.push(undefined);
      let cost = costOfKey[key];
      if (!cost) {
        cost = { key, self: { before: 0, after: 0 }, total: { before: 0, after: 0 }, lastRow: undefined };
        costOfKey[key] = cost;
        costs.push(cost);
      }
      if (cost.lastRow !== row) addTo(cost.total, row);
      if (at === keys.length - 1) addTo(cost.self, row);
      cost.lastRow = row;
    }
  }
  return costs;
}

/**
 * @param {Sides} sum
 * @param {Sides} weight
 */
function addTo(sum, weight) {
  sum.before += weight.before;
  sum.after += weight.after;
}

/** @param {Row[]} rows */
export function functionCosts(rows) {
  return costsBy(rows, (row) => row.stack);
}

/**
 * The costs of a whole measure, with the totals that the input states in place of those of the stacks.
 * @param {Cost[]} costs
 * @param {Profile} profile
 * @param {number} measure
 */
export function withStatedTotals(costs, { payload: { columns, diff } }, measure) {
  const before = diff && columns[2 * measure].totals;
  const after = columns[diff ? 2 * measure + 1 : measure].totals;
  if (!before && !after) return costs;
  return costs.map(({ key, self, total }) => ({
    key,
    self,
    total: { before: before?.[key] ?? total.before, after: after?.[key] ?? total.after },
  }));
}

/** @typedef {Cost & { file: number, line: number }} LineCost */

/**
 * The known lines of the function that has this name, with their costs in these rows.
 * @param {Profile} profile
 * @param {Row[]} rows
 * @param {number} name
 * @param {NameSet | undefined} hidden The names that the rows have lost.
 * @returns {LineCost[]}
 */
export function lineCosts(profile, rows, name, hidden) {
  const { frames } = profile.payload;
  if (!frames) return [];
  const wanted = frames.group[frames.name.indexOf(name)];
  /** @type {Map<string, number>} */
  const firstFrameAt = new Map();
  const keyOfFrame = frames.line.map((line, frame) => {
    if (line === 0 || frames.group[frame] !== wanted) return -1;
    const place = `${frames.file[frame]}:${line}`;
    if (!firstFrameAt.has(place)) firstFrameAt.set(place, frame);
    return firstFrameAt.get(place) ?? -1;
  });
  if (firstFrameAt.size === 0) return [];
  const isShown = (/** @type {number} */ frame) => !hidden?.[frames.name[frame]];
  const keysOf = (/** @type {Row} */ row) => profile.frameStacks[row.id].filter(isShown).map((at) => keyOfFrame[at]);
  return costsBy(rows, keysOf).map((cost) => ({ ...cost, file: frames.file[cost.key], line: frames.line[cost.key] }));
}
