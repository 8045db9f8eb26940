// Profiles with negative weights. Tables keep the signs; a graph, where no width is negative, puts gain and loss
// under roots of their own, as `signs.rs` does.

/** @import { Payload } from "./payload.js" */
/** @import { Row, Stack } from "./profile.js" */

/**
 * The name of the root for this weight.
 * @param {number} weight
 * @param {Payload} payload
 */
export function signRoot(weight, { storedNames }) {
  return storedNames.length + (weight < 0 ? 0 : 1);
}

/**
 * @param {number} name
 * @param {Payload} payload
 */
export function isSignRoot(name, { storedNames }) {
  return name >= storedNames.length;
}

/**
 * Adds up the rows that have equal stacks, so that a gain and a loss in one stack cancel as they do in the tools.
 * @param {Row[]} rows
 */
export function netted(rows) {
  /** @type {Map<string, Row>} */
  const rowOfStack = new Map();
  for (const row of rows) {
    const key = row.stack.join();
    const earlier = rowOfStack.get(key);
    rowOfStack.set(key, earlier ? { ...earlier, after: earlier.after + row.after } : row);
  }
  return [...rowOfStack.values()].filter((row) => row.after !== 0);
}

/**
 * @param {Stack} stack
 * @param {number} weight
 * @param {Payload} payload
 */
export function underSignRoot(stack, weight, payload) {
  const rooted = new Int32Array(stack.length + 1).fill(signRoot(weight, payload), 0, 1);
  rooted.set(stack, 1);
  return rooted;
}
