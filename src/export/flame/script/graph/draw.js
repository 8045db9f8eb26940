// Turns the boxes of a layout into SVG elements.

/** @import { Look } from "../model/payload.js" */
/** @import { NameSet } from "../model/shape.js" */
/** @import { Box } from "./layout.js" */
/** @import { Paint } from "./paint.js" */
/** @import { Scene } from "./scene.js" */
import { matchedWidth } from "../model/search.js";
import { widthOfAll } from "../model/zoom.js";
import { svg } from "./dom.js";
import { labelOf } from "./scene.js";

// In pixels, as in panel.rs: a label's indent, and the narrowest frame that has room for an outline.
export const INDENT = 3;
export const WIDE = 4;
/** The pixels between frames that are at least `WIDE`, which light.css makes with a stroke. */
const GAP = 0.6;

/** @param {Look} look */
export function frameHeight(look) {
  return Math.max(1, look.rowHeight - 1);
}

/** The frames and the labels of some rows. */
export class Drawing {
  frames = svg("g", { class: "frames" });
  labels = svg("g", { class: "labels" });
  /** @type {Map<string, string>} Most boxes have no label. Those of one colour or class share a path. */
  #outlines = new Map([["bundle", ""]]);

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
    for (const [paint, d] of this.#outlines) {
      if (d) this.frames.append(svg("path", paint.startsWith("#") ? { fill: paint, d } : { class: paint, d }));
    }
  }

  /**
   * @param {string} paint A colour or a class.
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  #addOutline(paint, x, y, width) {
    const left = Math.round(10 * x) / 10;
    const inner = Math.round(10 * (width >= WIDE ? width - GAP : width)) / 10;
    this.#outlines.set(paint, `${this.#outlines.get(paint) ?? ""}M${left} ${y}h${inner}v${this.height}H${left}z`);
  }

  /**
   * A bundle is marked for the part of its weight that has a match in it or beyond it.
   * @param {Box} box
   * @param {number} y
   */
  #addBundle({ nodes, x, width }, y) {
    this.#addOutline("bundle", x, y, width);
    for (const kind of /** @type {const} */ (["match", "chosen"])) {
      const names = this.scene.marks[kind];
      const marked = names ? matchedWidth(nodes, names, nodes[0].depth - 1) : 0;
      if (marked > 0) this.#addOutline(kind, x, y, Math.max(1, (width * marked) / widthOfAll(nodes)));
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
    /** @type {Paint} */
    const paint = mark ? { class: mark } : plain;
    const room = Math.floor((width - INDENT - 1) / this.look.glyphWidth);
    if (room < 3) return this.#addOutline(paint.class ?? paint.fill ?? "", x, y, width);

    const place = { x, y, width, height: this.height };
    this.frames.append(svg("rect", { ...place, fill: paint.fill, class: `wide ${paint.class ?? ""}` }));
    const baseline = Math.round(this.height / 2 + 0.3 * this.look.fontSize);
    const textClass = mark ?? (paint.class && (paint.class === "caller" ? "caller" : "change"));
    const text = svg("text", { x: INDENT, y: baseline, class: textClass }, labelOf(node, room, payload));
    // A viewport of its own clips the label to its frame in any font.
    this.labels.append(svg("svg", place, text));
  }
}
