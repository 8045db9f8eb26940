// Which names a pattern matches, and how much of the weight that is.

/** @import { NameSet } from "./shape.js" */
/** @import { TreeNode } from "./tree.js" */
import { Matcher } from "../pattern/matcher.js";
import { PatternError, literal, parsePattern } from "../pattern/syntax.js";
import { holdsAny } from "./shape.js";
import { nextInWalk } from "./tree.js";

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
 * How many frames of the tree match, and how many distinct names they have.
 * @param {TreeNode} root
 * @param {NameSet} names
 */
export function countMatches(root, names) {
  const found = new Set();
  let frames = 0;
  // The frames of a lone row are counted where they stand, which spares building most of the tree.
  const enters = (/** @type {TreeNode} */ node) => node.rows.length > 1 && leadsToMatch(node, names);
  for (let node = /** @type {TreeNode | undefined} */ (root); node; node = nextInWalk(node, enters)) {
    const beyond = node.rows.length === 1 && node.width > 0 ? node.rows[0].stack.subarray(node.depth) : [];
    for (const name of [node.name, ...beyond]) {
      if (!names[name]) continue;
      found.add(name);
      frames += 1;
    }
  }
  return { frames, functions: found.size };
}

/**
 * @param {TreeNode} node
 * @param {NameSet} names
 */
function leadsToMatch({ rows, depth }, names) {
  return rows.some((row) => holdsAny(row.stack, names, depth));
}

/**
 * The matching node after or before `from`, going round at the ends.
 * @param {TreeNode} root
 * @param {TreeNode} from
 * @param {NameSet} names
 * @param {1 | -1} direction
 */
export function nextMatch(root, from, names, direction) {
  const enters = (/** @type {TreeNode} */ node) => leadsToMatch(node, names);
  const step = direction === 1 ? (/** @type {TreeNode} */ node) => nextInWalk(node, enters) ?? root : stepBack;
  /** @param {TreeNode} node */
  function stepBack(node) {
    if (node.parent && node.index === 0) return node.parent;
    let last = node.parent?.children[node.index - 1] ?? root;
    while (enters(last) && last.children.length > 0) last = last.children[last.children.length - 1];
    return last;
  }
  let rounds = 0;
  for (let node = step(from); rounds < 2; node = step(node)) {
    if (names[node.name]) return node;
    if (node === root) rounds += 1;
  }
  return undefined;
}
