// Self and total weight by function and by source line, as `stack-top` counts them.

/** @import { Profile, Row, Sides } from "./profile.js" */
/** @import { NameSet } from "./shape.js" */

/**
 * @typedef {object} Cost
 * @property {number} key A name, or a place among the distinct lines.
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
      if (cost.lastRow !== row) add(cost.total, row);
      if (at === keys.length - 1) add(cost.self, row);
      cost.lastRow = row;
    }
  }
  return costs;
}

/**
 * @param {Sides} sum
 * @param {Sides} weight
 */
function add(sum, weight) {
  sum.before += weight.before;
  sum.after += weight.after;
}

/** @param {Row[]} rows */
export function functionCosts(rows) {
  return costsBy(rows, (row) => row.stack);
}

/**
 * The known lines of the function that has this name, with their costs in these rows.
 * @param {Profile} profile
 * @param {Row[]} rows
 * @param {number} name
 * @param {NameSet | undefined} hidden The names that the rows have lost.
 * @returns {(Cost & { place: string })[]}
 */
export function lineCosts({ payload, sourceStacks }, rows, name, hidden) {
  const sources = payload.page?.sources;
  if (!sources || !sourceStacks) return [];
  const wanted = sources.function[sources.name.indexOf(name)];
  /** @type {Map<string, number>} */
  const keyOfPlace = new Map();
  const keyOfFrame = sources.line.map((line, frame) => {
    if (line === 0 || sources.function[frame] !== wanted) return -1;
    const place = `${sources.files[sources.file[frame]]}:${line}`;
    if (!keyOfPlace.has(place)) keyOfPlace.set(place, keyOfPlace.size);
    return keyOfPlace.get(place) ?? -1;
  });
  if (keyOfPlace.size === 0) return [];
  const places = [...keyOfPlace.keys()];
  const isShown = (/** @type {number} */ frame) => !hidden?.[sources.name[frame]];
  const costs = costsBy(rows, (row) => sourceStacks[row.id].filter(isShown).map((frame) => keyOfFrame[frame]));
  return costs.map((cost) => ({ ...cost, place: places[cost.key] }));
}
