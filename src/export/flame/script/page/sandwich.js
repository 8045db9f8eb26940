// The chosen function: all its callers merged, all its callees merged, and its hot lines.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Profile, Sides } from "../model/profile.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
import { copy } from "../graph/controls.js";
import { button, html } from "../graph/dom.js";
import { sidesText, weightText } from "../graph/scene.js";
import { recursionOf } from "../model/around.js";
import { remembering } from "../model/remembering.js";
import { Lines } from "./lines.js";
import { Neighbours } from "./neighbours.js";
import { splitter } from "./splitter.js";
import { switchOf } from "./widgets.js";

/** The changes of state that close the sandwich. */
export const NO_FUNCTION = { function: "", callers: "", callees: "" };

export class Sandwich {
  #name = html("h2");
  #facts = html("span", { class: "facts" });
  #recursionOf = remembering(recursionOf);

  /**
   * @param {Profile} profile
   * @param {PageAddress} address
   * @param {{ choose: (name: number) => void, close: () => void, onMark: () => void }} actions
   */
  constructor(profile, address, actions) {
    const { look } = profile.payload;
    this.callers = new Neighbours("callers", "Callers", look, address, actions);
    this.callees = new Neighbours("callees", "Callees", look, address, actions);
    this.lines = new Lines(profile);
    this.form = switchOf(address, "neighbours", "Form of the callers and callees", { graph: "Graph", list: "List" });
    const copyButton = button("Copy name", {}, () => copy(this.#name.textContent ?? ""));
    const closeButton = button("✕", { id: "close", "aria-label": "Close", title: "Close (Esc)" }, actions.close);
    const panes = [
      this.callers.element,
      splitter(this.callers.element, "right", "Width of the callers"),
      this.callees.element,
      splitter(this.lines.element, "left", "Width of the lines"),
      this.lines.element,
    ];
    this.element = html(
      "section",
      { id: "sandwich", hidden: true },
      html("div", { class: "title-bar" }, this.#name, this.#facts, this.form.element, copyButton, closeButton),
      html("div", { class: "panes" }, ...panes),
    );
  }

  /** @param {View} view */
  update(view) {
    const { sandwich, rows, state, main } = view;
    this.element.hidden = !sandwich;
    if (!sandwich) return;
    const { name, cost } = sandwich;
    const facts = cost
      ? [`total ${costText(cost.total, main)}`, `self ${costText(cost.self, main)}`]
      : ["not in the selection"];
    const recursion = this.#recursionOf(rows, name);
    if (recursion.before !== 0 || recursion.after !== 0) facts.push(`calls itself in ${costText(recursion, main)}`);
    this.#name.textContent = this.#name.title = main.payload.names[name];
    this.#facts.textContent = this.#facts.title = facts.join(" · ");
    this.form.update(state);
    this.lines.show(name, view);
    this.callers.show(sandwich.callers, state.neighbours === "list");
    this.callees.show(sandwich.callees, state.neighbours === "list");
  }
}

/**
 * @param {Sides} weight
 * @param {Scene} scene
 */
function costText(weight, scene) {
  if (scene.payload.diff) return sidesText(weight, scene.measure);
  return weight.after === 0 ? "0" : weightText(weight.after, scene);
}
