// Which names a pattern matches, and how much of the weight that is.

/** @import { NameSet } from "./shape.js" */
/** @import { TreeNode } from "./tree.js" */
import { Matcher } from "../pattern/matcher.js";
import { PatternError, literal, parsePattern } from "../pattern/syntax.js";
import { holdsAny } from "./shape.js";
import { rawText } from "./text.js";
import { nextInWalk, previousInWalk } from "./tree.js";

/**
 * @typedef {object} Search
 * @property {NameSet} names
 * @property {string} [fault] Why the text was not used as a pattern, but matched as it stands.
 */

/**
 * @param {string[]} storedNames
 * @param {string} text
 * @param {boolean} ignoreCase
 * @returns {Search | undefined} None for no text.
 */
export function searchNames(storedNames, text, ignoreCase) {
  if (text === "") return undefined;
  try {
    const matcher = new Matcher(parsePattern(text, ignoreCase));
    return { names: Uint8Array.from(storedNames, (name) => Number(matcher.matches(rawText(name)))) };
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    const plain = new RegExp(literal(text), ignoreCase ? "i" : "");
    return { names: Uint8Array.from(storedNames, (name) => Number(plain.test(rawText(name)))), fault: error.message };
  }
}

/**
 * The width of the rows that have a match at `depth` or further from the root. Each counts once.
 * @param {TreeNode[]} nodes
 * @param {NameSet} names
 */
export function matchedWidth(nodes, names, depth = 0) {
  let width = 0;
  for (const { rows, rules } of nodes) {
    for (const row of rows) if (holdsAny(row.stack, names, depth)) width += rules.widthOf(row);
  }
  return width;
}

/**
 * The rows that have a match.
 * @param {TreeNode[]} nodes
 * @param {NameSet} names
 */
export function matchedRows(nodes, names) {
  return nodes.flatMap(({ rows }) => rows.filter(({ stack }) => holdsAny(stack, names)));
}

/**
 * Returns a function that tells whether a match lies beyond a node of this tree.
 * @param {TreeNode} root
 * @param {NameSet} names
 */
function matchLookout(root, names) {
  const depthOfLastMatch = new Int32Array(root.rows.reduce((most, row) => Math.max(most, row.id + 1), 0));
  for (const { id, stack } of root.rows) {
    let depth = stack.length;
    while (depth > 0 && !names[stack[depth - 1]]) depth -= 1;
    depthOfLastMatch[id] = depth;
  }
  return (/** @type {TreeNode} */ node) => node.rows.some((row) => depthOfLastMatch[row.id] > node.depth);
}

/** The matching frames of a tree, in the order of a walk with parents first. */
export class Matches {
  #leadsToMatch;
  /** @type {{ node: TreeNode, place: number } | undefined} The match that was last stepped to. */
  #latest;

  /**
   * @param {TreeNode} root
   * @param {NameSet} names
   */
  constructor(root, names) {
    this.root = root;
    this.names = names;
    this.#leadsToMatch = matchLookout(root, names);
    const found = new Set();
    this.frames = this.#countBefore(undefined, (name) => found.add(name));
    this.functions = found.size;
  }

  /**
   * How many matches the walk meets before a node, or in all.
   * @param {TreeNode | undefined} end
   * @param {(name: number) => void} [onMatch]
   */
  #countBefore(end, onMatch) {
    const leadingToEnd = new Set(end?.lineage());
    let frames = 0;
    /** @param {number} name */
    const count = (name) => {
      if (!this.names[name]) return;
      onMatch?.(name);
      frames += 1;
    };
    // The frames of a lone row are counted where they stand, which spares building most of the tree.
    const isLone = (/** @type {TreeNode} */ node) => node.rows.length === 1 && !leadingToEnd.has(node);
    const enters = (/** @type {TreeNode} */ node) => !isLone(node) && this.#leadsToMatch(node);
    /** @type {TreeNode | undefined} */
    let node = this.root;
    for (; node && node !== end; node = nextInWalk(node, enters)) {
      count(node.name);
      if (isLone(node) && node.width > 0) node.rows[0].stack.subarray(node.depth).forEach(count);
    }
    return frames;
  }

  /**
   * The match after or before `from`, going round at the ends, and its place among all, from 0.
   * @param {TreeNode} from
   * @param {1 | -1} direction
   */
  step(from, direction) {
    if (this.frames === 0) return undefined;
    const walk = direction === 1 ? nextInWalk : previousInWalk;
    let node = from;
    do node = walk(node, this.#leadsToMatch) ?? this.root;
    while (!this.names[node.name]);
    const earlier = this.#latest?.node === from ? this.#latest.place : undefined;
    const place = earlier === undefined ? this.#countBefore(node) : (earlier + direction + this.frames) % this.frames;
    return (this.#latest = { node, place });
  }
}
