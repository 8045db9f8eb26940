// Where the frames of a zoom lie. Only what is wide enough to see is looked at.

/** @import { Look } from "../model/payload.js" */
/** @import { TreeNode } from "../model/tree.js" */
/** @import { Zoom } from "../model/zoom.js" */
import { isInZoom, widthOfAll } from "../model/zoom.js";

/** In pixels: the narrowest frame that is drawn by itself, and the width at which a bundle is full. */
const THINNEST = 1.5;
const FULL_BUNDLE = 24;
/** In pixels: a match that is stepped to is made at least this wide. */
const READABLE = 48;

/**
 * @typedef {object} Box
 * @property {"caller" | "frame" | "bundle"} kind A caller lies between the root and the zoom. A bundle stands
 *   for neighbours that are too thin or too deep to draw, so that a zoom can reach them.
 * @property {TreeNode[]} nodes One, unless the box is a bundle.
 * @property {number} x In pixels.
 * @property {number} width
 */

/**
 * @typedef {object} Layout
 * @property {Box[][]} rows For each depth, its boxes from left to right.
 * @property {(node: TreeNode) => { x: number, width: number }} placeOf Also for a node in a bundle.
 */

/**
 * The width of the narrowest frame that is drawn by itself.
 * @param {number} pixels The graph's width.
 * @param {Look} look
 */
function thinnestFrame(pixels, look) {
  return Math.max(THINNEST, look.minPixels, look.minShare * pixels);
}

/**
 * The zoom under which a frame can be read. That is the present one if it will do, and else the widest that does.
 * @param {TreeNode} node
 * @param {Zoom} zoom
 * @param {number} pixels The graph's width.
 * @param {Look} look
 * @returns {Zoom}
 */
export function zoomShowing(node, zoom, pixels, look) {
  const least = Math.max(Math.min(READABLE, pixels / 4), thinnestFrame(pixels, look));
  const shows = (/** @type {Zoom} */ each) =>
    node.width * pixels >= least * widthOfAll(each) && node.depth - each[0].depth <= look.maxDepth;
  if (isInZoom(node, zoom) && shows(zoom)) return zoom;
  return [node.lineage().find((caller) => shows([caller])) ?? node];
}

/**
 * @param {Zoom} zoom
 * @param {number} pixels The graph's width.
 * @param {Look} look
 * @returns {Layout}
 */
export function layOut(zoom, pixels, look) {
  const [top] = zoom;
  const scale = pixels / widthOfAll(zoom);
  const thinnest = thinnestFrame(pixels, look);
  // The zoom's frames stand side by side, even where others lie between them in the whole graph.
  let edge = 0;
  const offsetsInZoom = new Map(zoom.map((node) => [node, (edge += node.width) - node.width]));
  const offsetOf = (/** @type {TreeNode} */ node) => offsetsInZoom.get(node) ?? node.offset;
  /** @type {Box[][]} */
  const rows = (top.parent?.lineage() ?? []).map((node) => [{ kind: "caller", nodes: [node], x: 0, width: pixels }]);

  /** @type {Box[]} */
  let row = [];
  if (widthOfAll(zoom) > 0) placeSiblings(row, zoom, (node) => offsetOf(node) * scale, scale, THINNEST);
  while (row.length > 0) {
    rows.push(row);
    const least = rows.length - top.depth > look.maxDepth ? Infinity : thinnest;
    const parents = row.filter((box) => box.kind === "frame");
    row = [];
    for (const { nodes, x } of parents)
      placeSiblings(row, nodes[0].children, (node) => x + node.offset * scale, scale, least);
  }

  /** @param {TreeNode} node */
  const placeOf = (node) => {
    if (node.depth < top.depth) return { x: 0, width: pixels };
    const offset = node
      .lineage()
      .slice(top.depth)
      .reduce((sum, each) => sum + offsetOf(each), 0);
    return { x: offset * scale, width: node.width * scale };
  };
  return { rows, placeOf };
}

/**
 * @param {Box[]} row Gets the boxes.
 * @param {TreeNode[]} siblings
 * @param {(node: TreeNode) => number} leftOf Where one starts, in pixels.
 * @param {number} scale The pixels of a unit of weight.
 * @param {number} least The width of the narrowest that gets a box of its own.
 */
function placeSiblings(row, siblings, leftOf, scale, least) {
  /** @type {Box | undefined} */
  let bundle;
  for (const node of siblings) {
    const x = leftOf(node);
    const width = node.width * scale;
    if (width >= least) {
      bundle = undefined;
      row.push({ kind: "frame", nodes: [node], x, width });
    } else if (bundle && bundle.width < FULL_BUNDLE && x - bundle.x - bundle.width < 1) {
      bundle.nodes.push(node);
      bundle.width = x + width - bundle.x;
    } else {
      bundle = { kind: "bundle", nodes: [node], x, width };
      row.push(bundle);
    }
  }
}

/**
 * The box under a point of the row. One that is thinner than a pixel is given a pixel.
 * @param {Box[] | undefined} row
 * @param {number} x
 */
export function boxAt(row, x) {
  const covers = (/** @type {Box} */ box, slack = 0) => box.x - slack <= x && x < box.x + box.width + slack;
  return row?.find((box) => covers(box)) ?? row?.find((box) => covers(box, 1));
}
