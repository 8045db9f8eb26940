// The wheel, drags and pinches that move a lens.

/** @import { Lens } from "./lens.js" */
import { timeUnder } from "./axis.js";

/** In pixels: a pointer that moves less between down and up has clicked. */
export const CLICK_SLACK = 4;
/** The pixels of the wheel that zoom by a factor of e, and the pixels that one line of it counts for. */
const WHEEL_ZOOM = 350;
const WHEEL_LINE = 33;

/**
 * The wheel zooms, or pans if it turns sideways or with Shift. A drag pans and scrolls, and a pinch zooms.
 * @param {HTMLElement} element
 * @param {Lens} lens
 * @param {(event: PointerEvent) => void} onClick
 */
export function steerByChart(element, lens, onClick) {
  const partAt = (/** @type {number} */ x) => (x - element.getBoundingClientRect().left) / element.clientWidth;
  const onWheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const [x, y] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode === 0 ? 1 : WHEEL_LINE));
    if (event.shiftKey || Math.abs(x) > Math.abs(y)) lens.pan((x || y) / element.clientWidth);
    else lens.zoom(Math.exp(y / WHEEL_ZOOM), partAt(event.clientX));
  };
  element.addEventListener("wheel", onWheel, { passive: false });

  /** @type {Map<number, PointerEvent>} The latest event of each pointer that is down. */
  const pressed = new Map();
  let travel = 0;
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.target === element) return;
    element.setPointerCapture(event.pointerId);
    travel = pressed.size === 0 ? 0 : Infinity;
    pressed.set(event.pointerId, event);
  });
  element.addEventListener("pointermove", (event) => {
    const earlier = pressed.get(event.pointerId);
    if (!earlier) return;
    const other = [...pressed.values()].find((each) => each !== earlier);
    pressed.set(event.pointerId, event);
    travel += Math.hypot(event.clientX - earlier.clientX, event.clientY - earlier.clientY);
    if (travel < CLICK_SLACK) return;
    if (other) {
      const [before, after] = [earlier, event].map(({ clientX }) => Math.max(20, Math.abs(clientX - other.clientX)));
      return lens.zoom(before / after, partAt(other.clientX), false);
    }
    lens.pan((earlier.clientX - event.clientX) / element.clientWidth, false);
    element.scrollTop += earlier.clientY - event.clientY;
  });
  element.addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && travel < CLICK_SLACK) onClick(event);
  });
  element.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
}

/**
 * On a minimap, a drag moves the lens if it starts inside it, and else chooses a range. A click centres it.
 * @param {HTMLElement} element Shows the lens's bounds.
 * @param {Lens} lens
 */
export function steerByMinimap(element, lens) {
  /** @type {{ time: number, x: number, from: number, to: number, moves: boolean } | undefined} */
  let grip;
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    const time = timeUnder(event, element, lens.bounds);
    const { from, to } = lens.target;
    const isZoomed = to - from < lens.bounds.to - lens.bounds.from;
    grip = { time, x: event.clientX, from, to, moves: isZoomed && from <= time && time <= to };
  });
  element.addEventListener("pointermove", (event) => {
    if (!grip || Math.abs(event.clientX - grip.x) < CLICK_SLACK) return;
    const time = timeUnder(event, element, lens.bounds);
    const moved = { from: grip.from + time - grip.time, to: grip.to + time - grip.time };
    lens.moveTo(grip.moves ? moved : { from: Math.min(time, grip.time), to: Math.max(time, grip.time) }, false);
  });
  element.addEventListener("pointerup", (event) => {
    if (grip && Math.abs(event.clientX - grip.x) < CLICK_SLACK) {
      const half = (grip.to - grip.from) / 2;
      lens.moveTo({ from: grip.time - half, to: grip.time + half });
    }
    grip = undefined;
  });
  element.addEventListener("pointercancel", () => (grip = undefined));
}
