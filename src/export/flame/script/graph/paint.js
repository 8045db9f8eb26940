// The colours of frames, and the legends that explain them. `change.rs` has the same scale for a diff.

/** @import { Colouring } from "../model/payload.js" */
/** @import { Sides } from "../model/profile.js" */
/** @import { TreeNode } from "../model/tree.js" */
import { shiftOf, totalOf } from "../model/profile.js";
import { nextInWalk } from "../model/tree.js";
import { html, svg } from "./dom.js";

/** @typedef {{ fill?: string, class?: string }} Paint A colour, or a class that the style sheets colour. */

/**
 * @typedef {object} Painter
 * @property {(node: TreeNode) => Paint} paint
 * @property {() => HTMLElement[]} legend
 */

/** The strongest colours of a diff are `red6` and `blue6`. */
const STEPS = 6;
/** The step whose colour the frames that vanished get, as in `change.rs`. */
const VANISHED_STEP = -4;
/** The scale spans at least this share, so that a trifle is never painted as the strongest change. */
const MIN_REACH = 0.001;
/** A frame that is thinner than this part of the graph has no say in the scale's ends. */
const MIN_SCALED_SHARE = 0.0001;

/** @param {number} colour */
export function cssColour(colour) {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

/** @param {Paint} paint */
function swatch(paint) {
  return svg("svg", { class: "swatch" }, svg("rect", { ...paint, width: "100%", height: "100%" }));
}

/**
 * @param {Paint} paint
 * @param {string} label
 */
export function legendEntry(paint, label) {
  return html("span", { title: label }, swatch(paint), label);
}

/**
 * @param {Colouring} colouring
 * @param {string[]} names
 * @returns {Painter}
 */
export function painterByName({ colours, wakerColours, legend }, names) {
  const separator = names.indexOf("--");
  /** @param {TreeNode} node */
  const coloursAt = ({ rows, depth }) =>
    wakerColours && depth > 0 && rows[0].stack.subarray(0, depth - 1).includes(separator) ? wakerColours : colours;
  return {
    paint(node) {
      const colour = coloursAt(node)[node.name];
      // The root and the roots of gain and loss are no functions, and have no colour.
      return colour === undefined ? { class: "caller" } : { fill: cssColour(colour) };
    },
    legend: () => legend.map(({ label, colour }) => legendEntry({ fill: cssColour(colour) }, label)),
  };
}

/**
 * @param {number} step From `-STEPS`, the greatest fall, to `STEPS`.
 * @param {boolean} negate
 * @returns {Paint}
 */
function paintOfStep(step, negate) {
  return { class: step === 0 ? "same" : `${step > 0 !== negate ? "red" : "blue"}${Math.abs(step)}` };
}

/**
 * @typedef {object} ChangeRules
 * @property {"share" | "absolute"} by
 * @property {boolean} bySelf Whether a frame's change leaves out that of its children.
 * @property {boolean} negate
 * @property {(change: number) => string} describe
 */

/**
 * Colours by change, on a scale that ends at the largest change in the tree.
 * @param {TreeNode} root
 * @param {ChangeRules} rules
 * @returns {Painter}
 */
export function painterByChange(root, { by, bySelf, negate, describe }) {
  const { total } = root;
  /** @param {Sides} weight */
  const change = (weight) => (by === "share" ? shiftOf(weight, total) : weight.after - weight.before);
  const changeOf = (/** @type {TreeNode} */ node) => change(bySelf ? totalOf(node.ownRows()) : node.total);
  const counts = (/** @type {TreeNode} */ node) => node.width >= MIN_SCALED_SHARE * root.width;
  let reach = MIN_REACH * (by === "share" ? 1 : Math.max(total.before, total.after));
  for (let node = /** @type {TreeNode | undefined} */ (root); node; node = nextInWalk(node, counts)) {
    if (counts(node)) reach = Math.max(reach, Math.abs(changeOf(node)));
  }
  return {
    paint(node) {
      const part = changeOf(node) / reach;
      return paintOfStep(Math.sign(part) * Math.min(STEPS, Math.round(Math.abs(part) * STEPS)), negate);
    },
    legend() {
      const swatches = Array.from({ length: 2 * STEPS + 1 }, (_, at) => swatch(paintOfStep(at - STEPS, negate)));
      const what = `${by === "share" ? " points of share" : ""}, ${bySelf ? "self" : "children included"}`;
      const scale = html("span", { class: "scale" }, ...swatches);
      return [html("span", {}, describe(-reach), scale, describe(reach), what)];
    },
  };
}

/**
 * For the stacks that vanished: tells the frames that are gone from their callers that are still there.
 * @param {boolean} negate
 * @returns {Painter}
 */
export function painterOfVanished(negate) {
  const gone = paintOfStep(VANISHED_STEP, negate);
  const present = { class: "caller" };
  return {
    paint: (node) => (node.total.after === 0 ? gone : present),
    legend: () => [legendEntry(gone, "vanished"), legendEntry(present, "still present")],
  };
}
