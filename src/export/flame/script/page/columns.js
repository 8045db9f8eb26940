// The columns of the table of functions, for a plain profile and for a diff.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Cost } from "../model/functions.js" */
/** @import { Sides } from "../model/profile.js" */
import { html } from "../graph/dom.js";
import { shareOf } from "../model/profile.js";
import { growth, percent, scaled, signed } from "../model/units.js";

/**
 * @typedef {object} Column
 * @property {string} id Names it in the URL, and is its cells' class.
 * @property {string} title
 * @property {(cost: Cost) => number} rank The rows with the highest come first.
 * @property {(cost: Cost) => (Node | string)[]} content
 */

/** @typedef {"self" | "total"} CostKind */

/** @type {Record<string, (weight: Sides, cost: Cost) => boolean>} Which functions each value of `show` lists. */
export const KINDS_OF_CHANGE = {
  all: () => true,
  grew: (weight, { total }) => total.before > 0 && weight.after > weight.before,
  shrank: (weight, { total }) => total.after > 0 && weight.after < weight.before,
  appeared: (_, { total }) => total.before === 0,
  vanished: (_, { total }) => total.after === 0,
};

/**
 * The weight and its share, over a bar that compares it with the greatest.
 * @param {CostKind} kind
 * @param {Scene} scene
 * @param {Cost[]} costs Those of all rows.
 * @returns {Column}
 */
export function weightColumn(kind, { measure, total, side }, costs) {
  const greatest = costs.reduce((most, cost) => Math.max(most, cost[kind][side]), 0);
  return {
    id: kind,
    title: kind === "self" ? "Self" : "Total",
    rank: (cost) => cost[kind][side],
    content(cost) {
      const share = shareOf(cost[kind][side], total[side]);
      const bar = html("i", { style: `width:${100 * shareOf(cost[kind][side], greatest)}%` });
      return share === 0
        ? [html("small", {}, "0")]
        : [bar, html("span", {}, scaled(cost[kind][side], measure)), html("small", {}, percent(share))];
    },
  };
}

/**
 * @param {CostKind} kind
 * @param {Scene} scene
 * @returns {Column[]}
 */
function changeColumns(kind, { measure, payload }) {
  const verdicts = new Map(payload.page?.comparison?.verdicts.map((each) => [each.name, each]));
  const changeOf = (/** @type {Cost} */ cost) => cost[kind].after - cost[kind].before;
  /** @type {(side: keyof Sides, title: string) => Column} */
  const sideColumn = (side, title) => ({
    id: side,
    title,
    rank: (cost) => cost[kind][side],
    content: (cost) => [scaled(cost[kind][side], measure)],
  });
  return [
    sideColumn("before", "Before"),
    sideColumn("after", "After"),
    {
      id: "change",
      title: "Change",
      rank: (cost) => Math.abs(changeOf(cost)),
      content(cost) {
        const change = changeOf(cost);
        if (change === 0) return [html("small", {}, "0")];
        const size = html("span", { class: change > 0 !== payload.diff?.negate ? "red" : "blue" });
        size.append(signed(change, (weight) => scaled(weight, measure)));
        return [size, html("small", {}, growth(cost[kind]).replace(/\.\d\d%/, "%"))];
      },
    },
    {
      id: "verdict",
      title: "Verdict",
      rank: (cost) => (verdicts.get(cost.key)?.[kind] ? Math.abs(changeOf(cost)) : -1),
      content(cost) {
        const verdict = verdicts.get(cost.key);
        if (!verdict?.[kind]) return [];
        const title = verdict.movedFrom !== null && `The work moved here from ${verdict.movedFrom}`;
        return [html("b", { title }, title ? `${verdict[kind]}, moved` : verdict[kind])];
      },
    },
  ];
}

/**
 * @param {Scene} scene
 * @param {CostKind} kind The weights that a diff compares.
 * @param {Cost[]} costs
 * @returns {Column[]}
 */
export function columnsOf(scene, kind, costs) {
  const { names, diff } = scene.payload;
  /** @type {Column} */
  const name = { id: "name", title: "Function", rank: (cost) => -cost.key, content: (cost) => [names[cost.key]] };
  return [
    name,
    ...(diff ? changeColumns(kind, scene) : [weightColumn("self", scene, costs), weightColumn("total", scene, costs)]),
  ];
}
