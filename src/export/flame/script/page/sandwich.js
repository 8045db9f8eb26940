// The chosen function: all its callers merged, all its callees merged, and its hot lines.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Profile, Row } from "../model/profile.js" */
/** @import { Zoom } from "../model/zoom.js" */
/** @import { PageAddress } from "./state.js" */
/** @import { View } from "./view.js" */
import { remembering } from "../graph/address.js";
import { copy } from "../graph/controls.js";
import { button, html } from "../graph/dom.js";
import { Graph } from "../graph/graph.js";
import { factsOf } from "../graph/scene.js";
import { lineCosts } from "../model/functions.js";
import { zoomName } from "../model/zoom.js";
import { weightColumn } from "./columns.js";

const MAX_LINES = 100;

/** The changes of state that close it. */
export const NO_FUNCTION = { function: "", callers: "", callees: "" };

export class Sandwich {
  #name = html("h2");
  #facts = html("span", { class: "facts" });
  #lines = html("div", { id: "lines", class: "scroller", role: "table", tabindex: 0, "aria-label": "Hot lines" });
  #linesPane = html("div", { class: "pane" }, this.#lines);

  /**
   * @param {Profile} profile
   * @param {PageAddress} address
   * @param {() => void} close
   */
  constructor(profile, address, close) {
    this.profile = profile;
    /** @type {(key: "callers" | "callees", label: string) => Graph} */
    const graphOf = (key, label) => {
      const onZoom = (/** @type {Zoom} */ zoom) => address.change({ [key]: zoomName(zoom) });
      return new Graph({ id: key, label, look: profile.payload.look, growsDown: true, onZoom });
    };
    this.callers = graphOf("callers", "Callers");
    this.callees = graphOf("callees", "Callees");
    // The arrow keys scroll the list, instead of moving in the graph.
    this.#lines.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
    const copyButton = button("Copy name", {}, () => copy(address.state.function));
    const closeButton = button("✕", { id: "close", "aria-label": "Close", title: "Close (Esc)" }, close);
    const pane = (/** @type {Graph} */ graph) => html("div", { class: "pane" }, html("h3", {}, graph.options.label), graph.element);
    this.element = html(
      "section",
      { id: "sandwich", hidden: true },
      html("div", { class: "title-bar" }, this.#name, this.#facts, copyButton, closeButton),
      html("div", { class: "panes" }, pane(this.callers), pane(this.callees), this.#linesPane),
    );
  }

  #costsOfLines = remembering((/** @type {Row[]} */ rows, /** @type {number} */ name) => lineCosts(this.profile, rows, name));

  /**
   * @param {Row[]} rows
   * @param {number} name
   * @param {Scene} scene
   */
  #listLines(rows, name, scene) {
    const costsOfLines = this.#costsOfLines(rows, name);
    const columns = [weightColumn("self", scene, costsOfLines), weightColumn("total", scene, costsOfLines)];
    const [self, total] = columns.map(({ rank }) => rank);
    const lines = costsOfLines.filter((line) => total(line) > 0);
    lines.sort((a, b) => total(b) - total(a) || self(b) - self(a));
    /** @type {(role: string, id: string, content: (Node | string)[]) => HTMLElement} */
    const cell = (role, id, content) => html("div", { class: id, role }, ...content);
    const titles = [{ id: "name", title: "Hot lines" }, ...columns].map(({ id, title }) => cell("columnheader", id, [title]));
    const listed = lines.slice(0, MAX_LINES).map((line) => {
      const place = cell("cell", "name", [line.place.replace(/^.*[/\\]/, "")]);
      const costs = columns.map(({ id, content }) => cell("cell", id, content(line)));
      return html("div", { class: "row", role: "row", title: line.place }, place, ...costs);
    });
    this.#lines.replaceChildren(html("div", { class: "row head", role: "row" }, ...titles), ...listed);
    this.#linesPane.hidden = lines.length === 0;
  }

  /** @param {View} view */
  update({ sandwich, rows, state }) {
    this.element.hidden = !sandwich;
    if (!sandwich) return;
    const { name, callers, callees } = sandwich;
    this.#name.textContent = state.function;
    this.#name.title = state.function;
    const facts = factsOf([callees.root], callees).filter(([label]) => label !== "share");
    this.#facts.textContent = facts.slice(0, 3).map((fact) => fact.join(" ")).join(" · ");
    this.#listLines(rows, name, callees);
    this.callers.show(callers);
    this.callees.show(callees);
  }
}
