// Paints a range of a track. Each column of pixels shows one piece, so the cost does not follow the frames in view.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Colouring } from "../model/payload.js" */
/** @import { Range } from "../model/slices.js" */
/** @import { Track } from "./track.js" */
import { INDENT, WIDE, frameHeight } from "../graph/draw.js";
import { shortened } from "../graph/label.js";
import { resolvedColour } from "./activity.js";

const NO_PIECE = -1;
/** How opaque a frame is, of 255, that a search does not match. */
const FADED = 70;

/**
 * @typedef {object} Columns
 * @property {Int32Array} piece The one that each column shows.
 * @property {Int32Array} depth How many of its frames. In a gap, that is those which go on to the next piece.
 * @property {Uint8Array} isSampled
 * @property {Int32Array} shared How many of its frames go on from the column before.
 */

/**
 * A column shows a match if it has one, and else the piece that lasts to its right edge or nearest to that.
 * @param {Track} track
 * @param {Range} range
 * @param {number} width
 * @param {Uint8Array | undefined} isMatch By stack.
 * @returns {Columns}
 */
export function columnsOfTrack(track, range, width, isMatch) {
  const { start, end, shared, stack, length } = track;
  const columns = {
    piece: new Int32Array(width),
    depth: new Int32Array(width),
    isSampled: new Uint8Array(width),
    shared: new Int32Array(width),
  };
  const step = (range.to - range.from) / width;
  // Columns keep their times while the range pans, so that they do not flicker.
  const origin = Math.round(range.from / step);
  let next = track.firstAfter(origin * step);
  for (let x = 0; x < width; x += 1) {
    const right = (origin + x + 1) * step;
    let piece = NO_PIECE;
    for (; next < length && start[next] < right; next += 1) {
      if (piece === NO_PIECE || !isMatch?.[stack[piece]]) piece = next;
      if (end[next] > right) break;
    }
    columns.isSampled[x] = Number(piece !== NO_PIECE);
    columns.depth[x] = piece !== NO_PIECE ? track.stackOf(piece).length : next < length ? shared[next] : 0;
    columns.piece[x] = piece !== NO_PIECE ? piece : next;
    let common = x > 0 ? Math.min(columns.depth[x - 1], columns.depth[x]) : 0;
    for (let at = columns.piece[x - 1] + 1; at <= columns.piece[x] && common > 0; at += 1)
      common = Math.min(common, shared[at]);
    columns.shared[x] = common;
  }
  return columns;
}

/**
 * A colour as the bytes of a pixel, read as one little-endian number.
 * @param {number} colour 0xRRGGBB.
 */
function pixelOf(colour, opacity = 255) {
  return (opacity << 24) | ((colour & 0xff) << 16) | (colour & 0xff00) | (colour >> 16);
}

export class ChartPainter {
  /** The rows, one pixel high each, which are then stretched. */
  #rows = new OffscreenCanvas(1, 1);

  /**
   * @param {Scene} scene
   * @param {Colouring} colouring
   */
  constructor({ payload, marks }, colouring) {
    /** @param {string} variable */
    const pixelOfStyle = (variable) => pixelOf(Number.parseInt(resolvedColour(variable).trim().slice(1), 16));
    const [match, chosen] = ["--match-frame", "--chosen"].map(pixelOfStyle);
    this.payload = payload;
    this.marks = marks;
    this.statePixels = ["--heat", "--waiting"].map(pixelOfStyle);
    this.inks = Object.fromEntries(
      ["label", "chosen-ink", "faded-ink", "ink"].map((name) => [name, resolvedColour(`--${name}`)]),
    );
    this.pixels = Uint32Array.from(colouring.colours, (colour, name) => {
      if (marks.chosen?.[name]) return chosen;
      return marks.match?.[name] ? match : pixelOf(colour, marks.match ? FADED : 255);
    });
  }

  /**
   * @param {CanvasRenderingContext2D} context In pixels of the page, with the root's row at 0.
   * @param {Track} track
   * @param {Columns} columns
   * @param {Range} depths Those in view.
   */
  paintFrames(context, track, columns, depths) {
    const { look } = this.payload;
    const width = columns.piece.length;
    const rows = depths.to - depths.from;
    const image = new ImageData(width, rows);
    const pixels = new Uint32Array(image.data.buffer);
    /** @type {{ name: number, depth: number, x: number, width: number }[]} */
    const wide = [];
    const opened = new Int32Array(rows);
    /** @type {ArrayLike<number>} */
    let earlier = [];
    for (let x = 0; x <= width; x += 1) {
      const stack = columns.depth[x] > 0 ? track.stackOf(columns.piece[x]).subarray(0, columns.depth[x]) : [];
      const shared = x < width ? columns.shared[x] : 0;
      for (let row = 0, depth = depths.from; row < rows; row += 1, depth += 1) {
        if (depth < stack.length) pixels[row * width + x] = this.pixels[stack[depth]];
        if (depth < shared) continue;
        if (depth < earlier.length && x - opened[row] >= WIDE) {
          wide.push({ name: earlier[depth], depth, x: opened[row], width: x - opened[row] });
          if (x < width) pixels[row * width + x - 1] = 0;
        }
        opened[row] = x;
      }
      earlier = stack;
    }
    this.#stretch(context, image, depths.from * look.rowHeight, rows * look.rowHeight);
    for (let depth = depths.from; depth < depths.to; depth += 1) {
      context.clearRect(0, depth * look.rowHeight + frameHeight(look), width, look.rowHeight - frameHeight(look));
    }
    context.font = `${look.fontSize}px ${look.font}`;
    wide.forEach((box) => this.#label(context, box));
  }

  /**
   * Paints when the thread was seen running and when waiting, over the whole of a canvas.
   * @param {HTMLCanvasElement} canvas
   * @param {Track} track
   * @param {Columns} columns
   */
  paintStates(canvas, track, columns) {
    const image = new ImageData(columns.piece.length, 1);
    const pixels = new Uint32Array(image.data.buffer);
    columns.piece.forEach((piece, x) => {
      if (columns.isSampled[x]) pixels[x] = this.statePixels[Number(track.phaseOf(piece).isWaiting)];
    });
    Object.assign(canvas, { width: image.width, height: 1 }).getContext("2d")?.putImageData(image, 0, 0);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {ImageData} image
   * @param {number} top
   * @param {number} height
   */
  #stretch(context, image, top, height) {
    Object.assign(this.#rows, { width: image.width, height: image.height });
    this.#rows.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.#rows, 0, top, image.width, height);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {{ name: number, depth: number, x: number, width: number }} box
   */
  #label(context, { name, depth, x, width }) {
    const { payload, marks, inks } = this;
    const { look } = payload;
    const room = Math.floor((width - INDENT - 2) / look.glyphWidth);
    if (room < 3) return;
    const isFaded = marks.match && !marks.match[name];
    context.fillStyle = inks[marks.chosen?.[name] ? "chosen-ink" : isFaded ? "faded-ink" : "label"];
    const baseline = depth * look.rowHeight + Math.round(frameHeight(look) / 2 + 0.3 * look.fontSize);
    context.fillText(shortened(name, room, payload), x + INDENT, baseline, width - INDENT - 1);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {{ x: number, width: number, depth: number }} box
   * @param {number} lineWidth
   */
  outline(context, { x, width, depth }, lineWidth) {
    const { look } = this.payload;
    Object.assign(context, { strokeStyle: this.inks.ink, lineWidth });
    context.strokeRect(x, depth * look.rowHeight, Math.max(1, width), frameHeight(look));
  }
}
