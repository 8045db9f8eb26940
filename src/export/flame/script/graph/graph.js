// A flame graph that scrolls, and answers the pointer and the keys. It draws only the rows near the view.

/** @import { Look } from "../model/payload.js" */
/** @import { TreeNode } from "../model/tree.js" */
/** @import { Zoom } from "../model/zoom.js" */
/** @import { Navigable, Step } from "./controls.js" */
/** @import { Layout } from "./layout.js" */
/** @import { Scene } from "./scene.js" */
import { isInZoom, zoomName } from "../model/zoom.js";
import { cardContent, hideCard, showCard } from "./card.js";
import { setAttributes, svg } from "./dom.js";
import { Drawing, frameHeight } from "./draw.js";
import { boxAt, layOut, zoomShowing } from "./layout.js";
import { Pointer } from "./pointer.js";
import { matchesOf, pathOf } from "./scene.js";
import { Viewport } from "./viewport.js";

/** How many rows are drawn beyond each edge of the view, so that a short scroll draws nothing anew. */
const SPARE_ROWS = 12;

/**
 * @typedef {object} GraphOptions
 * @property {string} id
 * @property {string} label For screen readers.
 * @property {Look} look
 * @property {boolean} growsDown Whether the root is at the top.
 * @property {(zoom: Zoom, isStep: boolean) => void} onZoom Asks for a scene with this zoom, at once. Steps from
 *   match to match should be one step of the history.
 * @property {() => void} onMark Tells that `frame` or `step` may have changed.
 */

/** @implements {Navigable} */
export class Graph {
  /** @type {Scene | undefined} */
  scene;
  /** @type {TreeNode | undefined} The frame that the keys move from. It always has an outline. */
  cursor;
  /** @type {Step | undefined} */
  step;
  /** @type {Layout | undefined} */
  #layout;
  #pixels = 0;
  #drawnRows = { from: 0, to: 0 };
  /** @type {"pointer" | "keys" | undefined} What has asked for the zoom that is about to be shown. */
  #steeredBy;
  /** Whether the card describes the cursor while the pointer is elsewhere. */
  #describesCursor = false;
  #cursorOutline = svg("rect", { class: "cursor" });
  #pointerOutline = svg("rect", { class: "cursor pointed" });
  #viewport;
  #pointer;

  /** @param {GraphOptions} options */
  constructor(options) {
    const { id, label, look } = options;
    this.options = options;
    this.#viewport = new Viewport(look.rowHeight, options.growsDown);
    this.element = this.#viewport.element;
    this.#pointer = new Pointer(this.element, () => this.#mark());
    setAttributes(this.element, { id, tabindex: 0, role: "application", "aria-label": label });
    setAttributes(this.#viewport.canvas, { "font-family": look.font, "font-size": look.fontSize });
    this.#listen();
  }

  get isPointedAt() {
    return this.#pointedBox() !== undefined;
  }

  get frame() {
    const nodes = this.#markedNodes();
    if (nodes.length !== 1 || !this.scene) return undefined;
    const path = pathOf(nodes[0], this.scene.payload);
    if (path.at(-1) !== nodes[0].name) return undefined;
    return { name: nodes[0].name, stack: this.scene.isReversed ? path.reverse() : path };
  }

  /** What the pointer is on, or else the cursor. */
  #markedNodes() {
    return this.#pointedBox()?.nodes ?? (this.cursor ? [this.cursor] : []);
  }

  /** @param {{ clientX: number, clientY: number } | undefined} place */
  #pointedBox(place = this.#pointer.place) {
    if (!place) return undefined;
    const { depth, x } = this.#viewport.locate(place);
    return boxAt(this.#layout?.rows[depth], x);
  }

  /** @param {Scene} scene */
  show(scene) {
    const earlier = this.scene;
    this.scene = scene;
    const hasMoved = !earlier || earlier.root !== scene.root || zoomName(earlier.zoom) !== zoomName(scene.zoom);
    if (hasMoved && !this.#steeredBy) {
      this.cursor = scene.zoom.length === 1 && scene.zoom[0].depth > 0 ? scene.zoom[0] : undefined;
      this.#describesCursor = false;
    }
    const hasOtherMarks = earlier?.marks.match !== scene.marks.match || earlier?.marks.chosen !== scene.marks.chosen;
    if (hasMoved || hasOtherMarks) this.step = undefined;
    if (hasMoved) this.#layOut(earlier?.root === scene.root);
    this.element.classList.toggle("searched", scene.marks.match !== undefined);
    this.#draw();
    this.#mark();
  }

  /** @param {boolean} keepsScroll Whether to stay at the same distance from the root, if the zoom is then in view. */
  #layOut(keepsScroll) {
    if (!this.scene) return;
    this.#pixels = this.element.clientWidth;
    this.#layout = layOut(this.scene.zoom, this.#pixels, this.options.look);
    if (this.#steeredBy === "pointer") this.#viewport.keepRows(this.#layout.rows.length);
    else this.#viewport.showZoom(this.#layout.rows.length, this.scene.zoom[0].depth, keepsScroll);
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
    this.#viewport.canvas.replaceChildren(note || frames, labels, this.#pointerOutline, this.#cursorOutline);
  }

  #drawIfRowsAreMissing() {
    const { from, to } = this.#viewport.rowsInView();
    if (from < this.#drawnRows.from || to > this.#drawnRows.to) this.#draw();
  }

  /** Brings the outlines and the card up to date with the cursor, the pointer and the scrolling. */
  #mark() {
    const { cursor, scene } = this;
    const pointed = this.#pointedBox();
    const atCursor = cursor && this.#layout && { nodes: [cursor], ...this.#layout.placeOf(cursor) };
    this.#outline(this.#pointerOutline, pointed);
    this.#outline(this.#cursorOutline, atCursor);
    this.element.classList.toggle("pointing", pointed !== undefined);
    this.options.onMark();

    const described = pointed ?? (this.#describesCursor ? atCursor : undefined);
    if (!described || !scene) return hideCard(this);
    const canvas = this.#viewport.canvas.getBoundingClientRect();
    const view = this.element.getBoundingClientRect();
    const top = canvas.top + this.#viewport.topOf(described.nodes[0].depth);
    const bottom = top + frameHeight(this.options.look);
    if (bottom <= view.top || top >= view.bottom) return hideCard(this);
    const x = pointed ? (this.#pointer.place?.clientX ?? 0) : canvas.left + described.x;
    showCard(this, { x, top, bottom }, cardContent(described.nodes, scene));
  }

  /**
   * @param {SVGRectElement} outline
   * @param {{ nodes: TreeNode[], x: number, width: number } | undefined} box
   */
  #outline(outline, box) {
    outline.setAttribute("visibility", box ? "visible" : "hidden");
    if (!box) return;
    const y = this.#viewport.topOf(box.nodes[0].depth);
    setAttributes(outline, { x: box.x, y, width: Math.max(1, box.width), height: frameHeight(this.options.look) });
  }

  /**
   * @param {Zoom} zoom
   * @param {"pointer" | "keys"} by
   */
  #steer(zoom, by, isStep = false) {
    this.#steeredBy = by;
    this.options.onZoom(zoom, isStep);
    this.#steeredBy = undefined;
  }

  /** Shows the whole graph, and leaves the cursor where it is. */
  resetZoom() {
    if (this.scene) this.#steer([this.scene.root], "keys");
  }

  /**
   * Puts the cursor on a frame, and scrolls to it.
   * @param {TreeNode | undefined} node
   * @param {Step} [step] If the frame is a match, which is then zoomed to as far as it takes to read it.
   */
  #moveTo(node = this.cursor, step = undefined) {
    if (!node || !this.scene) return;
    const { zoom, root } = this.scene;
    this.#pointer.forget();
    this.cursor = node;
    this.#describesCursor = true;
    if (step) {
      this.#steer(zoomShowing(node, zoom, this.#pixels, this.options.look), "keys", true);
    } else if (!isInZoom(node, zoom)) {
      const lineage = node.lineage();
      this.#steer([zoom[0].lineage().findLast((each) => lineage[each.depth] === each) ?? root], "keys");
    }
    this.step = step;
    this.#viewport.showRow(this.#layout?.rows.length ?? 0, node.depth);
    this.element.scrollIntoView({ block: "nearest" });
    this.#draw();
    this.#mark();
  }

  /** @param {1 | -1} direction */
  moveToMatch(direction) {
    const names = this.scene?.marks.match ?? this.scene?.marks.chosen;
    if (!this.scene || !names) return;
    const matches = matchesOf(this.scene.root, names);
    const found = matches.step(this.cursor ?? this.scene.root, direction);
    if (found) this.#moveTo(found.node, { place: found.place, count: matches.frames });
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

  /** @param {string} key */
  press(key) {
    const { scene, cursor } = this;
    if (!scene || scene.root.width === 0) return false;
    const pointed = this.#pointedBox();
    if (key === "Enter" && pointed) {
      this.#zoomToPointed(pointed.nodes);
    } else if (key === "Enter" && cursor) {
      this.#steer([cursor], "keys");
      this.#moveTo(cursor);
    } else if (key === "Backspace") {
      this.#steer([scene.zoom[0].parent ?? scene.root], "keys");
    } else if (!key.startsWith("Arrow")) {
      return false;
    } else if (!cursor) {
      this.#moveTo(scene.zoom[0]);
    } else if (key === "ArrowLeft" || key === "ArrowRight") {
      this.#moveTo(this.#beside(cursor, key === "ArrowLeft" ? -1 : 1));
    } else if ((key === "ArrowUp") === this.options.growsDown) {
      this.#moveTo(cursor.parent);
    } else {
      const children = cursor.depth < scene.zoom[0].depth ? this.#layout?.rows[cursor.depth + 1][0].nodes : undefined;
      this.#moveTo([...(children ?? cursor.children)].sort((a, b) => b.width - a.width)[0]);
    }
    return true;
  }

  /** @param {TreeNode[]} nodes */
  #zoomToPointed(nodes) {
    this.cursor = nodes.length === 1 ? nodes[0] : undefined;
    this.step = undefined;
    this.#describesCursor = false;
    this.#steer(nodes, "pointer");
    this.#mark();
  }

  #listen() {
    const { element } = this;
    this.#viewport.canvas.addEventListener("click", (event) => {
      const nodes = this.#pointedBox(event)?.nodes;
      const link = nodes?.length === 1 ? this.scene?.payload.annotations[nodes[0].name] : undefined;
      if (link?.href) window.open(link.href, link.target ?? "_top", "noopener");
      else if (nodes) this.#zoomToPointed(nodes);
    });
    element.addEventListener("blur", () => {
      this.#describesCursor = false;
      this.#mark();
    });
    element.addEventListener("scroll", () => this.#drawIfRowsAreMissing());
    let viewHeight = 0;
    new ResizeObserver(() => {
      const isAsWide = element.clientWidth === this.#pixels;
      const isAsHigh = element.clientHeight === viewHeight;
      viewHeight = element.clientHeight;
      if ((isAsWide && isAsHigh) || element.clientWidth === 0) return;
      const canvasHeight = this.#viewport.height;
      // A status line that wraps changes only the view's height, and leaves every frame in its place.
      if (isAsWide) this.#viewport.keepRows(this.#layout?.rows.length ?? 0);
      else this.#layOut(true);
      if (this.cursor && this.#describesCursor)
        this.#viewport.showRow(this.#layout?.rows.length ?? 0, this.cursor.depth);
      if (isAsWide && this.#viewport.height === canvasHeight) this.#drawIfRowsAreMissing();
      else this.#draw();
      // Telling the page may resize the graph again, which must wait for the next frame.
      requestAnimationFrame(() => this.#mark());
    }).observe(element);
  }
}
