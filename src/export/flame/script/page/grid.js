// A table of any length, since only the rows in view are elements. The keys move a cursor among the rows.

import { html, setChildren } from "../graph/dom.js";

/** In pixels, as in page.css. */
const ROW_HEIGHT = 24;
const NAME_PADDING = 14;
const NAME_GLYPH_WIDTH = 7.3;

/** How many rows are drawn beyond each edge of the view. */
const SPARE_ROWS = 4;

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} id Its cells' class. The column `name` takes the width that the others leave.
 * @property {(Node | string)[]} heading
 * @property {"ascending" | "descending" | false} [sorted]
 * @property {(item: Item, room: number) => (Node | string)[]} content `room` is that of a name, in characters.
 */

/**
 * @template Item
 * @typedef {object} Listing
 * @property {Column<Item>[]} columns
 * @property {Item[]} items The view goes back to the top when this is another array.
 * @property {(item: Item) => string} titleOf
 * @property {string} empty What stands in place of no items.
 * @property {Item} [selected]
 */

/** @template Item */
export class Grid {
  /** @type {Listing<Item>} */
  #listing = { columns: [], items: [], titleOf: String, empty: "" };
  #cursor = -1;
  #head = html("div", { class: "row head", role: "row" });
  #rows = html("div", { class: "rows", role: "rowgroup" });
  #scroller = html("div", { class: "scroller", tabindex: -1 }, this.#rows);

  /**
   * @param {string} id
   * @param {string} label For screen readers.
   * @param {(item: Item) => void} [onChoose]
   */
  constructor(id, label, onChoose) {
    this.onChoose = onChoose;
    const attributes = {
      id,
      class: onChoose ? "grid choices" : "grid",
      role: "grid",
      tabindex: 0,
      "aria-label": label,
    };
    this.element = html("div", attributes, this.#head, this.#scroller);
    this.#scroller.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
    this.#rows.addEventListener("click", ({ clientY }) => {
      const place = Math.floor((clientY - this.#rows.getBoundingClientRect().top) / ROW_HEIGHT);
      if (!onChoose || !(place in this.#listing.items)) return;
      this.#cursor = place;
      this.element.focus({ preventScroll: true });
      onChoose(this.#listing.items[place]);
    });
    this.element.addEventListener("keydown", (event) => this.#press(event) && event.preventDefault());
  }

  /** @returns {Item | undefined} */
  get current() {
    return this.#listing.items[this.#cursor];
  }

  /** @param {Listing<Item>} listing */
  show(listing) {
    const { columns, items } = listing;
    const { current } = this;
    const isNew = items !== this.#listing.items;
    this.#listing = listing;
    this.#rows.style.height = `${Math.max(1, items.length) * ROW_HEIGHT}px`;
    this.element.setAttribute("aria-rowcount", String(items.length + 1));
    if (isNew) {
      this.#cursor = current === undefined ? -1 : items.indexOf(current);
      this.#scroller.scrollTop = 0;
    }
    const headings = columns.map(({ id, heading, sorted }) =>
      html("div", { class: id, role: "columnheader", "aria-sort": sorted }, ...heading),
    );
    setChildren(this.#head, headings);
    this.#draw();
  }

  /**
   * Puts the cursor on a row, and scrolls to it.
   * @param {number} place Negative for none.
   * @param {number} spare How many rows to show on each side of it, as far as there is room.
   */
  moveTo(place, spare = 0) {
    this.#cursor = place;
    const { scrollTop, clientHeight } = this.#scroller;
    const top = place * ROW_HEIGHT;
    const margin = Math.max(0, Math.min(spare * ROW_HEIGHT, (clientHeight - ROW_HEIGHT) / 2));
    const least = top + ROW_HEIGHT + margin - clientHeight;
    if (place >= 0) this.#scroller.scrollTop = Math.min(top - margin, Math.max(least, scrollTop));
    this.#draw();
  }

  #draw() {
    const { items, empty } = this.#listing;
    const { scrollTop, clientHeight, offsetWidth, clientWidth } = this.#scroller;
    this.#head.style.paddingRight = `${offsetWidth - clientWidth}px`;
    const room = Math.floor(((this.#head.querySelector(".name")?.clientWidth ?? 0) - NAME_PADDING) / NAME_GLYPH_WIDTH);
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const inView = items.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1 + 2 * SPARE_ROWS);
    const rows = inView.map((item, at) => this.#row(item, first + at, Math.max(3, room)));
    this.#rows.replaceChildren(...(items.length > 0 ? rows : [html("p", {}, empty)]));
    this.element.setAttribute("aria-activedescendant", `${this.element.id}-${this.#cursor}`);
  }

  /**
   * @param {Item} item
   * @param {number} place
   * @param {number} room
   */
  #row(item, place, room) {
    const { columns, titleOf, selected } = this.#listing;
    const attributes = {
      id: `${this.element.id}-${place}`,
      class: place === this.#cursor ? "row current" : "row",
      role: "row",
      title: titleOf(item),
      style: `top:${place * ROW_HEIGHT}px`,
      "aria-rowindex": place + 2,
      "aria-selected": String(item === selected),
    };
    const cells = columns.map(({ id, content }) =>
      html("div", { class: id, role: "gridcell" }, ...content(item, room)),
    );
    return html("div", attributes, ...cells);
  }

  /** @param {KeyboardEvent} event */
  #press({ key, target, ctrlKey, metaKey, altKey }) {
    const { length } = this.#listing.items;
    if (target !== this.element || ctrlKey || metaKey || altKey || length === 0) return false;
    const page = Math.floor(this.#scroller.clientHeight / ROW_HEIGHT);
    const distance = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -length, End: length }[key];
    if (distance !== undefined) this.moveTo(Math.max(0, Math.min(this.#cursor + distance, length - 1)));
    else if (this.current !== undefined && (key === "Enter" || key === " ")) this.onChoose?.(this.current);
    else return false;
    return true;
  }
}
