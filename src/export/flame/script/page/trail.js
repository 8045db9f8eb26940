// What frames the main graph: above it the trail back to the root, and under it the marked frame and the status.

/** @import { Navigable } from "../graph/controls.js" */
/** @import { Graph } from "../graph/graph.js" */
/** @import { Payload } from "../model/payload.js" */
/** @import { Chart } from "../time/chart.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { copyName, copyStack } from "../graph/controls.js";
import { button, html, setChildren } from "../graph/dom.js";
import { labelOf, nameOf, searchStatus, zoomStatus } from "../graph/scene.js";
import { counted } from "../model/units.js";

/** The trail shows the root and the last `MAX_STEPS` frames, each name in at most `STEP_ROOM` characters. */
const MAX_STEPS = 5;
const STEP_ROOM = 26;

/**
 * @param {Graph} graph
 * @returns {Part<View>}
 */
export function trail(graph) {
  const element = html("nav", { id: "trail", "aria-label": "Trail back to the root" });
  return {
    element,
    update({ main, track }) {
      const { zoom, payload } = main;
      const lineage = zoom[0].lineage();
      const skipped = Math.max(0, lineage.length - 1 - MAX_STEPS);
      const shown = [lineage[0], ...lineage.slice(Math.max(1, skipped))];
      const buttons = shown.map((node) => {
        const isLast = node === zoom[0];
        const whole =
          isLast && zoom.length > 1 ? counted(zoom.length, "thin frame") : labelOf(node, STEP_ROOM, payload);
        const label = skipped > 1 && node.depth === skipped ? "…" : whole;
        return button(label, { title: nameOf(node, payload), "aria-current": isLast && "true" }, () =>
          graph.options.onZoom(isLast ? zoom : [node], false),
        );
      });
      element.hidden = track !== undefined;
      setChildren(element, buttons);
    },
  };
}

/**
 * The name of the marked frame with what can be done with it, the status and the legend.
 * @param {Payload} payload
 * @param {() => Navigable} shownGraph
 * @param {Chart} chart
 * @param {(name: number) => void} choose
 * @returns {Part<View> & { followMark: () => void }}
 */
export function footer(payload, shownGraph, chart, choose) {
  const name = html("code", { id: "frame-name" });
  const hint = html("span", { class: "hint" });
  const inspect = () => {
    const { frame } = shownGraph();
    if (frame) choose(frame.name);
  };
  const buttons = [
    button("Callers and callees", { id: "inspect", title: "f" }, inspect),
    button("Copy name", { id: "copy-name", title: "c" }, () => copyName(shownGraph(), payload)),
    button("Copy stack", { id: "copy-stack", title: "s" }, () => copyStack(shownGraph(), payload)),
  ];
  const status = html("div", { id: "status", role: "status" });
  const legend = html("div", { class: "legend" });
  return {
    element: html(
      "footer",
      {},
      html("div", { class: "notes" }, status, legend),
      html("div", { class: "frame" }, name, hint, ...buttons),
    ),
    update({ main, search, track }) {
      const inChart = track &&
        chart.matches && { frames: chart.matches.pieces.length, functions: chart.matches.functions };
      status.textContent = [search && searchStatus(search, main, inChart), zoomStatus(main)]
        .filter(Boolean)
        .join(" · ");
      status.classList.toggle("searching", search !== undefined);
      legend.replaceChildren(...(search ? [] : main.painter.legend()));
      hint.textContent = track
        ? "The wheel zooms, and a drag pans."
        : "Click a frame to zoom, or a row of the table for its callers.";
    },
    followMark() {
      const { frame } = shownGraph();
      const text = frame ? payload.names[frame.name] : "";
      if (name.textContent !== text) name.textContent = text;
      name.hidden = !frame;
      hint.hidden = frame !== undefined;
      buttons.forEach((each) => (each.disabled = !frame));
    },
  };
}
