// Puts the page together. Every control changes the URL, and every part is then told the new view.

/** @import { Payload } from "../model/payload.js" */
import { Address } from "../graph/address.js";
import { card } from "../graph/card.js";
import { SearchControls, copy, listenForKeys, notice } from "../graph/controls.js";
import { html } from "../graph/dom.js";
import { Graph } from "../graph/graph.js";
import { readPayload } from "../model/payload.js";
import { Profile } from "../model/profile.js";
import { NO_NAME } from "../model/tree.js";
import { zoomName } from "../model/zoom.js";
import { changes } from "./changes.js";
import { commandLine } from "./command.js";
import { heading } from "./heading.js";
import { helpDialog } from "./help.js";
import { NO_FUNCTION, Sandwich } from "./sandwich.js";
import { defaultState } from "./state.js";
import { FunctionTable } from "./table.js";
import { timeMap } from "./timemap.js";
import { toolbar } from "./toolbar.js";
import { footer, trail } from "./trail.js";
import { viewMaker } from "./view.js";

class Page {
  /** @param {Payload} payload */
  constructor(payload) {
    const profile = new Profile(payload);
    const address = new Address(defaultState(payload), () => this.render());
    const choose = (/** @type {number} */ name) => this.choose(name);
    this.payload = payload;
    this.address = address;
    this.viewOf = viewMaker(profile);
    this.graph = new Graph({
      id: "main",
      label: "Flame graph",
      look: payload.look,
      growsDown: true,
      onZoom: (zoom) => address.change({ zoom: zoom[0].depth === 0 ? "" : `main-${zoomName(zoom)}` }),
      onCursor: () => this.followCursor(),
    });
    this.search = new SearchControls(address, () => this.graph);
    this.table = new FunctionTable(address, choose);
    this.sandwich = new Sandwich(profile, address, { choose, close: () => this.closeFunction() });
    this.footer = footer(this.graph, choose);
    this.help = helpDialog();
    this.parts = {
      heading: heading(profile, address, {
        copyCommand: () => this.copyCommand(),
        showHelp: () => this.help.showModal(),
      }),
      time: timeMap(profile, address),
      toolbar: toolbar(payload, address, this.search, () => this.graph.element.focus()),
      trail: trail(this.graph),
      changes: changes(payload, address, choose),
    };
  }

  /** Takes the place of the document's body. */
  mount() {
    const { parts } = this;
    const flame = html("section", { id: "flame" }, parts.trail.element, this.graph.element, this.footer.element);
    const aside = html("aside", {}, parts.changes?.element, this.table.element);
    const main = html("main", { class: this.payload.diff !== null && "of-diff" }, flame, aside, this.sandwich.element);
    const top = [parts.heading.element, parts.time?.element, parts.toolbar.element];
    document.body.replaceChildren(html("div", { id: "app" }, ...top, main), card, notice, this.help);
    listenForKeys(this.search, () => this.activeGraph(), {
      Escape: () => this.stepBack(),
      f: () => this.choose(this.activeGraph().cursor?.name ?? NO_NAME),
      g: () => this.graph.element.focus(),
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
    // The graphs come last, once all else has taken its room.
    Object.values(this.parts).forEach((part) => part?.update(view));
    this.sandwich.update(view);
    this.table.update(view);
    this.graph.show(view.main);
    this.footer.update();
  }

  activeGraph() {
    const { callers, callees } = this.sandwich;
    return [callers.graph, callees.graph].find(({ element }) => element === document.activeElement) ?? this.graph;
  }

  followCursor() {
    this.footer.update();
    if (this.graph.cursor) this.table.moveTo(this.graph.cursor.name);
  }

  /** @param {number} name */
  choose(name) {
    if (name === NO_NAME) return;
    this.address.change({ ...NO_FUNCTION, function: this.payload.names[name] });
    this.sandwich.element.scrollIntoView({ block: "nearest" });
  }

  closeFunction() {
    if (this.sandwich.element.contains(document.activeElement)) this.table.element.focus();
    this.address.change(NO_FUNCTION);
  }

  /** Undoes the innermost of the zoom, the chosen function and the search. */
  stepBack() {
    const { state } = this.address;
    const { id } = this.activeGraph().options;
    const zoomKey = id === "callers" || id === "callees" ? id : "zoom";
    if (state[zoomKey]) this.address.change({ [zoomKey]: "" });
    else if (state.function) this.closeFunction();
    else this.address.change({ search: "" });
  }

  copyCommand() {
    copy(commandLine(this.viewOf(this.address.state)));
  }
}

readPayload()
  .then((payload) => new Page(payload).mount())
  .catch((error) => {
    document.body.replaceChildren(html("p", { class: "trouble" }, `This page cannot be shown: ${error}`));
    throw error;
  });
