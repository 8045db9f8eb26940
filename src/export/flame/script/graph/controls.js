// The controls and the keys that the picture and the page share: searching, and copying.

/** @import { Address } from "./address.js" */
/** @import { Graph } from "./graph.js" */
import { button, html } from "./dom.js";
import { nameOf, stackText } from "./scene.js";

const NOTICE_MILLISECONDS = 2500;

/** Says for a moment what was copied. */
export const notice = html("div", { id: "notice", role: "status", hidden: true });
let noticeTimer = 0;

/**
 * Where the browser refuses the clipboard, the text stays on screen, selected.
 * @param {string} text
 */
export async function copy(text) {
  const shown = html("code", {}, text);
  window.clearTimeout(noticeTimer);
  notice.hidden = false;
  notice.onclick = () => (notice.hidden = true);
  try {
    await navigator.clipboard.writeText(text);
    notice.replaceChildren("Copied ", shown);
    noticeTimer = window.setTimeout(() => (notice.hidden = true), NOTICE_MILLISECONDS);
  } catch {
    notice.replaceChildren("Press Ctrl-C to copy ", shown);
    getSelection()?.selectAllChildren(shown);
  }
}

/** @param {Graph} graph */
export function copyName({ cursor, scene }) {
  if (cursor && scene) copy(nameOf(cursor, scene.payload));
}

/** @param {Graph} graph */
export function copyStack({ cursor, scene }) {
  if (cursor && scene) copy(stackText(cursor, scene));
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
  /**
   * @param {SearchAddress} address
   * @param {() => Graph} activeGraph The graph that keys go to.
   */
  constructor(address, activeGraph) {
    this.address = address;
    this.box = patternBox("search", "Search (regular expression)", (text) => address.adjust("search", text));
    const attributes = { id: "ignore-case", title: "Ignore case", "aria-label": "Ignore case" };
    this.caseButton = button("Aa", attributes, () => {
      address.change({ case: address.state.case === "ignore" ? "" : "ignore" });
      // Else Enter would press the button again, instead of searching.
      this.box.focus({ preventScroll: true });
    });
    this.element = html("span", { class: "joined search" }, this.box, this.caseButton);
    this.box.addEventListener("keydown", ({ key, shiftKey, isComposing }) => {
      if ((key !== "Enter" && key !== "Escape") || isComposing) return;
      activeGraph().element.focus({ preventScroll: true });
      if (key === "Escape") address.change({ search: "" });
      else activeGraph().moveToMatch(shiftKey ? -1 : 1);
    });
  }

  update() {
    setText(this.box, this.address.state.search);
    this.caseButton.setAttribute("aria-pressed", String(this.address.state.case === "ignore"));
  }
}

/**
 * Handles the keys that no control has a use for.
 * @param {SearchControls} search
 * @param {() => Graph} activeGraph
 * @param {Record<string, () => void>} actions For further keys.
 */
export function listenForKeys(search, activeGraph, actions) {
  const startSearch = () => {
    search.box.focus();
    search.box.select();
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const plainKeys = {
    "/": startSearch,
    c: () => copyName(activeGraph()),
    s: () => copyStack(activeGraph()),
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
    return !(key === "Enter" && target.closest("button, summary")) && activeGraph().press(key);
  }
  window.addEventListener("keydown", (event) => press(event) && event.preventDefault());
}
