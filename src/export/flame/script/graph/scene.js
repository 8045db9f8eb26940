// All that a graph shows at one moment, and the words that describe its frames.

/** @import { Cost } from "../model/functions.js" */
/** @import { Measure, Payload } from "../model/payload.js" */
/** @import { Row, Sides } from "../model/profile.js" */
/** @import { Search } from "../model/search.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { TreeNode } from "../model/tree.js" */
/** @import { Zoom } from "../model/zoom.js" */
/** @import { Painter } from "./paint.js" */
import { magnitudeOf, shareOf, shiftOf, totalOf } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { Matches, matchedRows, matchedWidth } from "../model/search.js";
import { isSignRoot, underSignRoot } from "../model/signs.js";
import { NO_NAME } from "../model/tree.js";
import { amount, counted, growth, percent, points, scaled, signed } from "../model/units.js";
import { widthOfAll } from "../model/zoom.js";
import { shortened } from "./label.js";

/**
 * @typedef {object} Scene
 * @property {Payload} payload
 * @property {Measure} measure
 * @property {TreeNode} root
 * @property {Cost} [rootCost] If the root is a function. Its rows then count a stack once for each neighbour.
 * @property {Zoom} zoom
 * @property {Sides} whole What shares are of.
 * @property {string} wholeName What people call that, unless it is a side of a diff.
 * @property {keyof Sides} side The side of a diff that widths stand for.
 * @property {boolean} isReversed Whether children are callers, so that no frame has self weight by its place.
 * @property {Painter} painter
 * @property {{ match?: NameSet, chosen?: NameSet }} marks The names to highlight.
 */

/**
 * The rows as a graph draws them: under the roots of gain and loss, and with what they lack of `--total`.
 * @param {Row[]} rows
 * @param {Payload} payload
 * @param {number} measure
 * @returns {Row[]}
 */
export function drawnRows(rows, payload, measure) {
  const { hasSigns } = payload.measures[measure];
  const rooted = hasSigns ? rows.map((row) => ({ ...row, stack: underSignRoot(row.stack, row.after, payload) })) : rows;
  const { total, diff, stacks } = payload;
  if (total === null || measure !== payload.measure) return rooted;
  const { before, after } = magnitudeOf(rows);
  const lacking = { before: diff ? total - before : 0, after: total - after };
  return [...rooted, { id: stacks.shared.length, stack: new Int32Array(), ...lacking }];
}

/**
 * What people call the whole that shares are of.
 * @param {Payload} payload
 * @param {number} measure
 * @param {boolean} isNarrowed
 */
export function nameOfWhole(payload, measure, isNarrowed) {
  if (payload.total !== null && measure === payload.measure) return "--total";
  if (isNarrowed) return "the selection";
  return payload.measures[measure].hasSigns ? "all change" : "all";
}

/**
 * @param {TreeNode} node
 * @param {Payload} payload
 */
export function nameOf(node, payload) {
  return node.name === NO_NAME ? "all" : payload.names[node.name];
}

/**
 * @param {TreeNode} node
 * @param {number} room In columns.
 * @param {Payload} payload
 */
export function labelOf(node, room, payload) {
  return node.name === NO_NAME ? "all" : shortened(node.name, room, payload);
}

/**
 * The profile's own names that lead from the graph's root to a node.
 * @param {TreeNode} node
 * @param {Payload} payload
 */
export function pathOf(node, payload) {
  return node.lineage().flatMap(({ name }) => (name === NO_NAME || isSignRoot(name, payload) ? [] : [name]));
}

/**
 * @param {Measure} measure
 * @param {keyof Sides} side
 */
export function unitOf({ unit, unitBefore }, side) {
  return side === "before" ? (unitBefore ?? unit) : unit;
}

/**
 * `12.34% of all`.
 * @param {number} weight
 * @param {Scene} scene
 */
function shareText(weight, scene, side = scene.side) {
  return `${percent(shareOf(weight, scene.whole[side]))} of ${scene.payload.diff ? side : scene.wholeName}`;
}

/**
 * `1.63 s of cpu, 12.34% of all`.
 * @param {number} weight
 * @param {Scene} scene
 */
export function weightText(weight, scene, side = scene.side) {
  return `${amount(weight, unitOf(scene.measure, side))}, ${shareText(weight, scene, side)}`;
}

/**
 * `20 → 70 samples`.
 * @param {Sides} weight
 * @param {Measure} measure
 */
export function sidesText({ before, after }, { unit, unitBefore }) {
  return `${unitBefore ? amount(before, unitBefore) : scaled(before, unit)} → ${amount(after, unit)}`;
}

/**
 * The weight of the stacks that end in the node's function, where the tree tells it.
 * @param {TreeNode} node
 * @param {Scene} scene
 */
function selfOf(node, { isReversed, root, rootCost, measure }) {
  if (node === root && rootCost) return rootCost.self;
  if (!isReversed) return totalOf(node.ownRows());
  return node.depth === (measure.hasSigns ? 2 : 1) && root.name === NO_NAME ? node.total : undefined;
}

/**
 * Labels and values that describe a frame or a bundle, as `caption.rs` does.
 * @param {TreeNode[]} nodes
 * @param {Scene} scene
 * @returns {[string, string][]}
 */
export function factsOf(nodes, scene) {
  const { measure, payload } = scene;
  const total = nodes[0] === scene.root && scene.rootCost ? scene.rootCost.total : totalOf(nodes.map((n) => n.total));
  const self = nodes.length === 1 ? selfOf(nodes[0], scene) : undefined;
  /** @type {[string, string][]} */
  const facts = [];
  const annotation = nodes.length === 1 ? payload.annotations[nodes[0].name] : undefined;
  if (annotation?.title) facts.push(["note", annotation.title]);
  if (annotation?.href) facts.push(["link", annotation.href]);
  if (!payload.diff) {
    facts.push(["total", weightText(total.after, scene)]);
    if (self) facts.push(["self", self.after === 0 ? "0" : weightText(self.after, scene)]);
    return facts;
  }
  if (nodes[0].rules.isOfVanished) facts.push(["vanished", weightText(widthOfAll(nodes), scene)]);
  facts.push(["before", weightText(total.before, scene, "before")], ["after", weightText(total.after, scene, "after")]);
  const change = signed(total.after - total.before, (size) => amount(size, measure.unit));
  if (!measure.unitBefore) facts.push(["change", `${change}, ${growth(total)}`]);
  facts.push(["share", `${points(shiftOf(total, scene.whole))} points`]);
  if (self) facts.push(["self", `${sidesText(self, measure)}, ${points(shiftOf(self, scene.whole))} points`]);
  return facts;
}

/**
 * The totals of a diff: `100 samples before, 200 after (+100.00%)`.
 * @param {Sides} total
 * @param {Measure} measure
 */
export function diffSummary(total, { unit, unitBefore }) {
  if (unitBefore) {
    const sides = `${amount(total.before, unitBefore)} before, ${amount(total.after, unit)} after`;
    return `${sides}: unlike measures, so only shares compare`;
  }
  const change = total.before > 0 ? ` (${growth(total)})` : "";
  return `${amount(total.before, unit)} before, ${scaled(total.after, unit)} after${change}`;
}

export const matchesOf = remembering(
  (/** @type {TreeNode} */ root, /** @type {NameSet} */ names) => new Matches(root, names),
);

/**
 * The weight that matches, and its share, as `stack-grep --count` gives them.
 * @param {NameSet} names
 * @param {Scene} scene
 */
export function matchedText(names, scene) {
  const width = matchedWidth([scene.root], names);
  const weight = scene.measure.hasSigns ? totalOf(matchedRows([scene.root], names)).after : width;
  return `${amount(weight, unitOf(scene.measure, scene.side))}, ${shareText(width, scene)}`;
}

/**
 * What a search found: `Matched 571 ms, 1.77% of all · 912 frames of 1 function`.
 * @param {Search} search
 * @param {Scene} scene
 * @param {{ frames: number, functions: number }} found
 */
export function searchStatus({ names, fault }, scene, { frames, functions } = matchesOf(scene.root, names)) {
  const parts = [`Matched ${matchedText(names, scene)}`];
  parts.push(frames === 0 ? "no frames" : `${counted(frames, "frame")} of ${counted(functions, "function")}`);
  if (fault) parts.push(`taken literally, since ${fault}`);
  return parts.join(" · ");
}

/**
 * What the zoom holds; empty without one.
 * @param {Scene} scene
 */
export function zoomStatus(scene) {
  const { zoom, marks } = scene;
  if (zoom[0].depth === 0) return "";
  const width = widthOfAll(zoom);
  const matched = marks.match ? ` · ${percent(matchedWidth(zoom, marks.match) / width)} of it matches` : "";
  return `Zoomed to ${weightText(zoom[0].total.after < 0 ? -width : width, scene)}${matched}`;
}
