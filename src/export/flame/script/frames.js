// The call tree, read back from the picture.

/**
 * @typedef {object} Frame
 * @property {string} id Names the frame in the URL.
 * @property {Panel} panel
 * @property {SVGRectElement} rect
 * @property {string} name
 * @property {string} weight The width in words: `12 samples, 3.40%`.
 * @property {string[]} details Lines of the form `label: value`.
 * @property {number} index The place in the panel's frames.
 * @property {number} end Where the frame's descendants end among them.
 * @property {number} start The weight to the left.
 * @property {number} width
 * @property {number} leftOut The weight of the children that are not in the picture.
 * @property {Frame | undefined} parent
 * @property {Frame[]} children
 * @property {boolean} isCaller Whether it is drawn in grey even without a zoom.
 */

/**
 * @typedef {object} Panel
 * @property {SVGSVGElement} svg
 * @property {Element | null} labels
 * @property {Frame[]} frames The root, and then each frame before its children.
 * @property {number} top The index of the frame that is drawn at full width.
 * @property {number} of The weight that shares are given of.
 */

export const picture = /** @type {SVGSVGElement} */ (document.querySelector("svg"));
export const unit = picture.dataset.unit ?? "";
export const isDiff = picture.classList.contains("diff");

/**
 * Takes the caption out of a frame, so that the browser does not show it beside ours.
 * @param {SVGRectElement} rect
 */
function takeCaption(rect) {
  const [first, ...details] = (rect.textContent ?? "").split("\n");
  rect.replaceChildren();
  // Both the name and the unit may hold brackets.
  const bracket = first.lastIndexOf(" (", first.lastIndexOf(", ") - unit.length - 2);
  const weight = first.slice(bracket + 2, -1);
  return { name: first.slice(0, bracket), weight, width: Number(weight.split(" ")[0].replaceAll(",", "")), details };
}

/** @param {SVGSVGElement} svg */
export function readPanel(svg) {
  /** @type {Panel} */
  const panel = { svg, labels: svg.querySelector(".labels"), frames: [], top: 0, of: Number(svg.dataset.of) };
  /** @type {Frame[]} */
  const path = [];
  /** @type {NodeListOf<SVGRectElement>} */
  const rects = svg.querySelectorAll(".frames rect");
  rects.forEach((rect, index) => {
    const [level, start, leftOut = 0] = (rect.dataset.at ?? "").split(" ").map(Number);
    path.splice(level).forEach((finished) => (finished.end = index));
    /** @type {Frame} */
    const frame = {
      ...takeCaption(rect),
      ...{ panel, rect, index, start, leftOut },
      id: `${svg.id}-${index}`,
      end: rects.length,
      parent: path.at(-1),
      children: [],
      isCaller: rect.classList.contains("caller"),
    };
    frame.parent?.children.push(frame);
    path.push(frame);
    panel.frames.push(frame);
  });
  return panel;
}

/**
 * Whether `inner` is `outer` or lies among its descendants.
 * @param {Frame} outer
 * @param {Frame} inner
 */
export function contains(outer, inner) {
  return outer.panel === inner.panel && outer.index <= inner.index && inner.index < outer.end;
}
