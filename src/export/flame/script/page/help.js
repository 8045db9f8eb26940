// The list of keys.

import { button, html } from "../graph/dom.js";

const KEYS = [
  ["Arrows", "Move among the frames, the rows of the table, or the cells of the map"],
  ["Enter", "Zoom to the frame, or choose the row's function"],
  ["Backspace", "Zoom out by one frame"],
  ["Esc", "Reset the zoom; then close the function; then clear the search"],
  ["/", "Search"],
  ["n, N", "Go to the next or the previous match"],
  ["f", "Show the callers and callees of the frame's function"],
  ["g, t", "Go to the graph, or to the table"],
  ["b", "Turn the graph bottom-up, or back"],
  ["←, →, +, −, 0", "In a chart: pan, zoom, and show all; the wheel zooms too"],
  ["Shift-arrows", "Select a range on the map of time"],
  ["c, s", "Copy the name or the stack of the frame under the pointer, or else of the outlined one"],
  ["p", "Copy the pipeline that gives the selection in a terminal"],
];

export function helpDialog() {
  const list = html("dl", {}, ...KEYS.flatMap(([key, meaning]) => [html("dt", {}, key), html("dd", {}, meaning)]));
  const dialog = html("dialog", { id: "help", "aria-label": "Keys" }, html("h2", {}, "Keys"), list);
  dialog.append(button("Close", {}, () => dialog.close()));
  return dialog;
}
