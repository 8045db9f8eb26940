// The chosen function's lines with their weights: among their neighbours where the page has the source, and else
// the hottest first.

/** @import { LineCost } from "../model/functions.js" */
/** @import { Payload } from "../model/payload.js" */
/** @import { Profile } from "../model/profile.js" */
/** @import { View } from "./view.js" */
import { html } from "../graph/dom.js";
import { lineCosts } from "../model/functions.js";
import { remembering } from "../model/remembering.js";
import { shownText } from "../model/text.js";
import { figureColumns } from "./columns.js";
import { Grid } from "./grid.js";

/** Lines of source are shown up to this far from one that has weight. `source.rs` embeds as many. */
const MARGIN = 3;

/**
 * A line with or without a cost or, as line 0, the name of a file or a gap in it.
 * @typedef {{ file: number, line: number, cost?: LineCost, isGap?: boolean }} LineItem
 */

/**
 * Each file under its name, the hottest first, with the lines in their order.
 * @param {LineCost[]} costs The hottest first.
 * @param {Payload} payload
 * @returns {LineItem[]}
 */
function listing(costs, { page }) {
  return [...new Set(costs.map(({ file }) => file))].flatMap((file, _, files) => {
    const costAt = new Map(costs.filter((cost) => cost.file === file).map((cost) => [cost.line, cost]));
    const around = [...costAt.keys()].flatMap((hot) =>
      Array.from({ length: 2 * MARGIN + 1 }, (__, at) => hot - MARGIN + at),
    );
    const lines = [...new Set(around)].filter(
      (line) => costAt.has(line) || page?.source[file]?.lines[line] !== undefined,
    );
    lines.sort((a, b) => a - b);
    const items = lines.flatMap((line, at) => {
      const item = { file, line, cost: costAt.get(line) };
      return at > 0 && lines[at - 1] < line - 1 ? [{ file, line: 0, isGap: true }, item] : [item];
    });
    return files.length > 1 ? [{ file, line: 0 }, ...items] : items;
  });
}

export class Lines {
  /** @type {Grid<LineItem>} */
  #grid = new Grid("lines", "Hot lines");
  element = html("div", { class: "pane" }, this.#grid.element);
  #costsOf = remembering(lineCosts);
  /** @type {LineCost[] | undefined} */
  #shownCosts;

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
  }

  /**
   * @param {number} name
   * @param {View} view
   */
  show(name, { linedRows, hide, main: scene }) {
    const costs = this.#costsOf(this.profile, linedRows, name, hide?.names);
    if (costs === this.#shownCosts) return;
    this.#shownCosts = costs;
    const { payload } = scene;
    const figures = figureColumns(["self", "total"], scene, costs);
    const { rank } = figures[figures.length - 1];
    const hottest = costs.toSorted((a, b) => rank(b) - rank(a) || figures[0].rank(b) - figures[0].rank(a));
    const hasSource = costs.some(({ file }) => payload.page?.source[file]);
    /** @type {LineItem[]} */
    const items = hasSource ? listing(hottest, payload) : hottest.map((cost) => ({ ...cost, cost }));
    const pathOf = (/** @type {{ file: number }} */ { file }) => shownText(payload.frames?.files[file] ?? "");
    const fileName = (/** @type {{ file: number }} */ item) => pathOf(item).replace(/^.*[/\\]/, "");
    /** @param {LineItem} item */
    const place = (item) => [html("span", { class: "file" }, fileName(item)), html("span", {}, `:${item.line}`)];
    /** @param {{ file: number }} item */
    const fileTitle = (item) => fileName(item) + (payload.page?.source[item.file]?.remark ?? "");
    /** @param {LineItem} item */
    const source = (item) => {
      if (item.line === 0) return [item.isGap ? html("small", {}, "⋮") : html("b", {}, fileTitle(item))];
      const text = payload.page?.source[item.file]?.lines[item.line] ?? "";
      return [html("small", {}, `${item.line} `), html("code", {}, text)];
    };
    const ofItems = figures.map((column) => ({
      ...column,
      content: (/** @type {LineItem} */ { cost }) => (cost ? column.content(cost, 0) : []),
    }));
    const isOneFile = hasSource && costs.every(({ file }) => file === costs[0].file);
    const heading = [isOneFile ? fileTitle(costs[0]) : "Hot lines"];
    this.element.hidden = costs.length === 0;
    this.element.classList.toggle("source", hasSource);
    this.#grid.show({
      columns: hasSource
        ? [...ofItems, { id: "name", heading, content: source }]
        : [{ id: "name", heading, content: place }, ...ofItems],
      items,
      titleOf: (item) => (item.line === 0 ? pathOf(item) : `${pathOf(item)}:${item.line}`),
      empty: "",
    });
    if (hasSource)
      this.#grid.moveTo(
        items.findIndex(({ cost }) => cost === hottest[0]),
        MARGIN,
      );
  }
}
