// The map of time, with seconds across and their fractions down. A drag over it selects a range.
// While there is a search, it shows when the matches ran.

/** @import { Profile, Selection, Stack } from "../model/profile.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { Range, Slices } from "../model/slices.js" */
/** @import { PageAddress } from "../page/state.js" */
/** @import { View } from "../page/view.js" */
import { hideCard, showCard } from "../graph/card.js";
import { html, svg } from "../graph/dom.js";
import { shareOf } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { holdsAny } from "../model/shape.js";
import { amount, duration } from "../model/units.js";
import { cellAt, outlineOfCells, rangeOfCells, timeGrid, weighCells } from "./mapgrid.js";
import { rangeText, timeText } from "./range.js";

/** How many strengths of colour a cell may have. */
const SHADES = 12;
const MAX_TICKS = 8;
/** With more columns than this, lines between the cells would hide them. */
const MAX_RULED_COLUMNS = 80;
const LABEL = "Map of time. Arrow keys move, with Shift they select a range, and Escape clears it.";

export class TimeMap {
  #heat = svg("g", { class: "heat" });
  #veil = svg("path", { class: "outside" });
  #range = svg("path", { class: "range" });
  #cursor = svg("path", { class: "cursor" });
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
   * @param {PageAddress} address
   */
  constructor(profile, slices, address) {
    this.profile = profile;
    this.slices = slices;
    this.address = address;
    this.grid = timeGrid(slices);
    const { rows, columns, cellLength } = this.grid;
    const canvas = svg("svg", { viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none" });
    canvas.append(this.#heat, this.#veil, this.#range, this.#cursor);
    this.map = html("div", { id: "time-map", tabindex: 0, role: "application", "aria-label": LABEL }, canvas);
    const scale = `Columns of ${duration(rows * cellLength)}, cells of ${duration(cellLength)}.`;
    this.scaleText = slices.hasWaiting ? `${scale} Waiting shows only in a search.` : scale;
    this.#heat.classList.toggle("ruled", columns <= MAX_RULED_COLUMNS);
    this.element = html("div", { class: "map", hidden: true }, this.map, this.#ticks());
    this.#listen();
  }

  #ticks() {
    const { columns, rows, cellLength } = this.grid;
    const step = [1, 2, 5, 10, 20, 50].find((each) => columns / each <= MAX_TICKS) ?? 100;
    const ticks = Array.from({ length: Math.ceil(columns / step) }, (_, at) => {
      const { from } = rangeOfCells(this.grid, at * step * rows, at * step * rows);
      return html("span", { style: `left:${(100 * at * step) / columns}%` }, timeText(from, step * rows * cellLength));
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

  /** @param {Range | undefined} range */
  #showRange(range) {
    const { grid } = this;
    const [from, to] = [range?.from ?? 0, range?.to ?? Infinity].map((time) => cellAt(grid, time));
    this.#veil.setAttribute("d", outlineOfCells(grid, 0, from) + outlineOfCells(grid, to, grid.cells));
    this.#range.setAttribute("d", range ? outlineOfCells(grid, from, to) : "");
  }

  /** @param {View} view */
  show(view) {
    const { range } = view.selection;
    this.#view = view;
    this.#paint(view.selection, view.focus?.names, view.search?.names);
    this.#heat.classList.toggle("of-search", view.search !== undefined);
    this.#showRange(range);
    // The keys go on from a range that was set elsewhere.
    if (range && document.activeElement !== this.map)
      this.#anchor = this.#current = Math.floor(cellAt(this.grid, range.from));
  }

  /** @param {number} cell */
  #moveTo(cell) {
    const { rows, columns, cells } = this.grid;
    this.#current = Math.max(0, Math.min(cells - 1, cell));
    this.#cursor.setAttribute("d", outlineOfCells(this.grid, this.#current, this.#current + 1));
    if (!this.#view) return;
    const start = this.#isDragging ? this.#anchor : this.#current;
    const weights = this.#weights.subarray(Math.min(start, this.#current), Math.max(start, this.#current) + 1);
    const weight = amount(
      weights.reduce((sum, each) => sum + each),
      this.#view.main.measure.unit,
    );
    const range = rangeText(rangeOfCells(this.grid, start, this.#current)).replace("..", " to ");
    const { left, top, bottom, width } = this.map.getBoundingClientRect();
    const x = left + (Math.floor(this.#current / rows) / columns) * width;
    showCard(this, { x, top, bottom }, [html("b", {}, `${range} s`), html("span", {}, ` ${weight}`)]);
  }

  #selected() {
    return rangeOfCells(this.grid, this.#anchor, this.#current);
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
    const { rows } = this.grid;
    const step = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -rows, ArrowRight: rows }[event.key];
    if (event.key === "Escape" && this.address.state.during) this.address.change({ during: "" });
    else if (!step || event.altKey) return;
    event.preventDefault();
    if (!step) return;
    this.#moveTo(this.#current + step);
    if (event.shiftKey) this.address.adjust("during", rangeText(this.#selected()));
    else this.#anchor = this.#current;
  }

  #listen() {
    const { map, address } = this;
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
      address.change({ during: clears ? "" : rangeText(this.#selected()) });
    });
    map.addEventListener("pointercancel", () => {
      this.#isDragging = false;
      this.#showRange(this.#view?.selection.range);
    });
    for (const leaving of ["pointerleave", "blur"]) {
      map.addEventListener(leaving, () => {
        this.#cursor.removeAttribute("d");
        hideCard(this);
      });
    }
    map.addEventListener("keydown", (event) => this.#press(event));
  }
}
