// The panels of the SVG: the main graph and, in a diff, that of the stacks that vanished.

/** @import { Painter } from "../graph/paint.js" */
/** @import { Scene } from "../graph/scene.js" */
/** @import { Profile, Row, Sides } from "../model/profile.js" */
/** @import { NameSet } from "../model/shape.js" */
import { html } from "../graph/dom.js";
import { Graph } from "../graph/graph.js";
import { painterByChange, painterByName, painterOfVanished } from "../graph/paint.js";
import { drawnRows, nameOfWhole } from "../graph/scene.js";
import { reshape, reversing } from "../model/shape.js";
import { TreeNode } from "../model/tree.js";
import { points } from "../model/units.js";
import { findZoom, zoomName } from "../model/zoom.js";

/** @typedef {{ onZoom: (zoomName: string, isStep: boolean) => void, onMark: () => void }} PanelEvents */

/**
 * @typedef {object} PanelKind
 * @property {string} id The id of the panel's element in the still picture, and the prefix of its zooms' names.
 * @property {TreeNode} root
 * @property {keyof Sides} side
 * @property {Painter} painter
 * @property {HTMLElement[]} legend
 */

class Panel {
  /**
   * @param {Profile} profile
   * @param {PanelKind} kind
   * @param {PanelEvents} events
   */
  constructor(profile, kind, { onZoom, onMark }) {
    const { look } = profile.payload;
    this.profile = profile;
    this.id = kind.id;
    this.root = kind.root;
    this.side = kind.side;
    this.painter = kind.painter;
    this.graph = new Graph({
      id: kind.id,
      label: `Flame graph, ${kind.id}`,
      look,
      growsDown: look.inverted,
      onZoom: (zoom, isStep) =>
        onZoom(zoom[0].depth === 0 && kind.id === "main" ? "" : `${kind.id}-${zoomName(zoom) || 0}`, isStep),
      onMark,
    });
    const lines = [...document.querySelectorAll(`#${kind.id} > text:not(.key, .empty)`)];
    const headings = lines.map((line) =>
      html("div", { class: line.getAttribute("class") ?? "" }, line.firstChild?.textContent ?? ""),
    );
    const legend = kind.legend.length > 0 && html("div", { class: "legend" }, ...kind.legend);
    this.element = html("section", {}, ...headings, legend, this.graph.element);
  }

  /**
   * Whether a zoom of the URL is in this panel.
   * @param {string} name
   */
  holds(name) {
    return name.startsWith(`${this.id}-`);
  }

  /**
   * @param {string} name The zoom of the URL.
   * @param {NameSet | undefined} match
   * @returns {Scene}
   */
  sceneFor(name, match) {
    const { profile, root, side, painter } = this;
    const { payload } = profile;
    const stackOf = (/** @type {number} */ id) => root.rows.find((row) => row.id === id)?.stack;
    const zoom = findZoom(this.holds(name) ? name.slice(this.id.length + 1) : "", root, stackOf, root.rules.order);
    const measure = payload.measures[payload.measure];
    const whole = { ...root.total, after: measure.hasSigns ? root.width : root.total.after };
    const wholeName = nameOfWhole(payload, payload.measure, false);
    const isReversed = payload.look.reversed;
    return { payload, measure, root, zoom, whole, wholeName, side, isReversed, painter, marks: { match } };
  }
}

/**
 * The main panel comes first.
 * @param {Profile} profile
 * @param {PanelEvents} events
 */
export function panelsOf(profile, events) {
  const { payload } = profile;
  const { look, diff, measure, colourings, names } = payload;
  const selected = profile.select({ measure });
  const rows = drawnRows(look.reversed ? reshape(selected, reversing) : selected, payload, measure);
  const order = look.order ?? "alnum";
  const root = TreeNode.root(rows, { order, widthOf: (row) => Math.abs(row.after) });
  const painter = diff
    ? painterByChange(root, { by: "share", ...diff, bySelf: diff.bySelf && !look.reversed, describe: points })
    : painterByName(colourings[0], names);
  /** @type {PanelKind[]} */
  const kinds = [{ id: "main", root, side: "after", painter, legend: [] }];

  const vanishedWidth = (/** @type {Row} */ row) => (row.after === 0 ? row.before : 0);
  if (diff && rows.some(vanishedWidth)) {
    const vanished = TreeNode.root(rows, { order, widthOf: vanishedWidth, isOfVanished: true });
    const gonePainter = painterOfVanished(diff.negate);
    kinds.push({ id: "vanished", root: vanished, side: "before", painter: gonePainter, legend: gonePainter.legend() });
  }
  return kinds.map((kind) => new Panel(profile, kind, events));
}
