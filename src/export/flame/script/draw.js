// Placing frames and labels for a zoom.

/** @import { Frame, Panel } from "./frames.js" */
import { contains, picture } from "./frames.js";
import { shortened } from "./label.js";

// In pixels, as in panel.rs: a label's indent, and the narrowest frame that has room for an outline.
const INDENT = 3;
const WIDE = 4;

/**
 * @param {string} tag
 * @param {Record<string, string | number | null | undefined>} attributes
 */
export function svgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  return element;
}

/**
 * The attributes that put another element exactly over a frame.
 * @param {Frame} frame
 */
export function placeOf({ rect }) {
  return Object.fromEntries(["x", "y", "width", "height"].map((name) => [name, rect.getAttribute(name)]));
}

/**
 * @param {Frame} frame
 * @param {number} room In columns.
 */
function label(frame, room) {
  const text = svgElement("text", { x: INDENT, y: picture.dataset.baseline });
  text.textContent = shortened(frame.name, room);
  text.classList.add(...["match", "caller"].filter((kind) => frame.rect.classList.contains(kind)));
  const viewport = svgElement("svg", placeOf(frame));
  viewport.append(text);
  return viewport;
}

/**
 * Draws a panel with `top` at its full width.
 * @param {Panel} panel
 * @param {Frame} top
 * @param {(frame: Frame) => boolean} isMatch
 */
export function drawPanel(panel, top, isMatch) {
  const panelPixels = panel.svg.width.baseVal.value;
  const glyph = Number(picture.dataset.glyph);
  const labels = document.createDocumentFragment();
  // Placing every frame again would make each key of a search slow in a large graph.
  const hasMoved = panel.top !== top.index;
  panel.top = top.index;
  for (const frame of panel.frames) {
    const { rect } = frame;
    const isAbove = frame !== top && contains(frame, top);
    const isShown = isAbove || contains(top, frame);
    if (hasMoved) rect.style.display = isShown ? "" : "none";
    if (!isShown) continue;
    const share = isAbove ? 1 : frame.width / top.width;
    if (hasMoved) {
      rect.setAttribute("x", `${isAbove ? 0 : (100 * (frame.start - top.start)) / top.width}%`);
      rect.setAttribute("width", `${100 * share}%`);
    }
    rect.classList.toggle("wide", share * panelPixels >= WIDE);
    rect.classList.toggle("caller", isAbove || frame.isCaller);
    rect.classList.toggle("match", isMatch(frame));
    const room = Math.floor((share * panelPixels - INDENT - 1) / glyph);
    if (room >= 3) labels.append(label(frame, room));
  }
  panel.labels?.replaceChildren(labels);
}

/**
 * Returns a function that gives the larger of the two widths to the second panel, or back to the first.
 * @param {Panel[]} panels
 * @returns {(swapped: boolean) => void}
 */
export function widthSwapper([main, side]) {
  if (!side) return () => {};
  const [wide, narrow] = [main, side].map(({ svg }) => svg.width.baseVal.valueInSpecifiedUnits);
  const left = side.svg.x.baseVal.valueInSpecifiedUnits;
  return (swapped) => {
    main.svg.setAttribute("width", `${swapped ? narrow : wide}%`);
    side.svg.setAttribute("width", `${swapped ? wide : narrow}%`);
    side.svg.setAttribute("x", `${swapped ? left - wide + narrow : left}%`);
  };
}
