// The callers and the callees of one function, as `stack-tree --around` counts them: each direct neighbour has
// every stack in which it stands beside the function, once. With recursion, a stack may count for several.

/** @import { Row, Sides, Stack } from "./profile.js" */
import { totalOf } from "./profile.js";

/** @typedef {"callers" | "callees"} Direction */

/**
 * For each distinct neighbour of the function other than itself, the frames from that neighbour on, away from
 * the function. Of several calls, that is the longest such path. A stack that holds the function without any
 * neighbour gives one empty path.
 * @param {Stack} stack
 * @param {number} name
 * @param {Direction} direction
 * @returns {Stack[]}
 */
export function pathsAround(stack, name, direction) {
  if (!stack.includes(name)) return [];
  const outwards = direction === "callees" ? stack : stack.toReversed();
  /** @type {Map<number, Stack>} */
  const paths = new Map();
  for (let at = outwards.indexOf(name); at >= 0; at = outwards.indexOf(name, at + 1)) {
    const neighbour = outwards[at + 1];
    if (neighbour === undefined || neighbour === name || paths.has(neighbour)) continue;
    paths.set(neighbour, outwards.subarray(at + 1));
  }
  return paths.size > 0 ? [...paths.values()] : [outwards.subarray(0, 0)];
}

/**
 * A row for each of those paths. The ids of a stack's rows are `stride` apart.
 * @param {Row[]} rows
 * @param {number} name
 * @param {Direction} direction
 * @param {number} stride
 * @returns {Row[]}
 */
export function rowsAround(rows, name, direction, stride) {
  return rows.flatMap((row) =>
    pathsAround(row.stack, name, direction).map((stack, at) => ({ ...row, id: row.id + at * stride, stack })),
  );
}

/**
 * The weight of the stacks in which the function calls itself.
 * @param {Row[]} rows
 * @param {number} name
 * @returns {Sides}
 */
export function recursionOf(rows, name) {
  return totalOf(rows.filter(({ stack }) => stack.some((each, at) => each === name && stack[at + 1] === name)));
}
