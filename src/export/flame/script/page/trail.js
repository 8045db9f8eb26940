// What frames the main graph: above it the trail back to the root, and under it the frame at the cursor.

/** @import { Graph } from "../graph/graph.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { copyName, copyStack } from "../graph/controls.js";
import { button, html, setChildren } from "../graph/dom.js";
import { shortened } from "../graph/label.js";
import { nameOf, searchStatus, zoomStatus } from "../graph/scene.js";
import { NO_NAME } from "../model/tree.js";
import { counted } from "../model/units.js";

/** The trail shows the root and the last `MAX_STEPS` frames, each name in at most `STEP_ROOM` characters. */
const MAX_STEPS = 5;
const STEP_ROOM = 26;

/**
 * @param {Graph} graph
 * @returns {Part<View>}
 */
export function trail(graph) {
  const steps = html("nav", { id: "trail", "aria-label": "Trail back to the root" });
  const status = html("div", { id: "status", role: "status" });
  return {
    element: html("div", { class: "trail-bar" }, steps, status),
    update({ main, search }) {
      const { zoom, payload } = main;
      const lineage = zoom[0].lineage();
      const skipped = Math.max(0, lineage.length - 1 - MAX_STEPS);
      const shown = [lineage[0], ...lineage.slice(Math.max(1, skipped))];
      const buttons = shown.map((node) => {
        const name = nameOf(node, payload);
        const isLast = node === zoom[0];
        const whole = isLast && zoom.length > 1 ? counted(zoom.length, "thin frame") : shortened(name, STEP_ROOM);
        const label = skipped > 1 && node.depth === skipped ? "…" : whole;
        return button(label, { title: name, "aria-current": isLast && "true" }, () =>
          graph.options.onZoom(isLast ? zoom : [node]),
        );
      });
      setChildren(steps, buttons);
      status.textContent = [search && searchStatus(search, main), zoomStatus(main)].filter(Boolean).join(" · ");
      status.classList.toggle("searching", search !== undefined);
    },
  };
}

/**
 * The name of the frame at the cursor with what can be done with it, and the legend.
 * @param {Graph} graph
 * @param {(name: number) => void} choose
 * @returns {Part<void>}
 */
export function footer(graph, choose) {
  const name = html("code", { id: "frame-name" });
  const frame = html(
    "div",
    { class: "frame" },
    name,
    button("Callers and callees", { id: "inspect", title: "f" }, () => graph.cursor && choose(graph.cursor.name)),
    button("Copy name", { id: "copy-name", title: "c" }, () => copyName(graph)),
    button("Copy stack", { id: "copy-stack", title: "s" }, () => copyStack(graph)),
  );
  const hint = html(
    "div",
    { class: "frame hint" },
    "Click a frame to zoom, or a row of the table for its callers and callees.",
  );
  const legend = html("div", { class: "legend" });
  return {
    element: html("footer", {}, legend, frame, hint),
    update() {
      const { cursor, scene } = graph;
      frame.hidden = !cursor || cursor.name === NO_NAME;
      hint.hidden = !frame.hidden;
      name.textContent = cursor && scene ? nameOf(cursor, scene.payload) : "";
      legend.replaceChildren(...(scene?.painter.legend() ?? []));
    },
  };
}
