// The chosen function: all its callers merged, all its callees merged, and its hot lines.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Profile, Sides } from "../model/profile.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
import { copy } from "../graph/controls.js";
import { button, html } from "../graph/dom.js";
import { weightText } from "../graph/scene.js";
import { lineCosts } from "../model/functions.js";
import { remembering } from "../model/remembering.js";
import { amount, scaled } from "../model/units.js";
import { weightColumn } from "./columns.js";
import { Neighbours } from "./neighbours.js";
import { scrollingList, switchOf } from "./widgets.js";

const MAX_LINES = 100;

/** The changes of state that close the sandwich. */
export const NO_FUNCTION = { function: "", callers: "", callees: "" };

export class Sandwich {
  #name = html("h2");
  #facts = html("span", { class: "facts" });
  #lines = scrollingList("lines", "Hot lines");
  #linesPane = html("div", { class: "pane" }, this.#lines);
  #costsOfLines = remembering(lineCosts);

  /**
   * @param {Profile} profile
   * @param {PageAddress} address
   * @param {{ choose: (name: number) => void, close: () => void }} actions
   */
  constructor(profile, address, { choose, close }) {
    const { look } = profile.payload;
    this.profile = profile;
    this.callers = new Neighbours("callers", "Callers", look, address, choose);
    this.callees = new Neighbours("callees", "Callees", look, address, choose);
    this.form = switchOf(address, "neighbours", "Form of the callers and callees", { graph: "Graph", list: "List" });
    const copyButton = button("Copy name", {}, () => copy(address.state.function));
    const closeButton = button("✕", { id: "close", "aria-label": "Close", title: "Close (Esc)" }, close);
    this.element = html(
      "section",
      { id: "sandwich", hidden: true },
      html("div", { class: "title-bar" }, this.#name, this.#facts, this.form.element, copyButton, closeButton),
      html("div", { class: "panes" }, this.callers.element, this.callees.element, this.#linesPane),
    );
  }

  /**
   * @param {number} name
   * @param {View} view
   */
  #listLines(name, { rows, hide, main: scene }) {
    const costsOfLines = this.#costsOfLines(this.profile, rows, name, hide?.names);
    const columns = [weightColumn("self", scene, costsOfLines), weightColumn("total", scene, costsOfLines)];
    const [self, total] = columns.map(({ rank }) => rank);
    const lines = costsOfLines.filter((line) => total(line) > 0);
    lines.sort((a, b) => total(b) - total(a) || self(b) - self(a));
    /** @type {(role: string, id: string, content: (Node | string)[]) => HTMLElement} */
    const cell = (role, id, content) => html("div", { class: id, role }, ...content);
    const titles = [{ id: "name", title: "Hot lines" }, ...columns].map(({ id, title }) =>
      cell("columnheader", id, [title]),
    );
    const listed = lines.slice(0, MAX_LINES).map((line) => {
      const place = cell("cell", "name", [line.place.replace(/^.*[/\\]/, "")]);
      const costs = columns.map(({ id, content }) => cell("cell", id, content(line)));
      return html("div", { class: "row", role: "row", title: line.place }, place, ...costs);
    });
    this.#lines.replaceChildren(html("div", { class: "row head", role: "row" }, ...titles), ...listed);
    this.#linesPane.hidden = lines.length === 0;
  }

  /** @param {View} view */
  update(view) {
    const { sandwich, costs, state, main } = view;
    this.element.hidden = !sandwich;
    if (!sandwich) return;
    const cost = costs.find(({ key }) => key === sandwich.name);
    this.#name.textContent = state.function;
    this.#name.title = state.function;
    this.#facts.textContent = cost
      ? `total ${costText(cost.total, main)} · self ${costText(cost.self, main)}`
      : "not in the selection";
    this.form.update(state);
    this.#listLines(sandwich.name, view);
    this.callers.show(sandwich.callers, state.neighbours === "list");
    this.callees.show(sandwich.callees, state.neighbours === "list");
  }
}

/**
 * @param {Sides} weight
 * @param {Scene} scene
 */
function costText(weight, scene) {
  const { measure, payload } = scene;
  if (!payload.diff) return weight.after === 0 ? "0" : weightText(weight.after, scene);
  return `${scaled(weight.before, measure)} → ${amount(weight.after, measure)}`;
}
