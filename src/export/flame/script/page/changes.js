// What stands above the table of a diff: the causes that `stack-compare` names, and the choice of rows.

/** @import { Comparison, Payload, Unit } from "../model/payload.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { button, html } from "../graph/dom.js";
import { amount, signed } from "../model/units.js";
import { switchOf } from "./widgets.js";

/**
 * An estimate without the digits that mean nothing. A time or a size is rounded when it is written.
 * @param {number} weight
 * @param {Unit} unit
 */
function rounded(weight, { nanoseconds, bytes }) {
  if (nanoseconds || bytes) return weight;
  return weight < 100 ? Number(weight.toPrecision(3)) : Math.round(weight);
}

/**
 * @param {Comparison} comparison
 * @param {Unit} unit
 * @param {(name: number) => void} choose
 */
function report({ summary, causes }, unit, choose) {
  const items = causes.map(({ title, name, what, cost, path, place }) => {
    const callers = path.slice(0, -1).reverse().join(" ‹ ");
    const details = [what, place && `at ${place}`, callers && `under ${callers}`].filter(Boolean).join(", ");
    const link = name === null ? html("span", {}, title) : button(title, { class: "link" }, () => choose(name));
    const size = html(
      "b",
      {},
      signed(cost, (weight) => amount(rounded(weight, unit), unit)),
    );
    return html("li", { title: `${title}: ${details}` }, link, size, html("small", {}, details));
  });
  return [html("p", {}, html("b", {}, "stack-compare: "), summary), html("ol", {}, ...items)];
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
  const causes = html("div", { id: "causes" });
  /** @type {Comparison | undefined} */
  let reported;
  const kinds = { all: "All", grew: "Grew", shrank: "Shrank", appeared: "Appeared", vanished: "Vanished" };
  const switches = [
    switchOf(address, "show", "Functions to list", kinds),
    switchOf(address, "cost", "Weights to compare", { self: "Self", total: "Total" }),
  ];
  const caveat = html("small", {}, "Verdicts and causes are those of the whole profiles.");
  const controls = html("div", { class: "controls" }, ...switches.map(({ element }) => element), caveat);
  return {
    element: html("div", { id: "changes" }, causes, controls),
    update({ state, focus, hide, selection, main }) {
      const comparison = payload.page?.comparisons[selection.measure] ?? undefined;
      if (comparison && comparison !== reported)
        causes.replaceChildren(...report(comparison, main.measure.unit, choose));
      reported = comparison;
      causes.hidden = !comparison;
      switches.forEach((each) => each.update(state));
      caveat.hidden = !comparison || !(focus || hide);
    },
  };
}
