// A zoom, and its name in the URL.
//
// `17.3` is the third frame of the payload's stack 17, which stays the same frame when the order, the
// time or the threads change. `17.3~40` is that frame and the 39 siblings to its right. A bare `42` counts
// frames from the root, parents first.

/** @import { Order } from "./payload.js" */
/** @import { Stack } from "./profile.js" */
import { TreeNode, nextInWalk } from "./tree.js";

/** @typedef {TreeNode[]} Zoom One or more neighbouring siblings, which fill the graph's width. */

/**
 * The name of a zoom; empty for the root.
 * @param {Zoom} zoom
 */
export function zoomName(zoom) {
  const [{ rows, depth }] = zoom;
  return depth === 0 ? "" : `${rows[0].id}.${depth}${zoom.length > 1 ? `~${zoom.length}` : ""}`;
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
 * The zoom that has this name. If the tree lacks that frame, the nearest of its callers takes its place.
 * @param {string} name
 * @param {TreeNode} root
 * @param {(rowId: number) => Stack | undefined} stackOf A stack of the payload, shaped as the tree's are.
 * @param {Order} countingOrder
 * @returns {Zoom}
 */
export function findZoom(name, root, stackOf, countingOrder) {
  if (/^\d+$/.test(name)) return [nodeAtPlace(root, Number(name), countingOrder)];
  const parts = /^(\d+)\.(\d+)(?:~([1-9]\d*))?$/.exec(name);
  if (!parts) return [root];
  const [rowId, depth, count] = parts.slice(1).map((part) => Number(part ?? 1));
  const node = descend(root, stackOf(rowId)?.subarray(0, depth) ?? [], rowId);
  return node.parent && node.depth === depth ? node.parent.children.slice(node.index, node.index + count) : [node];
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
