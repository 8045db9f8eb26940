// All that a graph shows at one moment, and the words that describe its frames.

/** @import { Measure, Payload } from "../model/payload.js" */
/** @import { Sides } from "../model/profile.js" */
/** @import { Search } from "../model/search.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { TreeNode } from "../model/tree.js" */
/** @import { Zoom } from "../model/zoom.js" */
/** @import { Painter } from "./paint.js" */
import { shareOf, shiftOf, totalOf } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { countMatches, matchedWidth } from "../model/search.js";
import { NO_NAME } from "../model/tree.js";
import { amount, counted, growth, percent, points, scaled, signed } from "../model/units.js";
import { widthOfAll } from "../model/zoom.js";

/**
 * @typedef {object} Scene
 * @property {Payload} payload
 * @property {Measure} measure
 * @property {TreeNode} root
 * @property {Zoom} zoom
 * @property {Sides} total What shares are given of.
 * @property {keyof Sides} side The side of a diff that widths stand for.
 * @property {boolean} isReversed Whether children are callers, so that no frame has self weight by its place.
 * @property {Painter} painter
 * @property {{ match?: NameSet, chosen?: NameSet }} marks The names to highlight.
 */

/**
 * @param {TreeNode} node
 * @param {Payload} payload
 */
export function nameOf(node, payload) {
  return node.name === NO_NAME ? "all" : payload.names[node.name];
}

/**
 * The stack of a node as in folded text, the outermost caller first.
 * @param {TreeNode} node
 * @param {Scene} scene
 */
export function stackText(node, { payload, isReversed }) {
  const names = node
    .lineage()
    .filter(({ name }) => name !== NO_NAME)
    .map((each) => nameOf(each, payload));
  return (isReversed ? names.reverse() : names).join(";");
}

/**
 * `1.63 s, 12.34%`.
 * @param {number} weight
 * @param {Scene} scene
 */
export function weightText(weight, scene, side = scene.side) {
  return `${amount(weight, scene.measure)}, ${percent(shareOf(weight, scene.total[side]))}`;
}

/**
 * The weight of the stacks that end in the node's function, where the tree tells it.
 * @param {TreeNode} node
 * @param {Scene} scene
 */
function selfOf(node, { isReversed, root }) {
  if (!isReversed) return totalOf(node.ownRows());
  return node.depth === 1 && root.name === NO_NAME ? node.total : undefined;
}

/**
 * Labels and values that describe a frame or a bundle, as `caption.rs` does.
 * @param {TreeNode[]} nodes
 * @param {Scene} scene
 * @returns {[string, string][]}
 */
export function factsOf(nodes, scene) {
  const { measure, payload } = scene;
  const total = totalOf(nodes.map((node) => node.total));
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
  const width = widthOfAll(nodes);
  if (nodes[0].rules.isOfVanished) facts.push(["vanished", weightText(width, scene)]);
  facts.push(
    ["before", weightText(total.before, scene, "before")],
    ["after", weightText(total.after, scene, "after")],
    ["change", `${signed(total.after - total.before, (size) => amount(size, measure))}, ${growth(total)}`],
    ["share", `${points(shiftOf(total, scene.total))} points`],
  );
  if (!self) return facts;
  const sides = `${scaled(self.before, measure)} → ${amount(self.after, measure)}`;
  return [...facts, ["self", `${sides}, ${points(shiftOf(self, scene.total))} points`]];
}

const countMatchesOnce = remembering(countMatches);

/**
 * What a search found: `Matched 571 ms, 1.77% · 912 frames of 1 function`.
 * @param {Search} search
 * @param {Scene} scene
 */
export function searchStatus({ names, fault }, scene) {
  const { frames, functions } = countMatchesOnce(scene.root, names);
  const weight = weightText(matchedWidth([scene.root], names), scene);
  const parts = [`Matched ${weight}${scene.payload.diff ? ` of ${scene.side}` : ""}`];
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
  return `Zoomed to ${weightText(width, scene)}${matched}`;
}
