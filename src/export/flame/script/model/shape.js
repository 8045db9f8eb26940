// Edits of stacks, each with the meaning of a command in a pipeline.

/** @import { Row, Stack } from "./profile.js" */

/** @typedef {(stack: Stack) => Stack | undefined} Shape Rewrites a stack, or leaves it out. */
/** @typedef {Uint8Array} NameSet Has a 1 for each name in the set. */

/**
 * Whether a name of the set stands in the stack, at `depth` or further from the root.
 * @param {Stack} stack
 * @param {NameSet} names
 */
export function holdsAny(stack, names, depth = 0) {
  for (let at = depth; at < stack.length; at += 1) if (names[stack[at]]) return true;
  return false;
}

/**
 * `stack-grep`.
 * @param {NameSet} names
 * @returns {Shape}
 */
export function focusing(names) {
  return (stack) => (holdsAny(stack, names) ? stack : undefined);
}

/**
 * `stack-edit --drop`.
 * @param {NameSet} names
 * @returns {Shape}
 */
export function hiding(names) {
  return (stack) => (holdsAny(stack, names) ? stack.filter((name) => !names[name]) : stack);
}

/**
 * `--no-comm`.
 * @param {Set<number>} threadRoots
 * @returns {Shape}
 */
export function mergingThreads(threadRoots) {
  return (stack) => (threadRoots.has(stack[0]) ? stack.subarray(1) : stack);
}

/**
 * `stack-edit --invert`.
 * @type {Shape}
 */
export const reversing = (stack) => stack.slice().reverse();

/**
 * The shapes one after another.
 * @param {(Shape | undefined)[]} shapes
 * @returns {Shape}
 */
export function chained(...shapes) {
  const steps = shapes.filter((shape) => shape !== undefined);
  return (stack) => {
    /** @type {Stack | undefined} */
    let shaped = stack;
    for (const step of steps) shaped &&= step(shaped);
    return shaped;
  };
}

/**
 * @param {Row[]} rows
 * @param {Shape} shape
 */
export function reshape(rows, shape) {
  /** @type {Row[]} */
  const shaped = [];
  for (const row of rows) {
    const stack = shape(row.stack);
    if (stack === row.stack) shaped.push(row);
    else if (stack) shaped.push({ id: row.id, stack, before: row.before, after: row.after });
  }
  return shaped;
}
