// The part of the page that shows time: the lanes or the map, and the controls of both.

/** @import { Profile } from "../model/profile.js" */
/** @import { Range } from "../model/slices.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { patternBox, setText } from "../graph/controls.js";
import { button, html } from "../graph/dom.js";
import { legendEntry } from "../graph/paint.js";
import { remembering } from "../model/remembering.js";
import { duration } from "../model/units.js";
import { switchOf } from "./widgets.js";
import { resolvedColour } from "../time/activity.js";
import { Lanes } from "../time/lanes.js";
import { TimeMap } from "../time/map.js";
import { parseRange, rangeText } from "../time/range.js";

/**
 * The field that takes a range as `--during` does.
 * @param {PageAddress} address
 * @param {number} resolution
 * @returns {Part<View>}
 */
function rangeField(address, resolution) {
  const field = html("input", {
    id: "during",
    placeholder: "from..to",
    "aria-label": "Seconds",
    autocomplete: "off",
    spellcheck: "false",
  });
  field.addEventListener("input", () => field.setCustomValidity(""));
  field.addEventListener("change", () => {
    const { range, fault = "" } = parseRange(field.value, resolution);
    field.setCustomValidity(fault);
    if (!field.reportValidity()) return;
    field.value = range ? rangeText(range) : "";
    address.change({ during: field.value });
  });
  return {
    element: html("label", { class: "menu" }, html("span", {}, "Seconds"), field),
    update({ selection }) {
      setText(field, selection.range ? rangeText(selection.range) : "");
      field.setCustomValidity("");
    },
  };
}

/**
 * The time that the lanes show.
 * @param {string} text
 * @param {Range} span
 * @param {number} resolution
 */
function shownRange(text, span, resolution) {
  const { range = span } = parseRange(text, resolution);
  const shown = { from: Math.max(range.from, span.from), to: Math.min(range.to, span.to) };
  return shown.from < shown.to ? shown : span;
}

/**
 * None for a profile without times.
 * @param {Profile} profile
 * @param {PageAddress} address
 * @returns {Part<View> | undefined}
 */
export function timeline(profile, address) {
  const { slices } = profile;
  if (!slices?.resolution) return undefined;
  const lanes = new Lanes(profile, slices, address);
  const map = new TimeMap(profile, slices, address);
  const form = switchOf(address, "timeline", "Form of the timeline", { lanes: "Lanes", map: "Map" });
  const filter = patternBox("lane-filter", "Filter threads", (text) => address.adjust("lanes", text));
  const field = rangeField(address, slices.resolution);
  const stretch = button("", { id: "stretch" }, () => {
    const { during, span } = address.state;
    address.change({ span: during && during !== span ? during : "" });
  });
  const legend = html("div", { class: "legend" });
  const coarse = {
    id: "resolution",
    title: "The recording had finer times, which were given up to keep this file small",
  };
  const note = slices.timeline.isCoarsened && html("small", coarse, `Times rounded to ${duration(slices.resolution)}`);
  const bar = html("div", { class: "time-bar" }, form.element, filter, legend, note, field.element, stretch);
  const rangeOf = remembering(shownRange);
  return {
    element: html("section", { id: "time" }, bar, lanes.element, map.element),
    update(view) {
      const { state, activity } = view;
      if (!activity) return;
      const isMap = state.timeline === "map";
      form.update(state);
      field.update(view);
      setText(filter, state.lanes);
      filter.hidden = isMap || slices.lanes.length === 1;
      stretch.textContent = state.span && (!state.during || state.during === state.span) ? "Zoom out" : "Zoom in";
      stretch.disabled = isMap || !(state.during || state.span);
      lanes.element.hidden = isMap;
      map.element.hidden = !isMap;
      if (isMap) {
        map.show(view);
        return legend.replaceChildren(map.scaleText);
      }
      lanes.show(view, activity, rangeOf(state.span, activity.extents.span, slices.resolution));
      legend.replaceChildren(
        ...activity.legend.map(({ label, colour }) => legendEntry({ fill: resolvedColour(colour) }, label)),
      );
    },
  };
}
