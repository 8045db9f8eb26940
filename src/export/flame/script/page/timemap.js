// The map of time, with seconds across and their fractions down. A drag over it selects a range.
// While there is a search, it shows when the matches ran.

/** @import { Slices } from "../model/payload.js" */
/** @import { Profile, Selection, Stack } from "../model/profile.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { Buckets, PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
/** @import { Part } from "./widgets.js" */
import { hideCard, showCard } from "../graph/card.js";
import { setText } from "../graph/controls.js";
import { html, svg } from "../graph/dom.js";
import { shareOf } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { holdsAny } from "../model/shape.js";
import { amount, duration } from "../model/units.js";
import { parseRange, rangeText } from "./state.js";
import { bucketsOfCells, cellOfBucket, outlineOfCells, timeGrid, weighCells } from "./timegrid.js";

/** How many strengths of colour a cell may have. */
const SHADES = 12;
const MAX_TICKS = 8;
/** With more columns than this, lines between the cells would hide them. */
const MAX_RULED_COLUMNS = 80;
const LABEL = "Map of time. Arrow keys move, with Shift they select a range, and Escape clears it.";

class TimeMap {
  #heat = svg("g", { class: "heat" });
  #veil = svg("path", { class: "veil" });
  #range = svg("path", { class: "range" });
  #cursor = svg("path", { class: "cursor" });
  #field = html("input", {
    id: "during",
    placeholder: "from..to",
    "aria-label": "Range of time, in seconds",
    autocomplete: "off",
  });
  /** The cell at which a range starts, and the one under the pointer or the keyboard's cursor. */
  #anchor = 0;
  #current = 0;
  #isDragging = false;
  /** @type {View | undefined} */
  #view;
  #weights = new Float64Array();

  /**
   * @param {Profile} profile
   * @param {Slices} slices
   * @param {number} resolution
   * @param {PageAddress} address
   */
  constructor(profile, slices, resolution, address) {
    this.profile = profile;
    this.slices = slices;
    this.address = address;
    this.grid = timeGrid(slices.bucket, resolution);
    const { rows, columns, bucketsPerCell } = this.grid;
    const canvas = svg("svg", { viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none" });
    canvas.append(this.#heat, this.#veil, this.#range, this.#cursor);
    this.map = html("div", { id: "time-map", tabindex: 0, role: "application", "aria-label": LABEL }, canvas);
    const cell = bucketsPerCell * resolution;
    const scale = `Columns of ${duration(rows * cell)}, cells of ${duration(cell)}.`;
    const notes = ["Drag over the map to narrow.", scale, `Time resolution ${duration(resolution)}.`];
    const label = html("label", {}, html("b", {}, "Seconds"), this.#field);
    const side = html("div", { class: "about" }, label, ...notes.map((note) => html("span", {}, note)));
    this.#heat.classList.toggle("ruled", columns <= MAX_RULED_COLUMNS);
    this.element = html("section", { id: "time" }, html("div", { class: "map" }, this.map, this.#ticks()), side);
    this.#listen();
  }

  #ticks() {
    const { columns, rows, resolution } = this.grid;
    const step = [1, 2, 5, 10, 20, 50].find((each) => columns / each <= MAX_TICKS) ?? 100;
    const ticks = Array.from({ length: Math.ceil(columns / step) }, (_, at) => {
      const { from } = bucketsOfCells(this.grid, at * step * rows, at * step * rows);
      return html("span", { style: `left:${(100 * at * step) / columns}%` }, `${(from * resolution) / 1e9} s`);
    });
    return html("div", { class: "ticks", "aria-hidden": "true" }, ...ticks);
  }

  #paint = remembering((/** @type {Selection} */ selection, /** @type {(NameSet | undefined)[]} */ ...patterns) => {
    const given = patterns.filter((names) => names !== undefined);
    const matchesAll = (/** @type {Stack} */ stack) => given.every((names) => holdsAny(stack, names));
    const kept = given.length > 0 ? this.profile.stacks.map(matchesAll) : undefined;
    this.#weights = weighCells(this.grid, this.slices, selection, kept);
    const most = this.#weights.reduce((one, other) => Math.max(one, other));
    const outlines = Array.from({ length: SHADES + 1 }, () => "");
    this.#weights.forEach((weight, cell) => {
      const shade = Math.ceil(shareOf(weight, most) * SHADES);
      outlines[shade] += outlineOfCells(this.grid, cell, cell + 1);
    });
    this.#heat.replaceChildren(
      ...outlines.map((d, shade) => svg("path", { d, "fill-opacity": 0.04 + (0.96 * shade) / SHADES })),
    );
  });

  /** @param {Buckets | undefined} buckets */
  #showRange(buckets) {
    const { firstBucket, bucketsPerCell, cells } = this.grid;
    const inCells = (/** @type {number} */ bucket) =>
      Math.max(0, Math.min(cells, (bucket - firstBucket) / bucketsPerCell));
    const from = inCells(buckets?.from ?? 0);
    const to = Math.max(from, inCells(buckets?.to ?? Infinity));
    this.#veil.setAttribute("d", outlineOfCells(this.grid, 0, from) + outlineOfCells(this.grid, to, cells));
    this.#range.setAttribute("d", buckets ? outlineOfCells(this.grid, from, to) : "");
  }

  /** @param {View} view */
  update(view) {
    const { buckets } = view.selection;
    this.#view = view;
    this.#paint(view.selection, view.focus?.names, view.search?.names);
    this.#heat.classList.toggle("of-search", view.search !== undefined);
    this.#showRange(buckets);
    setText(this.#field, buckets ? rangeText(buckets, this.grid.resolution) : "");
    this.#field.setCustomValidity("");
  }

  /** @param {number} cell */
  #moveTo(cell) {
    const { rows, columns, cells, resolution } = this.grid;
    this.#current = Math.max(0, Math.min(cells - 1, cell));
    this.#cursor.setAttribute("d", outlineOfCells(this.grid, this.#current, this.#current + 1));
    if (!this.#view) return;
    const start = this.#isDragging ? this.#anchor : this.#current;
    const weights = this.#weights.subarray(Math.min(start, this.#current), Math.max(start, this.#current) + 1);
    const weight = amount(
      weights.reduce((sum, each) => sum + each),
      this.#view.main.measure,
    );
    const range = rangeText(bucketsOfCells(this.grid, start, this.#current), resolution).replace("..", " to ");
    const { left, top, bottom, width } = this.map.getBoundingClientRect();
    const x = left + (Math.floor(this.#current / rows) / columns) * width;
    showCard({ x, top, bottom }, [html("b", {}, `${range} s`), html("span", {}, ` ${weight}`)]);
  }

  #selected() {
    return bucketsOfCells(this.grid, this.#anchor, this.#current);
  }

  /** @param {PointerEvent} event */
  #cellUnder({ clientX, clientY }) {
    const { left, top, width, height } = this.map.getBoundingClientRect();
    const step = (/** @type {number} */ part, /** @type {number} */ count) =>
      Math.max(0, Math.min(count - 1, Math.floor(part * count)));
    return (
      step((clientX - left) / width, this.grid.columns) * this.grid.rows +
      step((clientY - top) / height, this.grid.rows)
    );
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { rows, resolution } = this.grid;
    const step = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -rows, ArrowRight: rows }[event.key];
    if (event.key === "Escape" && this.address.state.during) this.address.change({ during: "" });
    else if (!step || event.altKey) return;
    event.preventDefault();
    if (!step) return;
    this.#moveTo(this.#current + step);
    if (event.shiftKey) this.address.adjust("during", rangeText(this.#selected(), resolution));
    else this.#anchor = this.#current;
  }

  #listen() {
    const { map, address } = this;
    const { resolution } = this.grid;
    map.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      map.setPointerCapture(event.pointerId);
      this.#moveTo(this.#cellUnder(event));
      this.#anchor = this.#current;
      this.#isDragging = true;
    });
    map.addEventListener("pointermove", (event) => {
      this.#moveTo(this.#cellUnder(event));
      if (this.#isDragging) this.#showRange(this.#selected());
      else this.#anchor = this.#current;
    });
    map.addEventListener("pointerup", () => {
      if (!this.#isDragging) return;
      this.#isDragging = false;
      // A click without a drag clears the range, or selects the cell if there is none.
      const clears = this.#anchor === this.#current && address.state.during !== "";
      address.change({ during: clears ? "" : rangeText(this.#selected(), resolution) });
    });
    map.addEventListener("pointercancel", () => {
      this.#isDragging = false;
      this.#showRange(this.#view?.selection.buckets);
    });
    for (const leaving of ["pointerleave", "blur"]) {
      map.addEventListener(leaving, () => {
        this.#cursor.removeAttribute("d");
        hideCard();
      });
    }
    map.addEventListener("keydown", (event) => this.#press(event));
    this.#field.addEventListener("change", () => {
      const buckets = parseRange(this.#field.value, this.slices);
      if (buckets) {
        this.#current = cellOfBucket(this.grid, Math.max(buckets.from, this.grid.firstBucket));
        this.#anchor = this.#current;
      }
      this.#field.setCustomValidity(buckets || !this.#field.value ? "" : "Give seconds, as in 1.5..3");
      if (this.#field.reportValidity()) address.change({ during: buckets ? rangeText(buckets, resolution) : "" });
    });
  }
}

/**
 * None for a profile without times.
 * @param {Profile} profile
 * @param {PageAddress} address
 * @returns {Part<View> | undefined}
 */
export function timeMap(profile, address) {
  const slices = profile.payload.page?.slices;
  return slices?.resolution ? new TimeMap(profile, slices, slices.resolution, address) : undefined;
}
