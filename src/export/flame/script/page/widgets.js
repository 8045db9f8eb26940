// What several parts of the page are made of, above all the controls that each set one key of the state.

/** @import { PageAddress, State } from "./state.js" */
import { button, html } from "../graph/dom.js";

/**
 * A part of the page, which is told of every change of the state.
 * @template Input
 * @typedef {{ element: HTMLElement, update: (input: Input) => void }} Part
 */

/**
 * Buttons of which one is pressed.
 * @param {PageAddress} address
 * @param {keyof State} key
 * @param {string} label For screen readers.
 * @param {Record<string, string>} choices The label of each value.
 * @param {Partial<State>} alsoChanges
 * @returns {Part<State>}
 */
export function switchOf(address, key, label, choices, alsoChanges = {}) {
  const buttons = Object.entries(choices).map(([value, text]) =>
    button(text, { value }, () => value !== address.state[key] && address.change({ ...alsoChanges, [key]: value })),
  );
  return {
    element: html("span", { id: key, class: "joined", role: "group", "aria-label": label }, ...buttons),
    update: (state) => buttons.forEach((each) => each.setAttribute("aria-pressed", String(each.value === state[key]))),
  };
}

/**
 * A button that is pressed while the key has this value, and otherwise empties it.
 * @param {PageAddress} address
 * @param {keyof State} key
 * @param {string} value
 * @param {string} label
 * @param {Partial<State>} alsoChanges
 * @returns {Part<State>}
 */
export function toggleOf(address, key, value, label, alsoChanges) {
  const toggle = () => address.change({ ...alsoChanges, [key]: address.state[key] === value ? "" : value });
  const element = button(label, { id: key }, toggle);
  return { element, update: (state) => element.setAttribute("aria-pressed", String(state[key] === value)) };
}

/**
 * A menu with a label.
 * @param {PageAddress} address
 * @param {keyof State} key
 * @param {string} label
 * @param {string[][]} choices Each is a value and its label.
 * @returns {Part<State>}
 */
export function menuOf(address, key, label, choices) {
  const menu = html(
    "select",
    { id: key, "aria-label": label },
    ...choices.map(([value, text]) => html("option", { value }, text)),
  );
  menu.addEventListener("change", () => address.change({ [key]: menu.value }));
  return {
    element: html("label", { class: "menu" }, html("span", {}, label), menu),
    update: (state) => (menu.value = state[key]),
  };
}
