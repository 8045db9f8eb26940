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
function report({ summary, causes }, { measures, measure }, choose) {
  const items = causes.map(({ title, name, what, cost, path, place }) => {
    const callers = path.slice(0, -1).reverse().join(" ‹ ");
    const details = [what, place && `at ${place}`, callers && `under ${callers}`].filter(Boolean).join(", ");
    const link = name === null ? html("span", {}, title) : button(title, { class: "link" }, () => choose(name));
    const size = html(
      "b",
      {},
      signed(Number(cost.toPrecision(3)), (weight) => amount(weight, measures[measure])),
    );
    return html("li", { title: `${title}: ${details}` }, link, size, html("small", {}, details));
  });
  return html(
    "div",
    { id: "causes" },
    html("p", {}, html("b", {}, "stack-compare: "), summary),
    html("ol", {}, ...items),
  );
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
