// The top of the page: what the profile is, how much of it is selected, and the choice of measure and threads.

/** @import { Run } from "../model/payload.js" */
/** @import { Profile } from "../model/profile.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { button, html } from "../graph/dom.js";
import { diffSummary } from "../graph/scene.js";
import { magnitudeOf, shareOf, totalOf } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { amount, counted, duration, percent, scaled } from "../model/units.js";
import { laneName } from "../time/lanes.js";
import { ACTIVE_THREADS, NO_ZOOMS } from "./state.js";
import { threadPicker } from "./threads.js";
import { menuOf } from "./widgets.js";

/**
 * @param {View} view
 * @param {number} whole The weight of the whole profile, without signs.
 */
function summaryOf({ main, rows, linedRows, costs, focus, hide, selection, track }, whole) {
  const { measure, payload } = main;
  const total = totalOf(rows);
  const parts = [payload.diff ? diffSummary(total, measure) : amount(total.after, measure.unit)];
  if (measure.hasSigns) {
    const [grew, freed] = [1, -1].map((sign) => (magnitudeOf(rows).after + sign * total.after) / 2);
    parts[0] += `, net: ${scaled(grew, measure.unit)} grew, ${scaled(freed, measure.unit)} freed`;
  }
  if (track && track.extents.slices.lanes.length > 1) parts[0] += ` in ${laneName(track.lane)}`;
  if (selection.threads || selection.range || focus) {
    parts.push(`${percent(shareOf(magnitudeOf(linedRows).after, whole))} of the profile`);
  }
  if (main.wholeName === "--total") parts.push(`drawn to a --total of ${scaled(main.whole.after, measure.unit)}`);
  parts.push(counted(costs.length, "function"));
  for (const [role, pattern] of Object.entries({ focus, hide })) {
    if (pattern?.fault) parts.push(`${role} is taken literally, since ${pattern.fault}`);
  }
  return parts.join(" · ");
}

/**
 * How long the recorded program ran, and whether it failed.
 * @param {Run} run
 */
function runFacts({ status, wall, user, system }) {
  const times = Object.entries({ wall, user, system }).flatMap(([name, time]) =>
    time === undefined ? [] : [`${duration(time)} ${name}`],
  );
  const failure = Boolean(status) && html("b", { class: "red" }, `failed with status ${status} `);
  return html("span", { id: "run" }, failure, times.join(", "));
}

/**
 * @param {Profile} profile
 * @param {PageAddress} address
 * @param {{ copyCommand: () => void, showHelp: () => void }} actions
 * @returns {Part<View>}
 */
export function heading(profile, address, { copyCommand, showHelp }) {
  const { payload, slices } = profile;
  const { title, subtitle, measures, run } = payload;
  const wholeOf = remembering((/** @type {number} */ measure) => magnitudeOf(profile.select({ measure })).after);
  const summary = html("span", { id: "summary" });
  const opening = address.defaults.threads;
  const clear = button("Clear filters", { id: "clear", class: "link" }, () =>
    address.change({
      threads: opening,
      during: "",
      span: "",
      focus: "",
      hide: "",
      ...(address.state.hide ? NO_ZOOMS : {}),
    }),
  );
  const idleCount = counted(slices?.lanes.filter(({ isIdle }) => isIdle).length ?? 0, "idle thread");
  const idle = button("", { id: "idle", class: "link" }, () =>
    address.change({ threads: address.state.threads === ACTIVE_THREADS ? "" : ACTIVE_THREADS }),
  );
  const offered = measures
    .filter(({ isEmpty }, at) => !isEmpty || at === payload.measure)
    .map(({ name }) => [name, name]);
  const measureMenu = offered.length > 1 ? menuOf(address, "measure", "Measure", offered) : undefined;
  const threads = threadPicker(profile, address);
  const names = html(
    "div",
    { class: "names" },
    html("h1", { title }, title),
    subtitle !== null && html("span", {}, subtitle),
    run !== null && runFacts(run),
  );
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
  const totals = html("div", { class: "totals" }, summary, idle, clear);
  return {
    element: html("header", {}, html("div", { class: "about" }, names, totals), controls),
    update(view) {
      const { state } = view;
      summary.textContent = summary.title = summaryOf(view, wholeOf(view.selection.measure));
      const isPicked = state.threads !== "" && state.threads !== ACTIVE_THREADS;
      clear.hidden = !(isPicked || state.during || state.focus || state.hide);
      idle.hidden = isPicked || view.track !== undefined || !slices?.lanes.some(({ isIdle }) => isIdle);
      idle.textContent = state.threads ? `${idleCount} left out: show` : `Leave out ${idleCount}`;
      measureMenu?.update(state);
      threads?.update(view);
    },
  };
}
