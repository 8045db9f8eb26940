// Brings the SVG to life: the still picture gives way to graphs that are drawn from the whole profile.

/** @import { Payload } from "../model/payload.js" */
/** @import { Scene } from "../graph/scene.js" */
import { Address } from "../graph/address.js";
import { card } from "../graph/card.js";
import { SearchControls, copyName, copyStack, listenForKeys, notice } from "../graph/controls.js";
import { button, html, svg } from "../graph/dom.js";
import { matchedText, searchStatus, zoomStatus } from "../graph/scene.js";
import { readPayload } from "../model/payload.js";
import { Profile } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { searchNames } from "../model/search.js";
import { panelsOf } from "./panels.js";

const HINT = "Click or Enter zooms · arrows move · / searches · c copies the name, s the stack · Esc resets";
/** In pixels: about what the controls take. */
const BAR_HEIGHT = 64;

const picture = /** @type {SVGSVGElement} */ (document.querySelector("svg"));

/** The title and the totals, without the notes on what the still picture leaves out. */
function headerLines() {
  const lines = [...picture.querySelectorAll("#header > text:not(.note)")];
  return lines.map((line) =>
    html("div", { class: line.getAttribute("class") ?? "" }, line.firstChild?.textContent ?? ""),
  );
}

/**
 * Puts `app` in place of the still picture. It takes the window's height, so the graphs scroll and the controls
 * stay in sight.
 * @param {HTMLElement} app
 * @param {Payload} payload
 */
function takeOver(app, { look }) {
  const stillHeight = picture.height.baseVal.value;
  picture.querySelectorAll("#header, #main, #vanished").forEach((part) => part.remove());
  picture.removeAttribute("viewBox");
  if (look.width === null) picture.setAttribute("width", "100%");
  // Without this, a phone lays the picture out for a desktop's width, and shrinks it.
  const viewport = html("meta", { name: "viewport", content: "width=device-width, initial-scale=1" });
  picture.append(svg("foreignObject", { width: "100%", height: "100%" }, viewport, app));
  // In a frame, the page around may take the height from the picture's own.
  picture.setAttribute("height", window.parent === window ? "100%" : String(stillHeight + BAR_HEIGHT));
}

/** @param {Payload} payload */
function start(payload) {
  const address = new Address({ zoom: "", search: "", case: "" }, render);
  const panels = panelsOf(new Profile(payload), {
    onZoom: (zoom, isStep) => (isStep ? address.adjust("zoom", zoom) : address.change({ zoom })),
    onMark: followMark,
  });
  if (panels.every((panel) => panel.root.width === 0)) return;

  const zoomedPanel = () => panels.find((panel) => panel.holds(address.state.zoom));
  const focusedGraph = () =>
    (panels.find(({ graph }) => graph.element === document.activeElement) ?? zoomedPanel() ?? panels[0]).graph;
  const activeGraph = () => panels.find(({ graph }) => graph.isPointedAt)?.graph ?? focusedGraph();
  const search = new SearchControls(address, focusedGraph);
  const findNames = remembering(searchNames);
  const resetButton = button("Reset zoom", { id: "reset", title: "Esc" }, () => address.change({ zoom: "" }));
  const copyButtons = [
    button("Copy name", { id: "copy-name", title: "c" }, () => copyName(activeGraph(), payload)),
    button("Copy stack", { id: "copy-stack", title: "s" }, () => copyStack(activeGraph(), payload)),
  ];
  const status = html("div", { id: "status", role: "status" });

  function followMark() {
    search.followMark();
    copyButtons.forEach((each) => (each.disabled = !activeGraph().frame));
  }

  function render() {
    const { state } = address;
    const found = findNames(payload.storedNames, state.search, state.case === "ignore");
    const scenes = panels.map((panel) => panel.sceneFor(state.zoom, found?.names));
    const [main, vanished] = /** @type {[Scene, Scene?]} */ (scenes);
    const parts = found ? [searchStatus(found, main)] : [];
    if (found && vanished) parts.push(`Vanished: ${matchedText(found.names, vanished)}`);
    status.textContent = status.title = [...parts, ...scenes.map(zoomStatus)].filter(Boolean).join(" · ") || HINT;
    search.update();
    resetButton.disabled = !zoomedPanel();
    panels.forEach((panel) => panel.element.classList.toggle("widened", panel === (zoomedPanel() ?? panels[0])));
    panels.forEach((panel, at) => panel.graph.show(scenes[at]));
  }

  const header = html("header", {}, ...headerLines(), html("div", { class: "legend" }, ...panels[0].painter.legend()));
  const graphs = html("div", { id: "panels" }, ...panels.map((panel) => panel.element));
  const bar = html("div", { id: "bar" }, search.element, resetButton, ...copyButtons, status);
  takeOver(html("div", { id: "app" }, header, graphs, bar, card, notice), payload);
  listenForKeys(search, activeGraph, payload, {
    Escape() {
      if (zoomedPanel() === panels[0]) panels[0].graph.resetZoom();
      else address.change(address.state.zoom ? { zoom: "" } : { search: "" });
    },
  });
  render();
}

readPayload().then(start);
