// The callers or the callees of the chosen function: all of them as a graph, or the direct ones as a list.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Direction } from "../model/around.js" */
/** @import { Cost } from "../model/functions.js" */
/** @import { Look } from "../model/payload.js" */
/** @import { TreeNode } from "../model/tree.js" */
/** @import { PageAddress } from "./state.js" */
import { html } from "../graph/dom.js";
import { Graph } from "../graph/graph.js";
import { shortened } from "../graph/label.js";
import { remembering } from "../model/remembering.js";
import { grouped } from "../model/units.js";
import { zoomName } from "../model/zoom.js";
import { figureColumns } from "./columns.js";
import { Grid } from "./grid.js";

export class Neighbours {
  #heading = html("h3");

  /**
   * @param {Direction} key Also the key of the state that holds this graph's zoom.
   * @param {string} title
   * @param {Look} look
   * @param {PageAddress} address
   * @param {{ choose: (name: number) => void, onMark: () => void }} actions
   */
  constructor(key, title, look, address, { choose, onMark }) {
    this.title = title;
    this.graph = new Graph({
      id: key,
      label: title,
      look,
      growsDown: true,
      onZoom: (zoom, isStep) =>
        isStep ? address.adjust(key, zoomName(zoom)) : address.change({ [key]: zoomName(zoom) }),
      onMark,
    });
    this.list = new Grid(`direct-${key}`, title, (/** @type {Cost} */ cost) => choose(cost.key));
    this.element = html("div", { class: "pane" }, this.#heading, this.graph.element, this.list.element);
  }

  /** The order depends on the scene only through its root. */
  #itemsOf = remembering((/** @type {TreeNode} */ root) =>
    root.children.map(({ name, total }) => ({ key: name, total, self: total })),
  );

  /**
   * @param {Scene} scene
   * @param {boolean} isList
   */
  show(scene, isList) {
    const { root, payload } = scene;
    const count = ` ${grouped(root.children.length)} direct`;
    this.#heading.hidden = this.graph.element.hidden = isList;
    this.list.element.hidden = !isList;
    if (!isList) {
      const widths = payload.diff ? ", as wide as their heavier side" : "";
      this.#heading.replaceChildren(this.title, html("small", {}, count + widths));
      return this.graph.show(scene);
    }
    const items = this.#itemsOf(root);
    const figures = figureColumns(["total"], scene, items);
    const { rank } = figures[figures.length - 1];
    items.sort((a, b) => rank(b) - rank(a) || a.key - b.key);
    const content = (/** @type {Cost} */ cost, /** @type {number} */ room) => [shortened(cost.key, room, payload)];
    this.list.show({
      columns: [{ id: "name", heading: [this.title, html("small", {}, count)], content }, ...figures],
      items,
      titleOf: (cost) => payload.names[cost.key],
      empty: "None.",
    });
  }
}
