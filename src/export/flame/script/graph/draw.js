// Turns the boxes of a layout into SVG elements.

/** @import { Look } from "../model/payload.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { Box } from "./layout.js" */
/** @import { Scene } from "./scene.js" */
import { matchedWidth } from "../model/search.js";
import { widthOfAll } from "../model/zoom.js";
import { svg } from "./dom.js";
import { shortened } from "./label.js";
import { nameOf } from "./scene.js";

// In pixels, as in panel.rs: a label's indent, and the narrowest frame that has room for an outline.
const INDENT = 3;
const WIDE = 4;
/** The width of a character as a part of the font's size, as in settings.rs. */
const GLYPH = 0.61;

/** @param {Look} look */
export function frameHeight(look) {
  return Math.max(1, look.rowHeight - 1);
}

/** The frames and the labels of some rows. */
export class Drawing {
  frames = svg("g", { class: "frames" });
  labels = svg("g", { class: "labels" });
  /** The many boxes that look alike and have no label share a path for each class. */
  #outlines = { bundle: "", match: "", chosen: "" };

  /**
   * @param {Scene} scene
   * @param {{ boxes: Box[], y: number }[]} rows
   */
  constructor(scene, rows) {
    this.scene = scene;
    this.look = scene.payload.look;
    this.height = frameHeight(this.look);
    for (const { boxes, y } of rows) {
      for (const box of boxes) {
        if (box.kind === "bundle") this.#addBundle(box, y);
        else this.#addFrame(box, y);
      }
    }
    for (const [kind, outline] of Object.entries(this.#outlines)) {
      if (outline) this.frames.append(svg("path", { class: kind, d: outline }));
    }
  }

  /**
   * A bundle is marked for the part of its weight that has a match in it or beyond it.
   * @param {Box} box
   * @param {number} y
   */
  #addBundle({ nodes, x, width }, y) {
    const outline = (/** @type {number} */ pixels) => `M${x} ${y}h${pixels}v${this.height}H${x}z`;
    this.#outlines.bundle += outline(width >= WIDE ? width - 0.5 : width);
    for (const kind of /** @type {const} */ (["match", "chosen"])) {
      const names = this.scene.marks[kind];
      const marked = names ? matchedWidth(nodes, names, nodes[0].depth - 1) : 0;
      if (marked > 0) this.#outlines[kind] += outline(Math.max(1, (width * marked) / widthOfAll(nodes)));
    }
  }

  /**
   * @param {Box} box
   * @param {number} y
   */
  #addFrame({ kind, nodes: [node], x, width }, y) {
    const { marks, painter, payload } = this.scene;
    const has = (/** @type {NameSet | undefined} */ names) => names?.[node.name];
    const mark = has(marks.chosen) ? "chosen" : has(marks.match) ? "match" : undefined;
    const plain = kind === "caller" ? { class: "caller" } : painter.paint(node);
    const paint = mark ? { class: mark } : plain;
    const place = { x, y, width, height: this.height };
    const classes = `${paint.class ?? ""}${width >= WIDE ? " wide" : ""}`;
    this.frames.append(svg("rect", { ...place, ...paint, class: classes || undefined }));

    const room = Math.floor((width - INDENT - 1) / (GLYPH * this.look.fontSize));
    if (room < 3) return;
    const baseline = Math.round(this.height / 2 + 0.3 * this.look.fontSize);
    const textClass = mark ?? (paint.class && (paint.class === "caller" ? "caller" : "change"));
    const text = svg("text", { x: INDENT, y: baseline, class: textClass }, shortened(nameOf(node, payload), room));
    // A viewport of its own clips the label to its frame in any font.
    this.labels.append(svg("svg", place, text));
  }
}
