// One thread's flame chart, on a real axis of time. Where it comes to rest is the range of every other view.

/** @import { Navigable, Step } from "../graph/controls.js" */
/** @import { Payload } from "../model/payload.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { Range } from "../model/slices.js" */
/** @import { PageAddress } from "../page/state.js" */
/** @import { View } from "../page/view.js" */
/** @import { Columns } from "./chartpaint.js" */
/** @import { Span, Track } from "./track.js" */
import { cardHeading, factList, hideCard, showCard } from "../graph/card.js";
import { html } from "../graph/dom.js";
import { Pointer } from "../graph/pointer.js";
import { remembering } from "../model/remembering.js";
import { firstWhere } from "../model/slices.js";
import { amount, duration, percent } from "../model/units.js";
import { Veil, drawTicks } from "./axis.js";
import { ChartPainter, columnsOfTrack } from "./chartpaint.js";
import { steerByChart, steerByMinimap } from "./gestures.js";
import { Lens } from "./lens.js";
import { rangeText, roundStep, timeText, widened } from "./range.js";

const LABEL = "Flame chart. Left and right arrows pan, plus and minus zoom, and 0 shows all.";
/** What a key does: the part of the range that it pans by, and the factor that it zooms by. */
const KEY_PAN = 0.15;
const KEY_ZOOM = 1.6;
/** A frame that is zoomed to has this part of its length free on each side. */
const MARGIN = 0.05;
/** A match that is stepped to takes at least this part of the width. */
const READABLE = 0.08;

/** @implements {Navigable} */
export class Chart {
  /** @type {Step | undefined} */
  step;
  /** @type {Span | undefined} */
  #cursor;
  #describesCursor = false;
  /** @type {{ view: View, track: Track, painter: ChartPainter } | undefined} */
  #shown;
  /** @type {Columns | undefined} */
  #columns;
  /** @type {string | undefined} The range in the URL that the lens stands for. */
  #during;
  #canvas = html("canvas");
  #rows = html("div", {}, this.#canvas);
  #overview = html("canvas");
  #veil = new Veil();
  #minimap = html("div", { id: "minimap", title: "Drag to move the chart" }, this.#overview, this.#veil.element);
  #ticks = html("div", { class: "ticks", "aria-hidden": "true" });
  #states = html("canvas", { class: "states" });
  element = html("div", { id: "chart", tabindex: 0, role: "application", "aria-label": LABEL }, this.#rows);
  pane = html("div", { id: "chart-pane", hidden: true }, this.#minimap, this.#ticks, this.#states, this.element);
  #lens = new Lens(
    () => this.#draw(),
    () => this.#settle(),
  );
  #pointer = new Pointer(this.element, () => this.#draw());

  /**
   * @param {Payload} payload
   * @param {PageAddress} address
   * @param {() => void} onMark Tells that `frame` or `step` may have changed.
   */
  constructor(payload, address, onMark) {
    this.payload = payload;
    this.address = address;
    this.onMark = onMark;
    steerByChart(this.element, this.#lens, (event) => this.#zoomTo(this.#spanUnder(event)));
    steerByMinimap(this.#minimap, this.#lens);
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(this.element);
  }

  #matchesOf = remembering((/** @type {Track} */ track, /** @type {NameSet} */ names) => track.matchesOf(names));

  /** The frames in this lane that the search matches, or else those of the chosen function. */
  get matches() {
    const { match, chosen } = this.#shown?.view.main.marks ?? {};
    const names = match ?? chosen;
    return this.#shown && names && this.#matchesOf(this.#shown.track, names);
  }

  get isPointedAt() {
    return this.#spanUnder(this.#pointer.place) !== undefined;
  }

  get frame() {
    const span = this.#spanUnder(this.#pointer.place) ?? this.#cursor;
    if (!span || !this.#shown) return undefined;
    const stack = [...this.#shown.track.stackOf(span.first).subarray(0, span.depth + 1)];
    return { name: stack[span.depth], stack };
  }

  /** @param {View} view */
  update(view) {
    const { track, main, state, selection } = view;
    const earlier = this.#shown;
    this.pane.hidden = !track;
    if (!track) {
      this.#shown = this.#during = undefined;
      return hideCard(this);
    }
    const colouring = this.payload.colourings.find(({ by }) => by === state.colour) ?? this.payload.colourings[0];
    this.#shown = { view, track, painter: new ChartPainter(main, colouring) };
    const hasMoved = state.during !== this.#during || track.lane !== earlier?.track.lane;
    if (hasMoved || track !== earlier?.track) this.#cursor = undefined;
    if (!this.#cursor || view.search !== earlier?.view.search) this.step = undefined;
    this.#lens.bounds = track.extents.span;
    if (hasMoved) this.#lens.set(selection.range ? this.#within(selection.range) : this.#life());
    this.#during = state.during;
    this.#rows.style.height = `${track.depth * this.payload.look.rowHeight}px`;
    this.#draw();
  }

  /** @param {Range} range */
  #within({ from, to }) {
    const { bounds } = this.#lens;
    return { from: Math.max(from, bounds.from), to: Math.min(to, bounds.to) };
  }

  /** From the lane's first sample to its last. */
  #life() {
    const track = this.#shown?.track;
    return track?.length ? track.rangeOf({ first: 0, last: track.length - 1, depth: 0 }) : this.#lens.bounds;
  }

  #settle() {
    if (!this.#shown) return;
    const { from, to } = this.#lens.target;
    const life = this.#life();
    const step = Math.max(roundStep((to - from) / 200), this.#shown.track.extents.slices.resolution);
    const range = widened({ from, to }, step);
    this.#during = range.from <= life.from && life.to <= range.to ? "" : rangeText(range);
    this.address.adjust("during", this.#during);
  }

  #paintOverview = remembering(
    /** @type {(activity: View["activity"], track: Track, width: number) => void} */
    (activity, { lane, extents }, width) =>
      activity?.paint(this.#overview, lane, extents.span, { width, height: this.#minimap.clientHeight }),
  );

  #spanAt = remembering(
    /** @type {(track: Track, piece: number, depth: number) => Span} */
    (track, piece, depth) => track.spanAt(piece, depth),
  );

  #columnsOf = remembering(columnsOfTrack);

  #draw() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.element;
    const context = this.#canvas.getContext("2d");
    if (!this.#shown || !context || width === 0 || height === 0) return;
    const { view, track, painter } = this.#shown;
    const range = this.#lens.shown;
    const { rowHeight } = this.payload.look;
    this.#columns = this.#columnsOf(track, range, width, this.matches?.isInStack);
    this.pane.style.setProperty("--chart-width", `${width}px`);
    this.#paintOverview(view.activity, track, width);
    this.#veil.show(range, this.#lens.bounds);
    drawTicks(this.#ticks, range, width);
    painter.paintStates(this.#states, track, this.#columns);

    const scale = window.devicePixelRatio;
    Object.assign(this.#canvas, { width: Math.round(width * scale), height: Math.round(height * scale) });
    Object.assign(this.#canvas.style, { width: `${width}px`, height: `${height}px` });
    context.setTransform(scale, 0, 0, scale, 0, -scrollTop * scale);
    const top = Math.floor(scrollTop / rowHeight);
    painter.paintFrames(context, track, this.#columns, { from: top, to: top + Math.ceil(height / rowHeight) + 1 });

    const pointed = this.#spanUnder(this.#pointer.place);
    if (pointed) painter.outline(context, this.#boxOf(pointed, track), 1);
    if (this.#cursor) painter.outline(context, this.#boxOf(this.#cursor, track), 2);
    this.element.classList.toggle("pointing", pointed !== undefined);
    this.#describe(pointed ?? (this.#describesCursor ? this.#cursor : undefined), pointed !== undefined);
    this.onMark();
  }

  /**
   * @param {Span} span
   * @param {Track} track
   */
  #boxOf(span, track) {
    const { from, to } = this.#lens.shown;
    const width = this.element.clientWidth;
    const [left, right] = Object.values(track.rangeOf(span)).map((time) =>
      Math.max(-2, Math.min(width + 2, (width * (time - from)) / (to - from))),
    );
    return { x: left, width: right - left, depth: span.depth };
  }

  /** @param {{ clientX: number, clientY: number } | undefined} place */
  #spanUnder(place) {
    if (!place || !this.#shown) return undefined;
    const { left, top } = this.element.getBoundingClientRect();
    const depth = Math.floor((place.clientY - top + this.element.scrollTop) / this.payload.look.rowHeight);
    const x = Math.floor(place.clientX - left);
    const columns = this.#columns;
    return columns && depth >= 0 && depth < columns.depth[x]
      ? this.#spanAt(this.#shown.track, columns.piece[x], depth)
      : undefined;
  }

  /**
   * @param {Span | undefined} span
   * @param {boolean} isPointed
   */
  #describe(span, isPointed) {
    if (!span || !this.#shown) return hideCard(this);
    const { view, track } = this.#shown;
    const { names, look } = this.payload;
    const { slices, arrangement } = track.extents;
    const { from, to } = track.rangeOf(span);
    const { weight, waiting, unsampled } = track.sumsOf(span, slices.weights(view.selection.measure));
    const isExact = arrangement.nanoseconds !== null && !slices.timeline.isCoarsened;
    /** @type {[string, string][]} */
    const facts = [
      ["start", timeText(from, Math.max(slices.resolution, (to - from) / 100))],
      ["length", `${isExact ? "" : "about "}${duration(to - from)}`],
      ["total", amount(weight, view.main.measure.unit)],
    ];
    for (const [label, length] of Object.entries({ waiting, unsampled })) {
      if (length > 0) facts.push([label, `${duration(length)}, ${percent(length / (to - from))} of it`]);
    }
    const area = this.element.getBoundingClientRect();
    const box = this.#boxOf(span, track);
    const top = area.top + span.depth * look.rowHeight - this.element.scrollTop;
    const isInView = top + look.rowHeight > area.top && top < area.bottom && box.width > 0;
    if (!isInView) return hideCard(this);
    const x = isPointed ? (this.#pointer.place?.clientX ?? 0) : area.left + box.x;
    const heading = cardHeading(names[track.stackOf(span.first)[span.depth]], look);
    showCard(this, { x, top, bottom: top + look.rowHeight }, [...heading, factList(facts)]);
  }

  /** @param {Span | undefined} span */
  #zoomTo(span) {
    if (!span || !this.#shown) return;
    const { from, to } = this.#shown.track.rangeOf(span);
    this.#cursor = span;
    this.#describesCursor = true;
    this.step = undefined;
    this.#lens.moveTo({ from: from - MARGIN * (to - from), to: to + MARGIN * (to - from) });
  }

  /** @param {1 | -1} direction */
  moveToMatch(direction) {
    const { matches } = this;
    if (!matches?.pieces.length || !this.#shown) return;
    const { track } = this.#shown;
    const count = matches.pieces.length;
    const { target } = this.#lens;
    const firstInView = firstWhere(0, count, (at) => track.start[matches.pieces[at]] >= target.from);
    const place = ((this.step?.place ?? firstInView - Math.max(0, direction)) + direction + count) % count;
    const span = track.spanAt(matches.pieces[place], matches.depths[place]);
    this.step = { place, count };
    this.#cursor = span;
    this.#describesCursor = true;
    this.#pointer.forget();
    const { from, to } = track.rangeOf(span);
    const length = Math.max(Math.min(target.to - target.from, (to - from) / READABLE), (to - from) * (1 + 2 * MARGIN));
    const isInView = target.from <= from && to <= target.to && length >= target.to - target.from;
    this.#lens.moveTo(isInView ? target : { from: (from + to - length) / 2, to: (from + to + length) / 2 });
    const { rowHeight } = this.payload.look;
    this.element.scrollTop = (span.depth + 2) * rowHeight - this.element.clientHeight;
    this.element.scrollIntoView({ block: "nearest" });
    this.onMark();
  }

  /** Shows the lane's whole life. */
  resetZoom() {
    this.#lens.moveTo(this.#life());
  }

  /** @param {string} key */
  press(key) {
    const lens = this.#lens;
    const rows = { ArrowUp: -3, ArrowDown: 3 }[key];
    if (rows) this.element.scrollTop += rows * this.payload.look.rowHeight;
    else if (key === "ArrowLeft" || key === "ArrowRight") lens.pan(key === "ArrowLeft" ? -KEY_PAN : KEY_PAN);
    else if (key === "+" || key === "=") lens.zoom(1 / KEY_ZOOM);
    else if (key === "-" || key === "Backspace") lens.zoom(KEY_ZOOM);
    else if (key === "0") this.resetZoom();
    else if (key === "Enter") this.#zoomTo(this.#spanUnder(this.#pointer.place) ?? this.#cursor);
    else return false;
    return true;
  }
}
