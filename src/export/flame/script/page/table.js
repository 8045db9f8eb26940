// The table of functions. Only the rows in view are elements, so it may have any length.

/** @import { Cost } from "../model/functions.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { Column } from "./columns.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
import { copy } from "../graph/controls.js";
import { button, html, setChildren } from "../graph/dom.js";
import { shortened } from "../graph/label.js";
import { remembering } from "../model/remembering.js";
import { KINDS_OF_CHANGE, columnsOf } from "./columns.js";
import { NAME_GLYPH_WIDTH } from "./widgets.js";

/** In pixels, as in page.css. */
const ROW_HEIGHT = 24;
const NAME_PADDING = 14;

/** How many rows are drawn beyond each edge of the view. */
const SPARE_ROWS = 4;

/** The keys of the state that the table shows, besides those that decide the costs. */
const TABLE_KEYS = /** @type {const} */ (["search", "case", "sort", "show", "cost", "function"]);

export class FunctionTable {
  /** @type {Cost[]} */
  #listed = [];
  /** @type {Column[]} */
  #columns = [];
  /** @type {View | undefined} */
  #view;
  /** The name in the row that the keys move from. */
  #cursor = -1;
  #head = html("div", { class: "row head", role: "row" });
  #rows = html("div", { class: "rows", role: "rowgroup" });
  #scroller = html("div", { class: "scroller", tabindex: -1 }, this.#rows);
  element = html(
    "div",
    { id: "functions", role: "grid", tabindex: 0, "aria-label": "Functions" },
    this.#head,
    this.#scroller,
  );

  /**
   * @param {PageAddress} address
   * @param {(name: number) => void} choose
   */
  constructor(address, choose) {
    this.address = address;
    this.choose = choose;
    this.#scroller.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
    this.#rows.addEventListener("click", ({ clientY }) => {
      const cost = this.#listed[Math.floor((clientY - this.#rows.getBoundingClientRect().top) / ROW_HEIGHT)];
      if (!cost) return;
      this.#cursor = cost.key;
      this.element.focus({ preventScroll: true });
      choose(cost.key);
    });
    this.element.addEventListener("keydown", (event) => this.#press(event) && event.preventDefault());
  }

  #arrange = remembering(
    /** @type {(costs: Cost[], matches: NameSet | undefined, sort: string, show: string, kind: "self" | "total") => void} */
    (costs, matches, sort, show, kind) => {
      const column = this.#columns.find(({ id }) => id === sort.replace(/^-/, "")) ?? this.#columns[1];
      const sign = sort.startsWith("-") ? -1 : 1;
      const isShown = Object.hasOwn(KINDS_OF_CHANGE, show) ? KINDS_OF_CHANGE[show] : KINDS_OF_CHANGE.all;
      const ranked = costs
        .filter((cost) => (!matches || matches[cost.key]) && isShown(cost[kind], cost))
        .map((cost) => ({ cost, rank: sign * column.rank(cost) }));
      ranked.sort((a, b) => b.rank - a.rank || b.cost.total.after - a.cost.total.after || a.cost.key - b.cost.key);
      this.#listed = ranked.map(({ cost }) => cost);
      this.#rows.style.height = `${this.#listed.length * ROW_HEIGHT}px`;
      this.element.setAttribute("aria-rowcount", String(this.#listed.length + 1));
      this.#scroller.scrollTop = 0;
      setChildren(
        this.#head,
        this.#columns.map((each) => this.#heading(each, each === column ? sign : 0)),
      );
    },
  );

  /**
   * @param {Column} column
   * @param {number} sign 1 if the table is in the column's own order, -1 if in the opposite, else 0.
   */
  #heading({ id, title }, sign) {
    const order = sign !== 0 && (sign > 0 === (id === "name") ? "ascending" : "descending");
    const sort = button(title, {}, () => this.address.change({ sort: sign > 0 ? `-${id}` : id }));
    return html("div", { class: id, role: "columnheader", "aria-sort": order }, sort);
  }

  /** @param {View} view */
  update(view) {
    const { state, sandwich } = view;
    const earlier = this.#view;
    const kind = state.cost === "total" ? "total" : "self";
    this.#view = view;
    const isUnchanged = view.costs === earlier?.costs && TABLE_KEYS.every((key) => state[key] === earlier.state[key]);
    if (isUnchanged) return;
    this.#columns = columnsOf(view.main, kind, view.costs);
    this.#arrange(view.costs, view.search?.names, state.sort, state.show, kind);
    if (sandwich && sandwich.name !== earlier?.sandwich?.name) this.moveTo(sandwich.name);
    else this.#draw();
  }

  /**
   * Puts the cursor on a function's row, and scrolls to it.
   * @param {number} name
   */
  moveTo(name) {
    this.#cursor = name;
    const top = this.#listed.findIndex(({ key }) => key === name) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.#scroller;
    if (top >= 0) this.#scroller.scrollTop = Math.max(top + ROW_HEIGHT - clientHeight, Math.min(top, scrollTop));
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight, offsetWidth, clientWidth } = this.#scroller;
    this.#head.style.paddingRight = `${offsetWidth - clientWidth}px`;
    const room = Math.floor(((this.#head.firstElementChild?.clientWidth ?? 0) - NAME_PADDING) / NAME_GLYPH_WIDTH);
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const inView = this.#listed.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1 + 2 * SPARE_ROWS);
    const rows = inView.map((cost, at) => this.#row(cost, first + at, Math.max(3, room)));
    this.#rows.replaceChildren(...(this.#listed.length > 0 ? rows : [html("p", {}, "No functions.")]));
    this.element.setAttribute("aria-activedescendant", `function-${this.#cursor}`);
  }

  /**
   * @param {Cost} cost
   * @param {number} place
   * @param {number} room For the name, in characters.
   */
  #row(cost, place, room) {
    const name = this.#view?.main.payload.names[cost.key] ?? "";
    const cells = this.#columns.map(({ id, content }) =>
      html("div", { class: id, role: "gridcell" }, ...content(cost)),
    );
    if (name.length > room) cells[0].replaceChildren(shortened(name, room));
    const attributes = {
      id: `function-${cost.key}`,
      class: cost.key === this.#cursor ? "row current" : "row",
      role: "row",
      title: name,
      style: `top:${place * ROW_HEIGHT}px`,
      "aria-rowindex": place + 2,
      "aria-selected": String(cost.key === this.#view?.sandwich?.name),
    };
    return html("div", attributes, ...cells);
  }

  /** @param {KeyboardEvent} event */
  #press({ key, target, ctrlKey, metaKey, altKey }) {
    if (target !== this.element || ctrlKey || metaKey || altKey || this.#listed.length === 0) return false;
    const at = this.#listed.findIndex((cost) => cost.key === this.#cursor);
    const page = Math.floor(this.#scroller.clientHeight / ROW_HEIGHT);
    const wanted = {
      ArrowUp: at - 1,
      ArrowDown: at + 1,
      PageUp: at - page,
      PageDown: at + page,
      Home: 0,
      End: Infinity,
    }[key];
    if (wanted !== undefined) this.moveTo(this.#listed[Math.max(0, Math.min(wanted, this.#listed.length - 1))].key);
    else if (at >= 0 && ["Enter", " ", "f"].includes(key)) this.choose(this.#cursor);
    else if (at >= 0 && key === "c") copy(this.#view?.main.payload.names[this.#cursor] ?? "");
    else return false;
    return true;
  }
}
