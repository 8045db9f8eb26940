// Brings the SVG to life: the still picture gives way to graphs that are drawn from the whole profile.

/** @import { Payload } from "../model/payload.js" */
/** @import { Scene } from "../graph/scene.js" */
import { Address } from "../graph/address.js";
import { card } from "../graph/card.js";
import { SearchControls, copyName, listenForKeys, notice } from "../graph/controls.js";
import { button, html, svg } from "../graph/dom.js";
import { searchStatus, weightText, zoomStatus } from "../graph/scene.js";
import { readPayload } from "../model/payload.js";
import { Profile } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { matchedWidth, searchNames } from "../model/search.js";
import { panelsOf } from "./panels.js";

const HINT = "Click or Enter zooms · arrow keys move · / searches · n finds the next match · Esc resets";

const picture = /** @type {SVGSVGElement} */ (document.querySelector("svg"));

/** The title and the totals, without the notes on what the still picture leaves out. */
function headerLines() {
  const lines = [...picture.querySelectorAll("#header > text:not(.note)")];
  return lines.map((line) =>
    html("div", { class: line.getAttribute("class") ?? "" }, line.firstChild?.textContent ?? ""),
  );
}

/**
 * Puts `app` in place of the still picture. It takes the window's height at most, so the graphs scroll and
 * the controls stay in sight.
 * @param {HTMLElement} app
 * @param {Payload} payload
 */
function takeOver(app, { look }) {
  const stillHeight = picture.height.baseVal.value;
  picture.querySelectorAll("#header, #main, #vanished").forEach((part) => part.remove());
  picture.removeAttribute("viewBox");
  if (look.width === null) picture.setAttribute("width", "100%");
  picture.append(svg("foreignObject", { width: "100%", height: "100%" }, app));
  // In a frame, the page around may take the height from the picture's own.
  const fit = () => picture.setAttribute("height", String(window.parent === window ? window.innerHeight : stillHeight));
  window.addEventListener("resize", fit);
  fit();
}

/** @param {Payload} payload */
function start(payload) {
  const address = new Address({ zoom: "", search: "", case: "" }, render);
  const panels = panelsOf(new Profile(payload), (zoom) => address.change({ zoom }));
  if (panels.every((panel) => panel.root.width === 0)) return;

  const zoomedPanel = () => panels.find((panel) => panel.holds(address.state.zoom));
  const activeGraph = () =>
    (panels.find(({ graph }) => graph.element === document.activeElement) ?? zoomedPanel() ?? panels[0]).graph;
  const search = new SearchControls(address, activeGraph);
  const findNames = remembering(searchNames);
  const resetButton = button("Reset zoom", { id: "reset" }, () => {
    activeGraph().element.focus();
    address.change({ zoom: "" });
  });
  const copyButton = button("Copy name", { id: "copy-name" }, () => copyName((zoomedPanel() ?? panels[0]).graph));
  const status = html("div", { id: "status", role: "status" });

  function render() {
    const { state } = address;
    const found = findNames(payload.names, state.search, state.case === "ignore");
    const scenes = panels.map((panel) => panel.sceneFor(state.zoom, found?.names));
    const [main, vanished] = /** @type {[Scene, Scene?]} */ (scenes);
    const parts = found ? [searchStatus(found, main)] : [];
    if (found && vanished) {
      parts.push(`Vanished: ${weightText(matchedWidth([vanished.root], found.names), vanished)} of before`);
    }
    status.textContent = [...parts, ...scenes.map(zoomStatus)].filter(Boolean).join(" · ") || HINT;
    search.update();
    resetButton.disabled = !zoomedPanel();
    copyButton.disabled = !zoomedPanel();
    panels.forEach((panel) => panel.element.classList.toggle("widened", panel === (zoomedPanel() ?? panels[0])));
    panels.forEach((panel, at) => panel.graph.show(scenes[at]));
  }

  const header = html("header", {}, ...headerLines(), html("div", { class: "legend" }, ...panels[0].painter.legend()));
  const graphs = html("div", { id: "panels" }, ...panels.map((panel) => panel.element));
  const bar = html("div", { id: "bar" }, search.element, resetButton, copyButton, status);
  takeOver(html("div", { id: "app" }, header, graphs, bar, card, notice), payload);
  listenForKeys(search, activeGraph, {
    Escape: () => address.change(address.state.zoom ? { zoom: "" } : { search: "" }),
  });
  render();
}

readPayload().then(start);
