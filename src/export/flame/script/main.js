// The state of the view, kept in the URL, and the events that change it.

/** @import { Frame } from "./frames.js" */
import { addControls, hideCard, placeBar, reveal, showCard } from "./controls.js";
import { caseButton, resetButton, searchBox, statusLine } from "./controls.js";
import { drawPanel, widthSwapper } from "./draw.js";
import { contains, picture, readPanel } from "./frames.js";
import { compile, describe } from "./search.js";

const everyPanel = [...picture.querySelectorAll("svg")].filter((svg) => svg.dataset.of).map(readPanel);
const panels = everyPanel.filter((panel) => panel.frames.length > 0);
const allFrames = panels.flatMap((panel) => panel.frames);
/** @type {Map<EventTarget | null, Frame>} */
const frameOfRect = new Map(allFrames.map((frame) => [frame.rect, frame]));
const swapWidths = widthSwapper(everyPanel);

/** @type {Frame | undefined} */
let zoomed;
/** @type {Frame | undefined} The frame that the keys move from. */
let current;
let ignoresCase = false;

function render() {
  const search = compile(searchBox.value, ignoresCase);
  swapWidths(zoomed?.panel.svg.id === "vanished");
  for (const panel of panels) {
    drawPanel(panel, zoomed?.panel === panel ? zoomed : panel.frames[0], search.isMatch);
  }
  statusLine.textContent = describe(panels, zoomed, searchBox.value ? search : undefined);
  caseButton.setAttribute("aria-pressed", String(ignoresCase));
  resetButton.toggleAttribute("disabled", !zoomed);
  hideCard();
  placeBar();
}

function restore() {
  const saved = new URLSearchParams(location.hash.slice(1));
  zoomed = allFrames.find((frame) => frame.id === saved.get("zoom"));
  current = zoomed;
  searchBox.value = saved.get("search") ?? "";
  ignoresCase = saved.get("case") === "ignore";
  render();
}

/** @param {"pushState" | "replaceState"} step Whether the browser's Back button undoes the change. */
function update(step) {
  const state = { zoom: zoomed?.id ?? "", search: searchBox.value, case: ignoresCase ? "ignore" : "" };
  const saved = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  try {
    history[step](null, "", `#${saved}`);
  } catch {
    // A sandboxed page may not change its URL, and works without.
  }
  render();
}

/** @param {Frame | undefined} frame */
function zoomTo(frame) {
  const target = frame?.id === "main-0" ? undefined : frame;
  if (target === zoomed) return;
  zoomed = target;
  update("pushState");
}

/** @param {Frame} frame */
function isInView(frame) {
  return zoomed?.panel !== frame.panel || contains(zoomed, frame) || contains(frame, zoomed);
}

/** @param {Frame | undefined} frame */
function moveTo(frame) {
  current = frame ?? current;
  if (!current) return;
  reveal(current);
  placeBar();
  showCard(current);
}

/**
 * The frame that an arrow key leads to. Left and right stay in the row, and cross between panels.
 * @param {Frame} from
 * @param {string} key
 */
function neighbour(from, key) {
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const y = from.rect.getAttribute("y");
    const row = allFrames.filter((frame) => frame.rect.getAttribute("y") === y && isInView(frame));
    return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
  }
  const towardsRoot = picture.dataset.inverted === "true" ? "ArrowUp" : "ArrowDown";
  return key === towardsRoot ? from.parent : from.children.filter(isInView).sort((a, b) => b.width - a.width)[0];
}

/** @param {boolean} backwards */
function nextMatch(backwards) {
  const { isMatch } = compile(searchBox.value, ignoresCase);
  const stops = allFrames.filter((frame) => frame === current || (isMatch(frame) && isInView(frame)));
  if (backwards) stops.reverse();
  return stops[(stops.findIndex((frame) => frame === current) + 1) % stops.length];
}

function clearSearch() {
  searchBox.value = "";
  update("replaceState");
}

/**
 * Acts on a key, and says whether it meant anything.
 * @param {KeyboardEvent} event
 */
function press({ key, target, ctrlKey, metaKey, altKey }) {
  if (altKey) return false;
  if (ctrlKey || metaKey ? key === "f" : key === "/" && target !== searchBox) {
    searchBox.focus({ preventScroll: true });
    searchBox.select();
  } else if (ctrlKey || metaKey) {
    return false;
  } else if (target === searchBox) {
    if (key !== "Escape" && key !== "Enter") return false;
    searchBox.blur();
    if (key === "Escape") clearSearch();
    else moveTo(nextMatch(false));
  } else if (key === "Escape") {
    if (zoomed) zoomTo(undefined);
    else clearSearch();
  } else if (key.startsWith("Arrow")) {
    moveTo(current ? neighbour(current, key) : allFrames[0]);
  } else if (key === "n" || key === "N") {
    moveTo(nextMatch(key === "N"));
  } else if (key === "Enter" && current && !(target instanceof HTMLButtonElement)) {
    zoomTo(current);
    moveTo(current);
  } else {
    return false;
  }
  return true;
}

function listen() {
  picture.addEventListener("click", ({ target }) => {
    const frame = frameOfRect.get(target);
    if (!frame) return;
    current = frame;
    zoomTo(frame);
  });
  picture.addEventListener("pointermove", ({ target, clientX }) => {
    const frame = frameOfRect.get(target);
    if (frame) showCard(frame, clientX);
    else hideCard();
  });
  picture.addEventListener("pointerleave", hideCard);
  searchBox.addEventListener("input", () => update("replaceState"));
  resetButton.addEventListener("click", () => {
    resetButton.blur();
    zoomTo(undefined);
  });
  caseButton.addEventListener("click", () => {
    ignoresCase = !ignoresCase;
    update("replaceState");
  });
  window.addEventListener("keydown", (event) => press(event) && event.preventDefault());
  window.addEventListener("hashchange", restore);
  window.addEventListener("resize", render);
  window.addEventListener("scroll", placeBar);
}

if (panels.length > 0) {
  addControls();
  listen();
  restore();
}
