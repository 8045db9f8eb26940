// The columns of figures in the page's tables, for a plain profile and for a diff.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Cost } from "../model/functions.js" */
/** @import { Comparison } from "../model/payload.js" */
/** @import { Sides } from "../model/profile.js" */
/** @import { Column } from "./grid.js" */
import { html } from "../graph/dom.js";
import { unitOf } from "../graph/scene.js";
import { shareOf, shiftOf } from "../model/profile.js";
import { growth, percent, points, scaled, signed } from "../model/units.js";

/** @typedef {Column<Cost> & { rank: (cost: Cost) => number }} CostColumn The highest rank comes first. */
/** @typedef {"self" | "total"} CostKind */

/** @type {Record<string, string>} What shares are of, in the few letters that a heading has room for. */
const SHORT_WHOLE_NAMES = { "the selection": "shown", "all change": "change" };

/**
 * The weight and its share, over a bar that compares it with the greatest.
 * @param {CostKind} kind
 * @param {Scene} scene
 * @param {Cost[]} costs Those of all rows.
 * @returns {CostColumn}
 */
function weightColumn(kind, { measure, whole, wholeName }, costs) {
  const rank = (/** @type {Cost} */ cost) => Math.abs(cost[kind].after);
  const greatest = costs.reduce((most, cost) => Math.max(most, rank(cost)), 0);
  const ofWhat = html("small", { title: `Shares of ${wholeName}` }, ` of ${SHORT_WHOLE_NAMES[wholeName] ?? wholeName}`);
  return {
    id: kind,
    heading: [kind === "self" ? "Self" : "Total", ofWhat],
    rank,
    content(cost) {
      const weight = cost[kind].after;
      if (weight === 0) return [html("small", {}, "0")];
      const bar = html("i", { class: weight < 0 && "loss", style: `width:${100 * shareOf(rank(cost), greatest)}%` });
      const share = html("small", {}, ` ${percent(shareOf(weight, whole.after))}`);
      return [bar, html("span", {}, scaled(weight, measure.unit)), share];
    },
  };
}

/**
 * How a weight changed. Of unlike measures, only the shares can be compared.
 * @param {Sides} weight
 * @param {Scene} scene
 */
export function changeOf(weight, { measure, whole }) {
  return measure.unitBefore ? shiftOf(weight, whole) : weight.after - weight.before;
}

/**
 * @param {CostKind} kind
 * @param {Scene} scene
 * @returns {CostColumn[]}
 */
function changeColumns(kind, scene) {
  const { measure, payload } = scene;
  /** @type {(side: keyof Sides, title: string) => CostColumn} */
  const sideColumn = (side, title) => ({
    id: side,
    heading: [title],
    rank: (cost) => cost[kind][side],
    content: (cost) => [scaled(cost[kind][side], unitOf(measure, side))],
  });
  /** @param {Cost} cost */
  const content = (cost) => {
    const change = changeOf(cost[kind], scene);
    if (change === 0) return [html("small", {}, "0")];
    const size = measure.unitBefore ? points(change) : signed(change, (weight) => scaled(weight, measure.unit));
    const note = measure.unitBefore ? "points" : growth(cost[kind], Math.abs(change) < 0.1 * cost[kind].before ? 1 : 0);
    return [
      html("span", { class: change > 0 !== payload.diff?.negate ? "red" : "blue" }, size),
      html("small", {}, ` ${note}`),
    ];
  };
  const rank = (/** @type {Cost} */ cost) => Math.abs(changeOf(cost[kind], scene));
  return [
    sideColumn("before", "Before"),
    sideColumn("after", "After"),
    { id: "change", heading: ["Change"], rank, content },
  ];
}

/**
 * @param {CostKind} kind
 * @param {Scene} scene
 * @param {Comparison} comparison
 * @returns {CostColumn}
 */
export function verdictColumn(kind, scene, comparison) {
  const verdicts = new Map(comparison.verdicts.map((each) => [each.name, each]));
  return {
    id: "verdict",
    heading: ["Verdict"],
    rank: (cost) => (verdicts.get(cost.key)?.[kind] ? Math.abs(changeOf(cost[kind], scene)) : -1),
    content(cost) {
      const verdict = verdicts.get(cost.key);
      if (!verdict?.[kind]) return [];
      const title = verdict.movedFrom !== null && `The work moved here from ${verdict.movedFrom}`;
      return [html("b", { title }, title ? `${verdict[kind]}, moved` : verdict[kind])];
    },
  };
}

/**
 * A column for each of `kinds`. A diff has instead both sides and the change, of the last kind.
 * @param {CostKind[]} kinds
 * @param {Scene} scene
 * @param {Cost[]} costs Those of all rows.
 */
export function figureColumns(kinds, scene, costs) {
  if (scene.payload.diff) return changeColumns(kinds[kinds.length - 1], scene);
  return kinds.map((kind) => weightColumn(kind, scene, costs));
}
