// What stands above the table of a diff: the causes that `stack-compare` names, and the choice of rows.

/** @import { Comparison, Payload } from "../model/payload.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { button, html } from "../graph/dom.js";
import { amount, signed } from "../model/units.js";
import { switchOf } from "./widgets.js";

/**
 * @param {Comparison} comparison
 * @param {Payload} payload
 * @param {(name: number) => void} choose
 */
function report({ summary, causes }, { names, measures, measure }, choose) {
  const items = causes.map(({ name, cost, path }) =>
    html(
      "li",
      { title: path.join(" › ") },
      button(names[name], { class: "link" }, () => choose(name)),
      html("b", {}, signed(cost, (size) => amount(size, measures[measure]))),
      path.length > 1 && html("small", {}, `under ${path.slice(0, -1).reverse().join(" ‹ ")}`),
    ),
  );
  return html("div", { id: "causes" }, html("p", {}, html("b", {}, "stack-compare: "), summary), html("ol", {}, ...items));
}

/**
 * None unless the profile is a diff.
 * @param {Payload} payload
 * @param {PageAddress} address
 * @param {(name: number) => void} choose
 * @returns {Part<View> | undefined}
 */
export function changes(payload, address, choose) {
  if (!payload.diff) return undefined;
  const comparison = payload.page?.comparison;
  const kinds = { all: "All", grew: "Grew", shrank: "Shrank", appeared: "Appeared", vanished: "Vanished" };
  const switches = [
    switchOf(address, "show", "Functions to list", kinds),
    switchOf(address, "cost", "Weights to compare", { self: "Self", total: "Total" }),
  ];
  const caveat = html("small", {}, "Verdicts and causes are those of the whole profiles.");
  const controls = html("div", { class: "controls" }, ...switches.map(({ element }) => element), caveat);
  return {
    element: html("div", { id: "changes" }, comparison ? report(comparison, payload, choose) : undefined, controls),
    update({ state, focus, hide }) {
      switches.forEach((each) => each.update(state));
      caveat.hidden = !comparison || !(focus || hide);
    },
  };
}
