// A flame graph that scrolls, and answers the pointer and the keys. It draws only the rows near the view.

/** @import { Look } from "../model/payload.js" */
/** @import { TreeNode } from "../model/tree.js" */
/** @import { Zoom } from "../model/zoom.js" */
/** @import { Layout } from "./layout.js" */
/** @import { Scene } from "./scene.js" */
import { nextMatch } from "../model/search.js";
import { isInZoom, zoomName } from "../model/zoom.js";
import { cardContent, hideCard, showCard } from "./card.js";
import { setAttributes, svg } from "./dom.js";
import { Drawing, frameHeight } from "./draw.js";
import { boxAt, layOut } from "./layout.js";
import { Viewport } from "./viewport.js";

/** How many rows are drawn beyond each edge of the view, so that a short scroll draws nothing anew. */
const SPARE_ROWS = 12;

/**
 * @typedef {object} GraphOptions
 * @property {string} id
 * @property {string} label For screen readers.
 * @property {Look} look
 * @property {boolean} growsDown Whether the root is at the top.
 * @property {(zoom: Zoom) => void} onZoom Asks for a scene with this zoom.
 * @property {() => void} [onCursor] Tells that `cursor` has changed.
 */

export class Graph {
  /** @type {Scene | undefined} */
  scene;
  /** @type {TreeNode | undefined} The frame that the keys move from, and that is copied. */
  cursor;
  /** @type {Layout | undefined} */
  #layout;
  #pixels = 0;
  #drawnRows = { from: 0, to: 0 };
  #outline = svg("rect", { class: "cursor", visibility: "hidden" });
  #viewport;

  /** @param {GraphOptions} options */
  constructor(options) {
    const { id, label, look } = options;
    this.options = options;
    this.#viewport = new Viewport(look.rowHeight, options.growsDown);
    this.element = this.#viewport.element;
    setAttributes(this.element, { id, tabindex: 0, role: "application", "aria-label": label });
    setAttributes(this.#viewport.canvas, { "font-family": look.font, "font-size": look.fontSize });
    this.#listen();
  }

  /** @param {Scene} scene */
  show(scene) {
    const earlier = this.scene;
    this.scene = scene;
    const hasMoved = !earlier || earlier.root !== scene.root || zoomName(earlier.zoom) !== zoomName(scene.zoom);
    if (hasMoved && !(this.cursor && this.cursor.depth >= scene.zoom[0].depth && isInZoom(this.cursor, scene.zoom))) {
      this.cursor = scene.zoom[0].depth > 0 ? scene.zoom[0] : undefined;
    }
    if (hasMoved || !this.#layout) this.#layOut(earlier?.root === scene.root);
    this.#draw();
    this.#unpoint();
  }

  /** @param {boolean} keepsScroll Whether to stay at the same distance from the root, if the zoom is then in view. */
  #layOut(keepsScroll) {
    if (!this.scene) return;
    this.#pixels = this.element.clientWidth;
    this.#layout = layOut(this.scene.zoom, this.#pixels, this.options.look);
    this.#viewport.showZoom(this.#layout.rows.length, this.scene.zoom[0].depth, keepsScroll);
  }

  #draw() {
    if (!this.scene || !this.#layout) return;
    const inView = this.#viewport.rowsInView();
    const from = Math.max(0, inView.from - SPARE_ROWS);
    this.#drawnRows = { from, to: inView.to + SPARE_ROWS };
    const rows = this.#layout.rows.slice(from, this.#drawnRows.to);
    const { frames, labels } = new Drawing(
      this.scene,
      rows.map((boxes, at) => ({ boxes, y: this.#viewport.topOf(from + at) })),
    );
    const note = this.#layout.rows.length === 0 && svg("text", { class: "empty", x: 4, y: 20 }, "No samples here.");
    this.#viewport.canvas.replaceChildren(note || frames, labels, this.#outline);
  }

  #drawIfRowsAreMissing() {
    const { from, to } = this.#viewport.rowsInView();
    if (from < this.#drawnRows.from || to > this.#drawnRows.to) this.#draw();
  }

  /**
   * Outlines some frames, and describes them nearby.
   * @param {TreeNode[]} nodes
   * @param {{ x: number, width: number }} place
   * @param {number} [pointer] The pointer's distance from the window's left edge.
   */
  #point(nodes, { x, width }, pointer) {
    if (!this.scene) return;
    const y = this.#viewport.topOf(nodes[0].depth);
    const height = frameHeight(this.options.look);
    setAttributes(this.#outline, { x, y, width: Math.max(1, width), height, visibility: "visible" });
    const { left, top } = this.#viewport.canvas.getBoundingClientRect();
    showCard({ x: pointer ?? left + x, top: top + y, bottom: top + y + height }, cardContent(nodes, this.scene));
  }

  #unpoint() {
    this.#outline.setAttribute("visibility", "hidden");
    hideCard();
  }

  /**
   * Puts the cursor on a frame, zooming out as far as that takes, and scrolls to it.
   * @param {TreeNode | undefined} node
   */
  moveTo(node = this.cursor) {
    if (!node || !this.scene) return;
    if (!isInZoom(node, this.scene.zoom)) {
      const lineage = node.lineage();
      const common = this.scene.zoom[0].lineage().findLast((each) => lineage[each.depth] === each);
      this.options.onZoom([common ?? this.scene.root]);
    }
    this.cursor = node;
    const earlierHeight = this.#viewport.height;
    this.#viewport.showRow(this.#layout?.rows.length ?? 0, node.depth);
    if (this.#viewport.height !== earlierHeight) this.#draw();
    this.options.onCursor?.();
    if (this.#layout) this.#point([node], this.#layout.placeOf(node));
  }

  /**
   * Moves to the next or the previous match of the search, else of the chosen function.
   * @param {1 | -1} direction
   */
  moveToMatch(direction) {
    const names = this.scene?.marks.match ?? this.scene?.marks.chosen;
    if (!this.scene || !names) return;
    const match = nextMatch(this.scene.root, this.cursor ?? this.scene.root, names, direction);
    if (match) this.moveTo(match);
  }

  /**
   * The frame beside this one in its row: a sibling, however thin, or else a drawn one.
   * @param {TreeNode} from
   * @param {1 | -1} direction
   */
  #beside(from, direction) {
    const sibling = from.parent?.children[from.index + direction];
    if (sibling && this.scene && isInZoom(sibling, this.scene.zoom)) return sibling;
    const row = this.#layout?.rows[from.depth]?.flatMap((box) => box.nodes) ?? [];
    return row.includes(from) ? row[row.indexOf(from) + direction] : undefined;
  }

  /**
   * Acts on a key, and says whether it meant anything.
   * @param {string} key
   */
  press(key) {
    const { scene, cursor } = this;
    if (!scene || scene.root.width === 0) return false;
    if (key === "n" || key === "N") {
      this.moveToMatch(key === "n" ? 1 : -1);
    } else if (key === "Enter" && cursor) {
      this.options.onZoom([cursor]);
      this.moveTo(cursor);
    } else if (key === "Backspace") {
      this.options.onZoom([scene.zoom[0].parent ?? scene.root]);
    } else if (!key.startsWith("Arrow")) {
      return false;
    } else if (!cursor) {
      this.moveTo(scene.zoom[0]);
    } else if (key === "ArrowLeft" || key === "ArrowRight") {
      this.moveTo(this.#beside(cursor, key === "ArrowLeft" ? -1 : 1));
    } else if ((key === "ArrowUp") === this.options.growsDown) {
      this.moveTo(cursor.parent);
    } else {
      const children = cursor.depth < scene.zoom[0].depth ? this.#layout?.rows[cursor.depth + 1][0].nodes : undefined;
      this.moveTo([...(children ?? cursor.children)].sort((a, b) => b.width - a.width)[0]);
    }
    return true;
  }

  /** @param {MouseEvent} event */
  #boxUnder(event) {
    const { depth, x } = this.#viewport.locate(event);
    return boxAt(this.#layout?.rows[depth], x);
  }

  #listen() {
    const { element } = this;
    this.#viewport.canvas.addEventListener("pointermove", (event) => {
      const box = this.#boxUnder(event);
      element.classList.toggle("pointing", box !== undefined);
      if (box) this.#point(box.nodes, box, event.clientX);
      else this.#unpoint();
    });
    this.#viewport.canvas.addEventListener("click", (event) => {
      const box = this.#boxUnder(event);
      if (!box) return;
      this.cursor = box.nodes[0];
      const link = box.nodes.length === 1 ? this.scene?.payload.annotations[this.cursor.name] : undefined;
      if (link?.href) window.open(link.href, link.target ?? "_top", "noopener");
      else this.options.onZoom(box.nodes);
      this.options.onCursor?.();
    });
    element.addEventListener("pointerleave", () => this.#unpoint());
    element.addEventListener("blur", () => this.#unpoint());
    element.addEventListener("scroll", () => this.#drawIfRowsAreMissing());
    let viewHeight = 0;
    new ResizeObserver(() => {
      const isAsWide = element.clientWidth === this.#pixels;
      const isAsHigh = element.clientHeight === viewHeight;
      viewHeight = element.clientHeight;
      if ((isAsWide && isAsHigh) || element.clientWidth === 0) return;
      const canvasHeight = this.#viewport.height;
      this.#layOut(true);
      // A status line that wraps changes only the view's height, and leaves every frame in its place.
      if (isAsWide && this.#viewport.height === canvasHeight) this.#drawIfRowsAreMissing();
      else this.#draw();
    }).observe(element);
  }
}
