// The controls and the keys that the picture and the page share: searching, and copying.

/** @import { Payload } from "../model/payload.js" */
/** @import { Address } from "./address.js" */
import { grouped } from "../model/units.js";
import { button, html } from "./dom.js";

/** @typedef {{ place: number, count: number }} Step Which of the matches was stepped to, from 0. */

/**
 * What the keys and the buttons act on: a graph, or a chart over time.
 * @typedef {object} Navigable
 * @property {HTMLElement} element
 * @property {boolean} isPointedAt Whether the pointer is on one of its frames.
 * @property {{ name: number, stack: number[] } | undefined} frame The one under the pointer, or else the one that
 *   has the outline. Its stack has the outermost caller first.
 * @property {Step | undefined} step
 * @property {(direction: 1 | -1) => void} moveToMatch Goes to a match of the search, else of the chosen function.
 * @property {(key: string) => boolean} press Acts on a key, and says whether it meant anything.
 */

const NOTICE_MILLISECONDS = 2500;

/** Says for a moment what was copied. */
export const notice = html("div", { id: "notice", role: "status", hidden: true });
notice.addEventListener("click", () => (notice.hidden = true));
let noticeTimer = 0;

/**
 * Where the browser refuses the clipboard, the text stays on screen, selected.
 * @param {string} text
 */
export async function copy(text) {
  const shown = html("code", {}, text);
  window.clearTimeout(noticeTimer);
  notice.hidden = false;
  try {
    await navigator.clipboard.writeText(text);
    notice.replaceChildren("Copied ", shown);
    noticeTimer = window.setTimeout(() => (notice.hidden = true), NOTICE_MILLISECONDS);
  } catch {
    notice.replaceChildren("Press Ctrl-C to copy ", shown);
    getSelection()?.selectAllChildren(shown);
  }
}

/**
 * @param {Navigable} graph
 * @param {Payload} payload
 */
export function copyName({ frame }, { names }) {
  if (frame) copy(names[frame.name]);
}

/**
 * @param {Navigable} graph
 * @param {Payload} payload
 */
export function copyStack({ frame }, { names }) {
  if (frame) copy(frame.stack.map((name) => names[name]).join(";"));
}

/** @param {string} text */
export function announce(text) {
  window.clearTimeout(noticeTimer);
  notice.hidden = false;
  notice.replaceChildren(text);
}

/**
 * @param {string} id
 * @param {string} prompt
 * @param {(text: string) => void} onInput
 */
export function patternBox(id, prompt, onInput) {
  const attributes = { id, placeholder: prompt, "aria-label": prompt, spellcheck: "false", autocomplete: "off" };
  const box = html("input", attributes);
  box.addEventListener("input", () => onInput(box.value));
  return box;
}

/**
 * Sets a field without moving the caret of someone who is typing in it.
 * @param {HTMLInputElement} box
 * @param {string} text
 */
export function setText(box, text) {
  if (box.value !== text) box.value = text;
}

/** @typedef {Pick<Address<"search" | "case">, "state" | "change" | "adjust">} SearchAddress */

export class SearchControls {
  #counter = html("output", { id: "match-count" });

  /**
   * @param {SearchAddress} address
   * @param {() => Navigable} focusedGraph
   */
  constructor(address, focusedGraph) {
    this.address = address;
    this.focusedGraph = focusedGraph;
    this.box = patternBox("search", "Search (regular expression)", (text) => address.adjust("search", text));
    /** @type {(label: string, id: string, title: string, onPress: () => void) => HTMLButtonElement} */
    const sign = (label, id, title, onPress) => button(label, { id, title, "aria-label": title }, onPress);
    this.caseButton = sign("Aa", "ignore-case", "Ignore case", () => {
      address.change({ case: address.state.case === "ignore" ? "" : "ignore" });
      // Enter should go on to search.
      this.box.focus({ preventScroll: true });
    });
    this.steps = [
      sign("‹", "previous-match", "Previous match (N)", () => this.#step(-1)),
      sign("›", "next-match", "Next match (n)", () => this.#step(1)),
    ];
    const field = html("label", { class: "field" }, this.box, this.#counter);
    this.element = html("span", { class: "joined search" }, field, ...this.steps, this.caseButton);
    this.box.addEventListener("keydown", ({ key, shiftKey, isComposing }) => {
      if ((key !== "Enter" && key !== "Escape") || isComposing) return;
      focusedGraph().element.focus({ preventScroll: true });
      if (key === "Escape") address.change({ search: "" });
      else this.#step(shiftKey ? -1 : 1);
    });
  }

  /** @param {1 | -1} direction */
  #step(direction) {
    this.focusedGraph().moveToMatch(direction);
  }

  /** Says which match was stepped to. */
  followMark() {
    const { step } = this.focusedGraph();
    const text = step ? `${grouped(step.place + 1)} of ${grouped(step.count)}` : "";
    if (this.#counter.textContent !== text) this.#counter.textContent = text;
  }

  update() {
    const { search, case: letterCase } = this.address.state;
    setText(this.box, search);
    this.steps.forEach((each) => (each.disabled = search === ""));
    this.caseButton.setAttribute("aria-pressed", String(letterCase === "ignore"));
  }
}

/**
 * Takes the focus from a control that the pointer has used, so that Enter and the arrows go to the graph.
 * @param {() => Navigable} graph
 */
function releaseClickedControls(graph) {
  let isByPointer = false;
  window.addEventListener("pointerdown", () => (isByPointer = true), { capture: true });
  window.addEventListener("keydown", () => (isByPointer = false), { capture: true });
  /** @param {string} selector */
  const release = (selector) => () => {
    const focused = document.activeElement;
    if (isByPointer && focused?.matches(selector) && !focused.closest("dialog, details[open]")) {
      graph().element.focus({ preventScroll: true });
    }
  };
  window.addEventListener("click", release("button"));
  window.addEventListener("change", release("select"));
}

/**
 * Handles the keys that no control has a use for.
 * @param {SearchControls} search
 * @param {() => Navigable} activeGraph The one that the pointer is on, or else the focused one.
 * @param {Payload} payload
 * @param {Record<string, () => void>} actions For further keys.
 */
export function listenForKeys(search, activeGraph, payload, actions) {
  const startSearch = () => {
    search.box.focus();
    search.box.select();
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const plainKeys = {
    "/": startSearch,
    n: () => search.focusedGraph().moveToMatch(1),
    N: () => search.focusedGraph().moveToMatch(-1),
    c: () => copyName(activeGraph(), payload),
    s: () => copyStack(activeGraph(), payload),
    ...actions,
  };

  /** @param {KeyboardEvent} event */
  function press({ key, target, ctrlKey, metaKey, altKey, defaultPrevented }) {
    if (altKey || defaultPrevented || !(target instanceof Element)) return false;
    if (ctrlKey || metaKey) {
      if (key === "f") startSearch();
      return key === "f";
    }
    if (target.closest("input, select, dialog")) return false;
    if (key === "Escape") notice.hidden = true;
    const action = plainKeys[key];
    action?.();
    if (action) return true;
    if (key !== "Enter") return search.focusedGraph().press(key);
    return !target.closest("button, summary") && activeGraph().press(key);
  }
  window.addEventListener("keydown", (event) => press(event) && event.preventDefault());
  releaseClickedControls(search.focusedGraph);
}
