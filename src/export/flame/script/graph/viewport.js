// The scrolling window onto the rows of a graph. Distances count from the root, at whichever edge that is.

import { html, svg } from "./dom.js";

/** How many of a zoom's callers stay in view when the graph has to scroll to it. */
const CALLERS_IN_VIEW = 3;
/** A zoom that lies further into the view than this part of it leaves too little room for its callees. */
const FURTHEST_ZOOM = 0.6;

export class Viewport {
  canvas = svg("svg", { width: "100%" });
  element = html("div", { class: "graph" }, this.canvas);
  /** The canvas's height, in pixels. */
  height = 0;

  /**
   * @param {number} rowHeight
   * @param {boolean} growsDown Whether the root is at the top.
   */
  constructor(rowHeight, growsDown) {
    this.rowHeight = rowHeight;
    this.growsDown = growsDown;
  }

  /** How far the view is scrolled away from the root, in pixels. */
  #scrolled() {
    const { scrollTop, clientHeight } = this.element;
    return this.growsDown ? scrollTop : Math.max(0, this.height - clientHeight - scrollTop);
  }

  /**
   * @param {number} rows How many the canvas must hold.
   * @param {number} scrolled The distance from the root to scroll to. The canvas grows to allow it.
   */
  #arrange(rows, scrolled) {
    const { element } = this;
    this.height = Math.max(rows * this.rowHeight, scrolled + element.clientHeight);
    this.canvas.setAttribute("height", String(this.height));
    element.scrollTop = this.growsDown ? scrolled : this.height - element.clientHeight - scrolled;
  }

  /**
   * Makes room for the rows, and leaves each where it is on the screen.
   * @param {number} rows
   */
  keepRows(rows) {
    this.#arrange(rows, this.#scrolled());
  }

  /**
   * Makes room for the rows, and shows the zoom with its nearest callers.
   * @param {number} rows
   * @param {number} depth The zoom's depth.
   * @param {boolean} keepsScroll Whether to stay at the same distance from the root, if the zoom is then in view.
   */
  showZoom(rows, depth, keepsScroll) {
    const { clientHeight } = this.element;
    const scrolled = keepsScroll ? this.#scrolled() : 0;
    const distance = depth * this.rowHeight;
    const isWellInView = scrolled <= distance && distance <= scrolled + FURTHEST_ZOOM * clientHeight;
    const wanted = isWellInView ? scrolled : distance - this.#roomForCallers();
    this.#arrange(rows, Math.max(0, Math.min(wanted, rows * this.rowHeight - clientHeight)));
  }

  #roomForCallers() {
    return Math.min(CALLERS_IN_VIEW * this.rowHeight, this.element.clientHeight / 3);
  }

  /**
   * Scrolls just far enough to show a row with its nearest callers. It may lie beyond the other rows.
   * @param {number} rows
   * @param {number} depth
   */
  showRow(rows, depth) {
    const least = (depth + 1) * this.rowHeight - this.element.clientHeight;
    const most = depth * this.rowHeight - this.#roomForCallers();
    this.#arrange(Math.max(rows, depth + 1), Math.max(0, least, Math.min(this.#scrolled(), most)));
  }

  /**
   * Where a row starts on the canvas.
   * @param {number} depth
   */
  topOf(depth) {
    return this.growsDown ? depth * this.rowHeight : this.height - (depth + 1) * this.rowHeight;
  }

  /** A half-open range of depths. */
  rowsInView() {
    const from = Math.floor(this.#scrolled() / this.rowHeight);
    return { from, to: from + Math.ceil(this.element.clientHeight / this.rowHeight) + 1 };
  }

  /**
   * The row under the pointer, and the pointer's distance from its left end.
   * @param {{ clientX: number, clientY: number }} pointer
   */
  locate({ clientX, clientY }) {
    const { left, top, bottom } = this.canvas.getBoundingClientRect();
    const distance = this.growsDown ? clientY - top : bottom - clientY;
    return { depth: Math.floor(distance / this.rowHeight), x: clientX - left };
  }
}
