// The table of functions.

/** @import { Cost } from "../model/functions.js" */
/** @import { CostColumn } from "./columns.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
import { button } from "../graph/dom.js";
import { shortened } from "../graph/label.js";
import { changeOf, figureColumns, verdictColumn } from "./columns.js";
import { Grid } from "./grid.js";

/** The keys of the state that decide the rows and their order, besides those that decide the costs. */
const LISTING_KEYS = /** @type {const} */ (["search", "case", "sort", "show", "cost"]);

/** @type {Record<string, (change: number, cost: Cost) => boolean>} Which functions each value of `show` lists. */
const KINDS_OF_CHANGE = {
  grew: (change, { total }) => total.before > 0 && change > 0,
  shrank: (change, { total }) => total.after > 0 && change < 0,
  appeared: (_, { total }) => total.before === 0,
  vanished: (_, { total }) => total.after === 0,
};

/**
 * @param {View} view
 * @returns {CostColumn[]}
 */
function columnsOf({ main, costs, state, selection }) {
  const { payload } = main;
  const kind = state.cost === "total" ? "total" : "self";
  const comparison = payload.page?.comparisons[selection.measure];
  /** @type {CostColumn} */
  const name = {
    id: "name",
    heading: ["Function"],
    rank: (cost) => -cost.key,
    content: (cost, room) => [
      payload.names[cost.key].length <= room ? payload.names[cost.key] : shortened(cost.key, room, payload),
    ],
  };
  const figures = figureColumns(payload.diff ? [kind] : ["self", "total"], main, costs);
  return [name, ...figures, ...(comparison ? [verdictColumn(kind, main, comparison)] : [])];
}

/**
 * @param {View} view
 * @param {CostColumn} column
 * @param {1 | -1} sign -1 for the opposite of the column's own order.
 */
function listed({ costs, search, state, main }, column, sign) {
  const kind = state.cost === "total" ? "total" : "self";
  const isOfKind = Object.hasOwn(KINDS_OF_CHANGE, state.show) ? KINDS_OF_CHANGE[state.show] : undefined;
  const ranked = costs
    .filter((cost) => (!search || search.names[cost.key]) && (!isOfKind || isOfKind(changeOf(cost[kind], main), cost)))
    .map((cost) => ({ cost, rank: sign * column.rank(cost), total: Math.abs(cost.total.after) }));
  return ranked.sort((a, b) => b.rank - a.rank || b.total - a.total || a.cost.key - b.cost.key).map(({ cost }) => cost);
}

export class FunctionTable {
  /** @type {Cost[]} */
  #items = [];
  /** @type {View | undefined} */
  #view;

  /**
   * @param {PageAddress} address
   * @param {(name: number) => void} choose
   */
  constructor(address, choose) {
    this.address = address;
    this.grid = new Grid("functions", "Functions", (/** @type {Cost} */ cost) => choose(cost.key));
    this.element = this.grid.element;
  }

  /** @param {View} view */
  update(view) {
    const { state, sandwich, main } = view;
    const earlier = this.#view;
    this.#view = view;
    const isListed = view.costs === earlier?.costs && LISTING_KEYS.every((key) => state[key] === earlier.state[key]);
    const isChosen = sandwich?.name === earlier?.sandwich?.name;
    if (isListed && isChosen) return;
    const columns = columnsOf(view);
    const sorting = columns.find(({ id }) => id === state.sort.replace(/^-/, "")) ?? columns[1];
    const sign = state.sort.startsWith("-") ? -1 : 1;
    if (!isListed) this.#items = listed(view, sorting, sign);
    this.grid.show({
      columns: columns.map((column) => this.#sortable(column, column === sorting ? sign : 0)),
      items: this.#items,
      titleOf: (cost) => main.payload.names[cost.key],
      empty: "No functions.",
      selected: sandwich?.cost,
    });
    if (sandwich && !isChosen) this.moveTo(sandwich.name);
  }

  /**
   * @param {CostColumn} column
   * @param {number} sign 1 if the table is in the column's own order, -1 if in the opposite, else 0.
   * @returns {CostColumn}
   */
  #sortable(column, sign) {
    const { id, heading } = column;
    const sort = button(String(heading[0]), {}, () => this.address.change({ sort: sign > 0 ? `-${id}` : id }));
    const sorted = sign !== 0 && (sign > 0 === (id === "name") ? "ascending" : "descending");
    return { ...column, heading: [sort, ...heading.slice(1)], sorted };
  }

  /**
   * Puts the cursor on a function's row, and scrolls to it.
   * @param {number} name
   */
  moveTo(name) {
    this.grid.moveTo(this.#items.findIndex(({ key }) => key === name));
  }
}
