// Which names a pattern matches, and how much of the weight that is.

/** @import { NameSet } from "./shape.js" */
/** @import { TreeNode } from "./tree.js" */
import { Matcher } from "../pattern/matcher.js";
import { PatternError, literal, parsePattern } from "../pattern/syntax.js";
import { holdsAny } from "./shape.js";
import { nextInWalk, previousInWalk } from "./tree.js";

/**
 * @typedef {object} Search
 * @property {NameSet} names
 * @property {string} [fault] Why the text was not used as a pattern, but matched as it stands.
 */

/**
 * @param {string[]} names
 * @param {string} text
 * @param {boolean} ignoreCase
 * @returns {Search | undefined} None for no text.
 */
export function searchNames(names, text, ignoreCase) {
  if (text === "") return undefined;
  try {
    const matcher = new Matcher(parsePattern(text, ignoreCase));
    return { names: Uint8Array.from(names, (name) => Number(matcher.matches(name))) };
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    const plain = new RegExp(literal(text), ignoreCase ? "i" : "");
    return { names: Uint8Array.from(names, (name) => Number(plain.test(name))), fault: error.message };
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

/**
 * How many frames of the tree match, and how many distinct names they have.
 * @param {TreeNode} root
 * @param {NameSet} names
 */
export function countMatches(root, names) {
  const leadsToMatch = matchLookout(root, names);
  const found = new Set();
  let frames = 0;
  /** @param {number} name */
  const count = (name) => {
    if (!names[name]) return;
    found.add(name);
    frames += 1;
  };
  // The frames of a lone row are counted where they stand, which spares building most of the tree.
  const enters = (/** @type {TreeNode} */ node) => node.rows.length > 1 && leadsToMatch(node);
  for (let node = /** @type {TreeNode | undefined} */ (root); node; node = nextInWalk(node, enters)) {
    count(node.name);
    if (node.rows.length > 1 || node.width === 0) continue;
    const { stack } = node.rows[0];
    for (let depth = node.depth; depth < stack.length; depth += 1) count(stack[depth]);
  }
  return { frames, functions: found.size };
}

/**
 * The matching node after or before `from`, going round at the ends.
 * @param {TreeNode} root
 * @param {TreeNode} from
 * @param {NameSet} names
 * @param {1 | -1} direction
 */
export function nextMatch(root, from, names, direction) {
  const leadsToMatch = matchLookout(root, names);
  const walk = direction === 1 ? nextInWalk : previousInWalk;
  let rounds = 0;
  for (let node = from; rounds < 2;) {
    node = walk(node, leadsToMatch) ?? root;
    if (names[node.name]) return node;
    if (node === root) rounds += 1;
  }
  return undefined;
}
