// The callers or the callees of the chosen function: all of them as a graph, or the direct ones as a list.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Look } from "../model/payload.js" */
/** @import { PageAddress } from "./state.js" */
import { button, html, setChildren } from "../graph/dom.js";
import { Graph } from "../graph/graph.js";
import { shortened } from "../graph/label.js";
import { shareOf } from "../model/profile.js";
import { percent, scaled } from "../model/units.js";
import { zoomName } from "../model/zoom.js";
import { NAME_GLYPH_WIDTH, scrollingList } from "./widgets.js";

const MAX_LISTED = 300;
/** In pixels: what a row of the list takes besides its name. */
const FIGURES_WIDTH = 150;

export class Neighbours {
  #count = html("small");

  /**
   * @param {"callers" | "callees"} key The key of the state that holds this graph's zoom.
   * @param {string} title
   * @param {Look} look
   * @param {PageAddress} address
   * @param {(name: number) => void} choose
   */
  constructor(key, title, look, address, choose) {
    this.choose = choose;
    this.graph = new Graph({
      id: key,
      label: title,
      look,
      growsDown: true,
      onZoom: (zoom) => address.change({ [key]: zoomName(zoom) }),
    });
    this.list = scrollingList(`direct-${key}`, title);
    this.element = html("div", { class: "pane" }, html("h3", {}, title, this.#count), this.graph.element, this.list);
  }

  /**
   * @param {Scene} scene
   * @param {boolean} isList
   */
  show(scene, isList) {
    const { root, measure, payload } = scene;
    this.#count.textContent = ` ${root.children.length} direct`;
    this.graph.element.hidden = isList;
    this.list.hidden = !isList;
    if (!isList) return this.graph.show(scene);
    const room = Math.max(8, Math.floor((this.element.clientWidth - FIGURES_WIDTH) / NAME_GLYPH_WIDTH));
    const rows = root.children.slice(0, MAX_LISTED).map(({ name, width }) => {
      const share = shareOf(width, root.width);
      const link = button(shortened(payload.names[name], room), { class: "link" }, () => this.choose(name));
      const figures = [
        html("i", { style: `width:${100 * share}%` }),
        html("span", {}, scaled(width, measure)),
        html("small", {}, percent(share)),
      ];
      const cells = [
        html("div", { class: "name", role: "cell" }, link),
        html("div", { class: "total", role: "cell" }, ...figures),
      ];
      return html("div", { class: "row", role: "row", title: payload.names[name] }, ...cells);
    });
    setChildren(this.list, rows);
  }
}
