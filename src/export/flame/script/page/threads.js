// The list from which threads are picked.

/** @import { Profile, Selection } from "../model/profile.js" */
/** @import { Slices } from "../model/slices.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { button, html } from "../graph/dom.js";
import { shareOf } from "../model/profile.js";
import { counted, percent } from "../model/units.js";
import { laneName } from "../time/lanes.js";

/** The value of `threads` when none is picked, since the empty one means all. */
const NONE = "none";

/**
 * Each thread's weight in the selection's measure and time.
 * @param {Slices} slices
 * @param {Selection} selection
 */
function weighThreads(slices, { measure, range }) {
  return slices.lanes.map((lane) => Math.abs(slices.weightOf(lane, measure, range)));
}

/**
 * The lines of the list, the heaviest first: one for each name, followed by its threads if it has several.
 * @param {Slices} slices
 * @param {number[]} weights
 */
function listEntries({ lanes }, weights) {
  /** @type {Map<string, number[]>} */
  const byName = new Map();
  for (const at of [...lanes.keys()].sort((a, b) => weights[b] - weights[a])) {
    const name = laneName(lanes[at]);
    const members = byName.get(name) ?? [];
    byName.set(name, members);
    members.push(at);
  }
  const groups = [...byName].sort((a, b) => sumAt(weights, b[1]) - sumAt(weights, a[1]));
  return groups.flatMap(([name, members]) => {
    if (members.length === 1) return [{ label: name, members, isNested: false }];
    const nested = members.map((at) => ({ label: `thread ${lanes[at].tid ?? "?"}`, members: [at], isNested: true }));
    return [{ label: `${name} ×${members.length}`, members, isNested: false }, ...nested];
  });
}

/**
 * @param {number[]} weights
 * @param {number[]} places
 */
function sumAt(weights, places) {
  return places.reduce((sum, at) => sum + weights[at], 0);
}

/**
 * @param {Slices} slices
 * @param {PageAddress} address
 * @param {Selection} opening Decides the order of the lines.
 * @returns {Part<Selection>}
 */
function threadList(slices, address, opening) {
  const all = [...slices.lanes.keys()];
  let picked = new Set(all);
  /** @param {number[]} threads */
  const pick = (threads) => {
    // A chart has one thread only.
    const view = address.state.view === "chart" && threads.length !== 1 ? "top-down" : address.state.view;
    address.change({ threads: threads.length === all.length ? "" : threads.join(",") || NONE, view, lane: "" });
  };
  const lines = listEntries(slices, weighThreads(slices, opening)).map(({ label, members, isNested }) => {
    const box = html("input", { type: "checkbox" });
    const own = new Set(members);
    box.addEventListener("change", () => pick(all.filter((at) => (own.has(at) ? box.checked : picked.has(at)))));
    const only = button("only", { class: "link", "aria-label": `Only ${label}` }, () => pick(members));
    const share = html("span", { class: "number" });
    const element = html(
      "li",
      { class: isNested && "nested" },
      html("label", {}, box, html("span", {}, label)),
      only,
      share,
    );
    return { members, box, share, element };
  });
  const everyThread = html(
    "li",
    {},
    button("All threads", { class: "link" }, () => pick(all)),
  );
  return {
    element: html("ul", {}, everyThread, ...lines.map(({ element }) => element)),
    update(selection) {
      picked = selection.threads ?? new Set(all);
      const weights = weighThreads(slices, selection);
      const whole = sumAt(weights, all);
      for (const { members, box, share } of lines) {
        box.checked = members.every((at) => picked.has(at));
        box.indeterminate = !box.checked && members.some((at) => picked.has(at));
        share.textContent = percent(shareOf(sumAt(weights, members), whole));
      }
    },
  };
}

/**
 * None for a profile without several threads.
 * @param {Profile} profile
 * @param {PageAddress} address
 * @returns {Part<View> | undefined}
 */
export function threadPicker({ slices }, address) {
  if (!slices || slices.lanes.length < 2) return undefined;
  const caption = html("summary");
  const popup = html("div", { class: "popup" });
  const element = html("details", { id: "threads" }, caption, popup);
  /** @type {Part<Selection> | undefined} It is made when first opened, since there may be thousands of threads. */
  let list;
  /** @type {Selection} */
  let selection;
  const updateList = () => {
    if (!element.open) return;
    list ??= threadList(slices, address, selection);
    if (!list.element.isConnected) popup.append(list.element);
    list.update(selection);
  };
  element.addEventListener("toggle", updateList);
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !element.open) return;
    event.preventDefault();
    element.open = false;
    caption.focus();
  });
  window.addEventListener("pointerdown", (event) => (element.open &&= event.composedPath().includes(element)));
  return {
    element,
    update(view) {
      selection = view.selection;
      const pickedCount = slices.lanes.filter((_, at) => selection.threads?.has(at)).length;
      const part = selection.threads ? `${pickedCount} of ` : "";
      caption.textContent = `${part}${counted(slices.lanes.length, "thread")}`;
      updateList();
    },
  };
}
