// The controls above the graph: its shape and colours, and the patterns that search, focus and hide.

/** @import { SearchControls } from "../graph/controls.js" */
/** @import { Payload } from "../model/payload.js" */
/** @import { PageAddress, State } from "./state.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { patternBox, setText } from "../graph/controls.js";
import { html } from "../graph/dom.js";
import { NO_ZOOMS } from "./state.js";
import { menuOf, switchOf, toggleOf } from "./widgets.js";

/**
 * @param {Payload} payload
 * @param {PageAddress} address
 */
function shapeControls({ look, diff, colourings, frames, timeline, measures }, address) {
  const hasTimes = Boolean(timeline?.resolution);
  const ownOrder = look.order === "time" || (look.order === "input" && !hasTimes) ? { [look.order]: "In order" } : {};
  const changeColours = diff ? [["share", "change of share"]] : [];
  if (diff && measures.some(({ unitBefore }) => !unitBefore)) changeColours.push(["absolute", "absolute change"]);
  const views = { "top-down": "Top-down", "bottom-up": "Bottom-up", ...(hasTimes ? { chart: "Chart" } : {}) };
  const sides = diff ? [switchOf(address, "side", "Widths", { before: "Before", after: "After" })] : [];
  const merge = frames?.threadRoots.length ? [toggleOf(address, "merge", "threads", "Merge threads", NO_ZOOMS)] : [];
  return [
    ...sides,
    switchOf(address, "view", "Kind of graph", views, { zoom: "" }),
    switchOf(address, "order", "Order", { heavy: "Heavy", alnum: "A–Z", ...ownOrder }),
    ...merge,
    menuOf(address, "colour", "Colour", [...changeColours, ...colourings.map(({ by }) => [by, by])]),
  ];
}

/**
 * @param {PageAddress} address
 * @param {"focus" | "hide"} key
 * @param {string} prompt
 * @param {() => void} onLeave
 * @returns {Part<State>}
 */
function filterBox(address, key, prompt, onLeave) {
  const box = patternBox(key, prompt, (text) => address.adjust(key, text, key === "hide" ? NO_ZOOMS : {}));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" && event.key !== "Enter") return;
    if (event.key === "Escape" && box.value) address.change({ [key]: "", ...(key === "hide" ? NO_ZOOMS : {}) });
    onLeave();
  });
  return { element: box, update: (state) => setText(box, state[key]) };
}

/**
 * @param {Payload} payload
 * @param {PageAddress} address
 * @param {SearchControls} search
 * @param {() => void} focusGraph
 * @returns {Part<View>}
 */
export function toolbar(payload, address, search, focusGraph) {
  const shape = shapeControls(payload, address);
  const filters = [
    filterBox(address, "focus", "Focus on pattern", focusGraph),
    filterBox(address, "hide", "Hide pattern", focusGraph),
  ];
  const patterns = html("div", { class: "patterns" }, search.element, ...filters.map(({ element }) => element));
  return {
    element: html("div", { id: "toolbar" }, ...shape.map(({ element }) => element), patterns),
    update({ state, track }) {
      [...shape, ...filters].forEach((part) => part.update(state));
      search.update();
      for (const { element } of shape) element.inert = track !== undefined && ["order", "merge"].includes(element.id);
    },
  };
}
