// A lane for each thread, under its process. A drag over the lanes selects a range, and a click opens a chart.

/** @import { Arrangement } from "../model/payload.js" */
/** @import { Profile } from "../model/profile.js" */
/** @import { Lane, Range, Slices } from "../model/slices.js" */
/** @import { PageAddress } from "../page/state.js" */
/** @import { View } from "../page/view.js" */
/** @import { Activity } from "./activity.js" */
import { factList, hideCard, showCard } from "../graph/card.js";
import { button, html, setChildren } from "../graph/dom.js";
import { shortened } from "../graph/label.js";
import { Pointer } from "../graph/pointer.js";
import { remembering } from "../model/remembering.js";
import { firstWhere } from "../model/slices.js";
import { shownText } from "../model/text.js";
import { counted, duration, scaled } from "../model/units.js";
import { Veil, drawTicks, timeUnder } from "./axis.js";
import { CLICK_SLACK } from "./gestures.js";
import { rangeText, rangeWords, roundStep, timeText, widened } from "./range.js";

/** In pixels, as in time.css. */
const LANE_HEIGHT = 20;
const STRIP_HEIGHT = 17;
/** How many rows are drawn beyond each edge of the view. */
const SPARE_ROWS = 2;
/** A card shows this many of the innermost frames, each in this many characters. */
const CARD_FRAMES = 6;
const CARD_ROOM = 60;

/**
 * @typedef {{ kind: "lane", place: number, isNested: boolean }
 *   | { kind: "process", lane: Lane }
 *   | { kind: "fold", places: number[] }} LaneRow
 */

/** @param {Lane} lane */
export function laneName({ name, tid }) {
  return name === null ? (tid === null ? "all samples" : "thread") : shownText(name);
}

/**
 * Rows for these lanes. If there are several processes, each that has several lanes gets a heading.
 * @param {Lane[]} lanes
 * @param {number[]} places
 * @returns {LaneRow[]}
 */
function groupedRows(lanes, places) {
  const hasProcesses = new Set(lanes.map(({ pid }) => pid)).size > 1;
  return places.flatMap((place, at) => {
    const lane = lanes[place];
    const [followsOwn, precedesOwn] = [at - 1, at + 1].map((other) => lanes[places[other]]?.pid === lane.pid);
    const isNested = hasProcesses && lane.pid !== null && (followsOwn || precedesOwn);
    /** @type {LaneRow} */
    const row = { kind: "lane", place, isNested };
    return isNested && !followsOwn ? [{ kind: "process", lane }, row] : [row];
  });
}

/**
 * @param {Lane[]} lanes
 * @param {Arrangement} arrangement
 * @param {string} filter Text that a lane's name, its process's or one of their ids must hold.
 * @param {boolean} isUnfolded
 * @returns {LaneRow[]}
 */
function listRows(lanes, { busy, folded }, filter, isUnfolded) {
  if (filter !== "") {
    const passes = (/** @type {Lane} */ { name, process, pid, tid }) =>
      [name, process, pid, tid].join(" ").toLowerCase().includes(filter.toLowerCase());
    const found = [busy, folded].map((places) => places.filter((place) => passes(lanes[place])));
    return found.flatMap((places) => groupedRows(lanes, places));
  }
  /** @type {LaneRow[]} */
  const fold = folded.length > 0 ? [{ kind: "fold", places: folded }] : [];
  return [...groupedRows(lanes, busy), ...fold, ...(isUnfolded ? groupedRows(lanes, folded) : [])];
}

export class Lanes {
  /** @type {LaneRow[]} */
  #listed = [];
  /** @type {{ view: View, activity: Activity, range: Range } | undefined} */
  #shown;
  /** @type {{ x: number, time: number, isDrag: boolean } | undefined} Where the pointer went down. */
  #anchor;
  #veil = new Veil();
  #rows = html("div", { class: "lane-rows" });
  /** It lies over the strips of all rows. */
  #surface = html("div", { id: "strips" }, this.#veil.element);
  #scroller = html("div", { id: "lanes" }, html("div", { class: "lane-list" }, this.#rows, this.#surface));
  #figureTitle = html("span", { class: "lane-title" });
  #ticks = html("div", { class: "ticks", "aria-hidden": "true" });
  element = html(
    "div",
    { class: "lanes" },
    html("div", { class: "lane-axis" }, this.#figureTitle, this.#ticks),
    this.#scroller,
  );
  #pointer = new Pointer(this.#surface, () => this.#describe());

  /**
   * @param {Profile} profile
   * @param {Slices} slices
   * @param {PageAddress} address
   */
  constructor(profile, slices, address) {
    this.profile = profile;
    this.slices = slices;
    this.address = address;
    this.#scroller.addEventListener("scroll", () => {
      this.#draw();
      this.#describe();
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(this.#scroller);
    this.#listenForDrags();
  }

  #listRows = remembering(listRows);

  /**
   * @param {View} view
   * @param {Activity} activity
   * @param {Range} range The time to show.
   */
  show(view, activity, range) {
    const { state, selection } = view;
    const { arrangement } = activity.extents;
    const { name, unit } = this.profile.payload.measures[arrangement.drawn];
    this.#shown = { view, activity, range };
    this.#listed = this.#listRows(this.slices.lanes, arrangement, state.lanes, state.idle === "unfolded");
    this.#rows.style.height = `${Math.max(1, this.#listed.length) * LANE_HEIGHT}px`;
    this.#figureTitle.textContent = this.slices.hasWaiting ? "running" : /^\d+$/.test(name) ? unit.suffix : name;
    this.#veil.show(selection.range, range);
    this.#draw();
  }

  /** Each lane's strip is painted once for as long as it would look the same. */
  #stripsOf = remembering(
    (/** @type {Activity} */ activity, /** @type {Range} */ range, /** @type {number} */ width) => {
      /** @type {Map<Lane, HTMLCanvasElement>} */
      const strips = new Map();
      return (/** @type {Lane} */ lane) => {
        const strip = strips.get(lane) ?? html("canvas");
        if (!strips.has(lane)) activity.paint(strip, lane, range, { width, height: STRIP_HEIGHT });
        strips.set(lane, strip);
        return strip;
      };
    },
  );

  #draw() {
    const width = this.#surface.clientWidth;
    if (!this.#shown || width === 0) return;
    const { view, activity, range } = this.#shown;
    const stripOf = this.#stripsOf(activity, range, width);
    const { scrollTop, clientHeight } = this.#scroller;
    const first = Math.max(0, Math.floor(scrollTop / LANE_HEIGHT) - SPARE_ROWS);
    const inView = this.#listed.slice(first, first + Math.ceil(clientHeight / LANE_HEIGHT) + 1 + 2 * SPARE_ROWS);
    const rows = inView.map((row, at) => {
      const element =
        row.kind === "lane"
          ? this.#lane(row, view, activity, stripOf)
          : row.kind === "fold"
            ? this.#fold(row, view)
            : this.#process(row);
      element.style.top = `${(first + at) * LANE_HEIGHT}px`;
      return element;
    });
    setChildren(this.#rows, this.#listed.length > 0 ? rows : [html("p", {}, "No thread has that name.")]);
    this.#ticks.style.width = `${width}px`;
    drawTicks(this.#ticks, range, width);
  }

  /**
   * @param {{ place: number, isNested: boolean }} row
   * @param {View} view
   * @param {Activity} activity
   * @param {(lane: Lane) => HTMLCanvasElement} stripOf
   */
  #lane({ place, isNested }, { selection, track }, { extents }, stripOf) {
    const lane = this.slices.lanes[place];
    const { from, to } = this.slices.placesIn(lane, selection.range);
    let running = 0;
    for (let at = from; at < to; at += 1)
      if (!lane.phases[this.slices.phase[at]].isWaiting) running += extents.weights[at];
    const isOpen = track?.lane === lane;
    const attributes = { title: `${laneName(lane)}: its flame chart`, "aria-pressed": String(isOpen) };
    const opener = button("", attributes, () => this.#toggleChart(place));
    const figure = scaled(running, this.profile.payload.measures[extents.arrangement.drawn].unit);
    opener.append(html("span", {}, laneName(lane)), html("small", {}, ` ${lane.tid ?? ""} `), html("b", {}, figure));
    const isLeftOut = !track && selection.threads?.has(place) === false;
    return html(
      "div",
      { class: `lane${isNested ? " nested" : ""}${isLeftOut ? " left-out" : ""}` },
      opener,
      stripOf(lane),
    );
  }

  /** @param {{ lane: Lane }} row */
  #process({ lane }) {
    const name = html("span", {}, shownText(lane.process ?? "process"));
    return html("div", { class: "lane process" }, name, html("small", {}, ` ${lane.pid}`));
  }

  /**
   * A thread may be folded for its lack of weight in this measure, however busy it is in another.
   * @param {{ places: number[] }} row
   * @param {View} view
   */
  #fold({ places }, { state }) {
    const areIdle = places.every((place) => this.slices.lanes[place].isIdle);
    const label = counted(places.length, areIdle ? "idle thread" : "more thread");
    const isUnfolded = state.idle === "unfolded";
    const toggle = button(label, { id: "fold", "aria-expanded": String(isUnfolded) }, () =>
      this.address.change({ idle: isUnfolded ? "" : "unfolded" }),
    );
    return html("div", { class: "lane" }, toggle);
  }

  /** @param {number} place */
  #toggleChart(place) {
    const isOpen = this.#shown?.view.track?.lane === this.slices.lanes[place];
    this.address.change(isOpen ? { view: "top-down" } : { view: "chart", lane: String(place), zoom: "" });
  }

  /** @param {{ clientY: number }} pointer */
  #rowUnder({ clientY }) {
    const at = Math.floor((clientY - this.#surface.getBoundingClientRect().top) / LANE_HEIGHT);
    return { row: this.#listed[at], top: this.#surface.getBoundingClientRect().top + at * LANE_HEIGHT };
  }

  /**
   * The range between the anchor and the pointer, in round figures.
   * @param {{ clientX: number }} pointer
   */
  #dragged(pointer) {
    if (!this.#anchor?.isDrag || !this.#shown) return undefined;
    const { range } = this.#shown;
    const ends = [this.#anchor.time, timeUnder(pointer, this.#surface, range)];
    const step = Math.max(roundStep((2 * (range.to - range.from)) / this.#surface.clientWidth), this.slices.resolution);
    const dragged = widened({ from: Math.min(...ends), to: Math.max(...ends) }, step);
    return dragged.to > dragged.from ? dragged : undefined;
  }

  #describe() {
    const { place } = this.#pointer;
    if (!place || !this.#shown) return hideCard(this);
    const { row, top } = this.#rowUnder(place);
    const near = { x: place.clientX, top, bottom: top + LANE_HEIGHT };
    const dragged = this.#dragged(place);
    if (dragged) {
      const length = html("span", {}, ` ${duration(dragged.to - dragged.from)}`);
      return showCard(this, near, [html("b", {}, rangeWords(dragged)), length]);
    }
    if (row?.kind !== "lane") return hideCard(this);
    const { activity, range } = this.#shown;
    const time = timeUnder(place, this.#surface, range);
    const pixel = (range.to - range.from) / this.#surface.clientWidth;
    showCard(this, near, laneCard(this.profile, activity, this.slices.lanes[row.place], time, pixel));
  }

  #listenForDrags() {
    const surface = this.#surface;
    const restoreVeil = () => this.#shown && this.#veil.show(this.#shown.view.selection.range, this.#shown.range);
    surface.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !this.#shown) return;
      surface.setPointerCapture(event.pointerId);
      this.#anchor = { x: event.clientX, time: timeUnder(event, surface, this.#shown.range), isDrag: false };
    });
    surface.addEventListener("pointermove", (event) => {
      if (!this.#anchor || !this.#shown) return;
      this.#anchor.isDrag ||= Math.abs(event.clientX - this.#anchor.x) >= CLICK_SLACK;
      if (this.#anchor.isDrag) this.#veil.show(this.#dragged(event), this.#shown.range);
    });
    surface.addEventListener("pointerup", (event) => {
      const dragged = this.#dragged(event);
      const { row } = this.#rowUnder(event);
      const isClick = this.#anchor?.isDrag === false;
      this.#anchor = undefined;
      restoreVeil();
      if (dragged) this.address.change({ during: rangeText(dragged) });
      else if (isClick && row?.kind === "lane")
        this.address.change({ view: "chart", lane: String(row.place), zoom: "" });
      this.#describe();
    });
    surface.addEventListener("pointercancel", () => {
      this.#anchor = undefined;
      restoreVeil();
    });
  }
}

/**
 * What a lane did at a time.
 * @param {Profile} profile
 * @param {Activity} activity
 * @param {Lane} lane
 * @param {number} time
 * @param {number} pixel The nanoseconds that the pointer covers.
 */
function laneCard(profile, { extents: { slices, start, end } }, lane, time, pixel) {
  const heading = [html("b", {}, laneName(lane)), html("span", {}, ` at ${timeText(time, pixel)}`)];
  const at = firstWhere(lane.firstTimed, lane.end, (each) => end[each] > time);
  if (at === lane.end || start[at] > time + pixel) return [...heading, factList([["", "no sample"]])];
  const { state } = lane.phases[slices.phase[at]];
  const facts = innermostFrames(profile, slices.stack[at]);
  return [...heading, factList(state === null ? facts : [["state", shownText(state)], ...facts])];
}

/**
 * Every wait ends in much the same frames of the kernel, so below the program's own only the last of those is listed.
 * @param {Profile} profile
 * @param {number} id The stack.
 * @returns {[string, string][]}
 */
function innermostFrames({ payload, stacks, frameStacks }, id) {
  const lastOwn = frameStacks[id].findLastIndex((frame) => payload.frames?.kind[frame] !== "kernel");
  // A kernel thread has only its name for a root.
  const end = lastOwn > 0 ? lastOwn + 1 : stacks[id].length;
  const labelled = (/** @type {string} */ label, /** @type {Int32Array} */ names) =>
    [...names]
      .reverse()
      .map(
        (name, at) => /** @type {[string, string]} */ ([at === 0 ? label : "", shortened(name, CARD_ROOM, payload)]),
      );
  return [
    ...labelled("kernel", stacks[id].subarray(end).subarray(-1)),
    ...labelled("in", stacks[id].subarray(0, end).subarray(-CARD_FRAMES)),
  ];
}
