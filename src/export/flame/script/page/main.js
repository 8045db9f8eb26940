// Puts the page together. Every control changes the URL, and every part is then told the new view.

/** @import { Navigable } from "../graph/controls.js" */
/** @import { TreeNode } from "../model/tree.js" */
/** @import { Payload } from "../model/payload.js" */
import { Address } from "../graph/address.js";
import { card } from "../graph/card.js";
import { SearchControls, announce, copy, listenForKeys, notice } from "../graph/controls.js";
import { html } from "../graph/dom.js";
import { Graph } from "../graph/graph.js";
import { readPayload } from "../model/payload.js";
import { Profile } from "../model/profile.js";
import { zoomName } from "../model/zoom.js";
import { Chart } from "../time/chart.js";
import { changes } from "./changes.js";
import { CommandError, commandLine } from "./command.js";
import { heading } from "./heading.js";
import { helpDialog } from "./help.js";
import { NO_FUNCTION, Sandwich } from "./sandwich.js";
import { splitter } from "./splitter.js";
import { defaultState } from "./state.js";
import { FunctionTable } from "./table.js";
import { timeline } from "./timeline.js";
import { toolbar } from "./toolbar.js";
import { footer, trail } from "./trail.js";
import { viewMaker } from "./view.js";

class Page {
  /** @type {TreeNode | undefined} The graph's cursor as the table last followed it. */
  #followed;

  /** @param {Payload} payload */
  constructor(payload) {
    const profile = new Profile(payload);
    const address = new Address(defaultState(payload), () => this.render());
    const choose = (/** @type {number} */ name) => this.choose(name);
    const onMark = () => this.followMark();
    this.profile = profile;
    this.payload = payload;
    this.address = address;
    this.viewOf = viewMaker(profile);
    this.graph = new Graph({
      id: "main",
      label: "Flame graph",
      look: payload.look,
      growsDown: true,
      onZoom(frames, isStep) {
        const zoom = frames[0].depth === 0 ? "" : `main-${zoomName(frames)}`;
        if (isStep) address.adjust("zoom", zoom);
        else address.change({ zoom });
      },
      onMark,
    });
    this.chart = new Chart(payload, address, onMark);
    this.search = new SearchControls(address, () => this.focusedGraph());
    this.table = new FunctionTable(address, choose);
    this.sandwich = new Sandwich(profile, address, { choose, close: () => this.closeFunction(), onMark });
    this.footer = footer(payload, () => this.shownGraph(), this.chart, choose);
    this.help = helpDialog();
    this.parts = {
      heading: heading(profile, address, {
        copyCommand: () => this.copyCommand(),
        showHelp: () => this.help.showModal(),
      }),
      toolbar: toolbar(payload, address, this.search, () => this.shownGraph().element.focus()),
      time: timeline(profile, address),
      trail: trail(this.graph),
      changes: changes(payload, address, choose),
    };
  }

  /** Takes the place of the document's body. */
  mount() {
    const { parts, sandwich } = this;
    const flame = html(
      "section",
      { id: "flame" },
      parts.trail.element,
      this.graph.element,
      this.chart.pane,
      this.footer.element,
    );
    const aside = html(
      "aside",
      { class: this.payload.diff !== null && "of-diff" },
      parts.changes?.element,
      this.table.element,
    );
    const upper = html("div", { id: "upper" }, flame, splitter(aside, "left", "Width of the table"), aside);
    const main = html("main", {}, upper, splitter(sandwich.element, "top", "Height of the function"), sandwich.element);
    const time = parts.time
      ? [parts.time.element, splitter(parts.time.element, "bottom", "Height of the timeline")]
      : [];
    const app = html("div", { id: "app" }, parts.heading.element, ...time, parts.toolbar.element, main);
    document.body.replaceChildren(app, card, notice, this.help);
    listenForKeys(this.search, () => this.activeGraph(), this.payload, {
      Escape: () => this.stepBack(),
      c: () => this.withMarkedName((name) => copy(this.payload.names[name])),
      f: () => this.withMarkedName((name) => this.choose(name)),
      g: () => this.shownGraph().element.focus(),
      t: () => this.table.element.focus(),
      b: () =>
        this.address.change({ view: this.address.state.view === "bottom-up" ? "top-down" : "bottom-up", zoom: "" }),
      p: () => this.copyCommand(),
      "?": () => this.help.showModal(),
    });
    this.render();
    if (this.address.state.zoom) this.graph.element.scrollIntoView({ block: "nearest" });
  }

  render() {
    const view = this.viewOf(this.address.state);
    const hadFocus = this.shownGraph().element === document.activeElement;
    this.graph.element.hidden = view.track !== undefined;
    // The graphs come last, once all else has taken its room.
    Object.values(this.parts).forEach((part) => part?.update(view));
    this.sandwich.update(view);
    this.table.update(view);
    this.chart.update(view);
    this.footer.update(view);
    if (!view.track) this.graph.show(view.main);
    if (hadFocus) this.shownGraph().element.focus({ preventScroll: true });
  }

  /** @returns {Graph | Chart} */
  shownGraph() {
    return this.graph.element.hidden ? this.chart : this.graph;
  }

  #graphs() {
    return [this.sandwich.callers.graph, this.sandwich.callees.graph, this.shownGraph()];
  }

  focusedGraph() {
    return this.#graphs().find(({ element }) => element === document.activeElement) ?? this.shownGraph();
  }

  /** @returns {Navigable} */
  activeGraph() {
    return this.#graphs().find(({ isPointedAt }) => isPointedAt) ?? this.focusedGraph();
  }

  /**
   * Acts on the name under the pointer, or else on that of the focused table's row or graph's frame.
   * @param {(name: number) => void} act
   */
  withMarkedName(act) {
    const graph = this.activeGraph();
    const grids = [this.table.grid, this.sandwich.callers.list, this.sandwich.callees.list];
    const grid = graph.isPointedAt ? undefined : grids.find(({ element }) => element === document.activeElement);
    const name = grid ? grid.current?.key : graph.frame?.name;
    if (name !== undefined) act(name);
  }

  followMark() {
    this.footer.followMark();
    this.search.followMark();
    const { cursor } = this.graph;
    if (cursor && cursor !== this.#followed) this.table.moveTo(cursor.name);
    this.#followed = cursor;
  }

  /** @param {number} name */
  choose(name) {
    this.address.change({ ...NO_FUNCTION, function: this.payload.storedNames[name] });
    this.sandwich.element.scrollIntoView({ block: "nearest" });
  }

  closeFunction() {
    if (this.sandwich.element.contains(document.activeElement)) this.table.element.focus();
    this.address.change(NO_FUNCTION);
  }

  /** Undoes the innermost of the zoom, the chosen function, the search and the chart. */
  stepBack() {
    const { state } = this.address;
    const graph = this.focusedGraph();
    const isZoomed = graph instanceof Graph ? graph.scene?.zoom[0].depth : state.during;
    if (isZoomed) graph.resetZoom();
    else if (state.function) this.closeFunction();
    else if (state.search) this.address.change({ search: "" });
    else if (graph === this.chart) this.address.change({ view: "top-down" });
  }

  copyCommand() {
    try {
      copy(commandLine(this.viewOf(this.address.state), this.profile));
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      announce(error.message);
    }
  }
}

readPayload()
  .then((payload) => new Page(payload).mount())
  .catch((error) => {
    document.body.replaceChildren(html("p", { class: "trouble" }, `This page cannot be shown: ${error}`));
    throw error;
  });
