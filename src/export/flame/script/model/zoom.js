// A zoom, and its name in the URL.
//
// `17.3` is the third frame of the payload's stack 17, which stays the same frame when the order, the time or the
// threads change. A zoom to several siblings adds their names, so that it keeps to them too: `17.3~k.2.1` has the
// names k, k + 2 and k + 3, in base 36. Where the stacks are in the input's order, and siblings may share a name,
// the id of its last stack follows: `17.3~k.2.1~95`. A bare `42` counts frames from the root, parents first.

/** @import { Order } from "./payload.js" */
/** @import { Stack } from "./profile.js" */
import { TreeNode, nextInWalk } from "./tree.js";

/** @typedef {TreeNode[]} Zoom One or more siblings, from left to right, which fill the graph's width. */

/**
 * The name of a zoom; empty for the root.
 * @param {Zoom} zoom
 */
export function zoomName(zoom) {
  const [{ rows, depth, rules }] = zoom;
  if (depth === 0) return "";
  const parts = [`${rows[0].id}.${depth}`];
  if (zoom.length > 1) {
    const names = [...new Set(zoom.map(({ name }) => name))].sort((a, b) => a - b);
    parts.push(names.map((name, at) => (name - (names[at - 1] ?? 0)).toString(36)).join("."));
    if (rules.order === "input") parts.push(String(zoom[zoom.length - 1].rows[0].id));
  }
  return parts.join("~");
}

/**
 * The deepest node of the tree on the way along `path`.
 * @param {TreeNode} root
 * @param {Iterable<number>} path
 * @param {number} rowId Tells apart the siblings of one name in a flame chart.
 */
function descend(root, path, rowId) {
  let node = root;
  for (const name of path) {
    const namesakes = node.children.filter((child) => child.name === name);
    if (namesakes.length === 0) break;
    node = namesakes.findLast((child) => child.rows[0].id <= rowId) ?? namesakes[0];
  }
  return node;
}

/**
 * @param {TreeNode} root
 * @param {number} place
 * @param {Order} order The order in which frames are counted.
 */
function nodeAtPlace(root, place, order) {
  /** @type {TreeNode | undefined} */
  let node = TreeNode.root(root.rows, { ...root.rules, order });
  for (let count = 0; node && count < place; count += 1) node = nextInWalk(node, () => true);
  return node ? descend(root, node.rows[0]?.stack.subarray(0, node.depth) ?? [], node.rows[0]?.id) : root;
}

/**
 * The zoom that has this name. If the tree lacks its frames, the nearest of their callers takes their place.
 * @param {string} name
 * @param {TreeNode} root
 * @param {(rowId: number) => Stack | undefined} stackOf A stack of the payload, shaped as the tree's are.
 * @param {Order} countingOrder
 * @returns {Zoom}
 */
export function findZoom(name, root, stackOf, countingOrder) {
  if (/^\d+$/.test(name)) return [nodeAtPlace(root, Number(name), countingOrder)];
  const parts = /^(\d+)\.([1-9]\d*)(?:~([\da-z.]+)(?:~(\d+))?)?$/.exec(name);
  if (!parts) return [root];
  const [rowId, depth] = [parts[1], parts[2]].map(Number);
  const [, , , steps, lastRowId] = parts;
  const node = descend(root, stackOf(rowId)?.subarray(0, steps ? depth - 1 : depth) ?? [], rowId);
  if (!steps || node.depth < depth - 1) return [node];

  let sum = 0;
  const names = new Set(steps.split(".").map((step) => (sum += Number.parseInt(step, 36))));
  const isInOrder = root.rules.order === "input" && lastRowId !== undefined;
  const isBetween = (/** @type {number} */ id) => !isInOrder || (rowId <= id && id <= Number(lastRowId));
  const siblings = node.children.filter((child) => names.has(child.name) && isBetween(child.rows[0].id));
  return siblings.length > 0 ? siblings : [node];
}

/**
 * Whether the node is drawn under this zoom, be it as a caller.
 * @param {TreeNode} node
 * @param {Zoom} zoom
 */
export function isInZoom(node, zoom) {
  const [top] = zoom;
  return node.depth < top.depth ? top.lineage()[node.depth] === node : zoom.includes(node.lineage()[top.depth]);
}

/** @param {TreeNode[]} nodes */
export function widthOfAll(nodes) {
  return nodes.reduce((sum, node) => sum + node.width, 0);
}
