// The top of the page: what the profile is, how much of it is selected, and the choice of measure and threads.

/** @import { Profile } from "../model/profile.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { button, html } from "../graph/dom.js";
import { shareOf, totalOf } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { amount, counted, growth, percent, scaled } from "../model/units.js";
import { NO_ZOOMS, measureNames } from "./state.js";
import { threadPicker } from "./threads.js";
import { menuOf } from "./widgets.js";

/**
 * @param {View} view
 * @param {number} whole The weight of the whole profile.
 */
function summaryOf({ main, costs, focus, hide }, whole) {
  const { total, measure, payload } = main;
  const after = scaled(total.after, measure);
  const change = total.before > 0 ? ` (${growth(total)})` : "";
  const parts = [
    payload.diff ? `${amount(total.before, measure)} before, ${after} after${change}` : amount(total.after, measure),
  ];
  if (total.after !== whole) parts.push(`${percent(shareOf(total.after, whole))} of the profile`);
  parts.push(counted(costs.length, "function"));
  for (const [role, pattern] of Object.entries({ focus, hide })) {
    if (pattern?.fault) parts.push(`${role} is taken literally, since ${pattern.fault}`);
  }
  return parts.join(" · ");
}

/**
 * @param {Profile} profile
 * @param {PageAddress} address
 * @param {{ copyCommand: () => void, showHelp: () => void }} actions
 * @returns {Part<View>}
 */
export function heading(profile, address, { copyCommand, showHelp }) {
  const { title, subtitle, measures } = profile.payload;
  const wholeOf = remembering((/** @type {number} */ measure) => totalOf(profile.select({ measure })).after);
  const summary = html("span", { id: "summary" });
  const clear = button("Clear filters", { id: "clear", class: "link" }, () =>
    address.change({ threads: "", during: "", focus: "", hide: "", ...(address.state.hide ? NO_ZOOMS : {}) }),
  );
  const choices = measureNames(profile.payload).map((name) => [name, name]);
  const measureMenu = measures.length > 1 ? menuOf(address, "measure", "Measure", choices) : undefined;
  const threads = threadPicker(profile.payload, address);
  const names = html("div", { class: "names" }, html("h1", {}, title), subtitle !== null && html("span", {}, subtitle));
  const controls = html(
    "div",
    { class: "controls" },
    measureMenu?.element,
    threads?.element,
    button(
      "Copy command",
      { id: "copy-command", title: "Copy the pipeline that gives this selection (p)" },
      copyCommand,
    ),
    button("?", { id: "show-help", "aria-label": "Keys", title: "Keys (?)" }, showHelp),
  );
  const totals = html("div", { class: "totals" }, summary, clear);
  return {
    element: html("header", {}, names, totals, controls),
    update(view) {
      const { state } = view;
      summary.textContent = summaryOf(view, wholeOf(view.selection.measure));
      clear.hidden = !(state.threads || state.during || state.focus || state.hide);
      measureMenu?.update(state);
      threads?.update(view);
    },
  };
}
