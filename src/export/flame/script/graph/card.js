// The card that describes the frame under the pointer or the keyboard's cursor.

/** @import { Look } from "../model/payload.js" */
/** @import { TreeNode } from "../model/tree.js" */
/** @import { Scene } from "./scene.js" */
import { counted } from "../model/units.js";
import { html } from "./dom.js";
import { factsOf, nameOf } from "./scene.js";

/** A card has room for this much of a name. */
const MAX_NAME = 1000;
/** In pixels: the card's distance from its frame, and from the window's edges. */
const GAP = 8;

/** All graphs share it. It belongs in an element that starts at the document's corner. */
export const card = html("div", { id: "card", hidden: true, "aria-live": "polite" });

/** @type {object | undefined} The part of the page that the card speaks for. */
let speaker;

/**
 * Hides the card, unless another part has shown it since.
 * @param {object} owner
 */
export function hideCard(owner) {
  if (owner === speaker) card.hidden = true;
}

/**
 * Shows the card near a place in the window.
 * @param {object} owner
 * @param {{ x: number, top: number, bottom: number }} near
 * @param {(Node | string)[]} content
 */
export function showCard(owner, near, content) {
  speaker = owner;
  card.replaceChildren(...content);
  card.style.left = "0";
  card.hidden = false;
  const left = Math.min(near.x + GAP, document.documentElement.clientWidth - card.offsetWidth - GAP);
  const fitsBelow = near.bottom + card.offsetHeight + 2 * GAP <= window.innerHeight;
  const top = fitsBelow ? near.bottom + GAP : near.top - GAP - card.offsetHeight;
  card.style.left = `${Math.max(0, left) + window.scrollX}px`;
  card.style.top = `${Math.max(0, top) + window.scrollY}px`;
}

/** @param {[label: string, value: string][]} facts */
export function factList(facts) {
  return html("dl", {}, ...facts.flatMap(([label, value]) => [html("dt", {}, label), html("dd", {}, value)]));
}

/**
 * @param {string} name
 * @param {Look} look
 */
export function cardHeading(name, look) {
  const shown = name.length > MAX_NAME ? `${name.slice(0, MAX_NAME)}…` : name;
  return [html("span", {}, `${look.nameType} `), html("b", {}, shown)];
}

/**
 * What the card says of a frame, or of a bundle of frames.
 * @param {TreeNode[]} nodes
 * @param {Scene} scene
 */
export function cardContent(nodes, scene) {
  const list = factList(factsOf(nodes, scene));
  if (nodes.length > 1) {
    return [html("b", {}, counted(nodes.length, "thin frame")), html("span", {}, " Click to zoom in."), list];
  }
  return [...cardHeading(nameOf(nodes[0], scene.payload), scene.payload.look), list];
}
