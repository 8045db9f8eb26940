// The bar under the graph, and the card that describes a frame. Text only ever enters as text nodes.

/** @import { Frame } from "./frames.js" */
import { placeOf, svgElement } from "./draw.js";
import { isDiff, picture } from "./frames.js";

/** A card has room for this much of a name. */
const MAX_NAME = 1000;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.append(...children);
  return element;
}

const PROMPT = "Search (regular expression)";
export const searchBox = /** @type {HTMLInputElement} */ (
  html("input", { id: "search", placeholder: PROMPT, "aria-label": PROMPT, spellcheck: "false" })
);
export const caseButton = html("button", { id: "ignore-case" }, "Ignore case");
export const resetButton = html("button", { id: "reset" }, "Reset zoom");
export const statusLine = html("div", { id: "status", role: "status" });
const bar = html("div", { id: "bar" }, searchBox, caseButton, resetButton, statusLine);
const card = html("div", { id: "card", hidden: "", "aria-live": "polite" });
const outline = svgElement("rect", { id: "cursor" });
const graphHeight = picture.height.baseVal.value;

export function addControls() {
  const overlay = svgElement("foreignObject", { id: "overlay", width: "100%", height: "100%" });
  overlay.append(html("div", {}, bar, card));
  picture.append(overlay);
  picture.classList.add("live");
  picture.removeAttribute("viewBox");
  if (picture.dataset.fluid === "true") picture.setAttribute("width", "100%");
}

/** Keeps the bar under the graph, or in sight if the graph is taller than the window. */
export function placeBar() {
  picture.setAttribute("height", String(graphHeight + bar.offsetHeight));
  const windowBottom = window.innerHeight - picture.getBoundingClientRect().top;
  bar.style.top = `${Math.min(graphHeight, windowBottom - bar.offsetHeight)}px`;
}

/**
 * Scrolls until a frame is in the window and clear of the bar.
 * @param {Frame} frame
 */
export function reveal({ rect }) {
  const { top, bottom } = rect.getBoundingClientRect();
  window.scrollBy(0, Math.min(0, top) + Math.max(0, bottom - window.innerHeight + bar.offsetHeight));
}

export function hideCard() {
  card.hidden = true;
  outline.remove();
}

/** @param {Frame} frame */
function fillCard({ name, weight, details, panel }) {
  const measure = panel.svg.id === "vanished" ? "vanished" : "total";
  // The width of a frame in a diff is its weight after, which the details give.
  const lines = isDiff && measure === "total" ? details : [`${measure}: ${weight}`, ...details];
  const rows = lines.flatMap((line) => {
    const colon = line.indexOf(": ");
    return [html("dt", {}, line.slice(0, colon)), html("dd", {}, line.slice(colon + 2))];
  });
  const shown = name.length > MAX_NAME ? `${name.slice(0, MAX_NAME)}…` : name;
  const kind = html("span", {}, `${picture.dataset.nameType} `);
  card.replaceChildren(kind, html("b", {}, shown), html("dl", {}, ...rows));
}

/**
 * Outlines a frame, and describes it nearby.
 * @param {Frame} frame
 * @param {number} [pointer] The pointer's distance from the window's left edge.
 */
export function showCard(frame, pointer) {
  Object.entries(placeOf(frame)).forEach(([name, value]) => outline.setAttribute(name, String(value)));
  frame.panel.svg.append(outline);
  fillCard(frame);
  card.hidden = false;
  const [box, page] = [frame.rect.getBoundingClientRect(), picture.getBoundingClientRect()];
  const right = Math.min(page.right, window.innerWidth) - card.offsetWidth - 6;
  const fitsBelow = box.bottom + 8 + card.offsetHeight <= bar.getBoundingClientRect().top;
  const top = fitsBelow ? box.bottom + 8 : Math.max(0, page.top, box.top - 8 - card.offsetHeight);
  card.style.left = `${Math.max(0, Math.min((pointer ?? box.left) + 12, right)) - page.left}px`;
  card.style.top = `${top - page.top}px`;
}
