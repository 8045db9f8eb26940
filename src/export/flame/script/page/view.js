// From the state in the URL to what the page shows. Each step is worked out again only if its inputs changed.

/** @import { Painter } from "../graph/paint.js" */
/** @import { Scene } from "../graph/scene.js" */
/** @import { Measure, Order, Payload } from "../model/payload.js" */
/** @import { Profile, Row, Selection, Sides } from "../model/profile.js" */
/** @import { Search } from "../model/search.js" */
/** @import { Shape } from "../model/shape.js" */
/** @import { State } from "./state.js" */
import { painterByChange, painterByName } from "../graph/paint.js";
import { functionCosts } from "../model/functions.js";
import { totalOf } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { searchNames } from "../model/search.js";
import { calleesOf, callersOf, chained, focusing, hiding, mergingThreads, reshape, reversing } from "../model/shape.js";
import { NO_NAME, TreeNode } from "../model/tree.js";
import { points, scaled, signed } from "../model/units.js";
import { findZoom } from "../model/zoom.js";
import { measureNames, parseRange, parseThreads } from "./state.js";

/** @type {Order[]} */
const ORDERS = ["heavy", "alnum", "time", "input"];

/**
 * @param {Payload} payload
 * @param {TreeNode} root
 * @param {string} colour
 * @param {Measure} measure
 * @param {boolean} isReversed
 * @returns {Painter}
 */
function painterFor({ colourings, names, diff }, root, colour, measure, isReversed) {
  const colouring = colourings.find(({ by }) => by === colour);
  if (colouring || !diff) return painterByName(colouring ?? colourings[0], names);
  const rules = { negate: diff.negate, bySelf: diff.bySelf && !isReversed };
  if (colour !== "absolute") return painterByChange(root, { ...rules, by: "share", describe: points });
  const describe = (/** @type {number} */ change) => signed(change, (size) => scaled(size, measure));
  return painterByChange(root, { ...rules, by: "absolute", describe });
}

/**
 * The steps from the edited rows to the scene of one graph.
 * @param {Profile} profile
 */
function sceneMaker(profile) {
  const rowsOf = remembering(reshape);
  const rootOf = remembering(
    (
      /** @type {Row[]} */ rows,
      /** @type {Order} */ order,
      /** @type {keyof Sides} */ side,
      /** @type {number} */ name,
    ) => TreeNode.root(rows, { order, widthOf: side === "after" ? (row) => row.after : (row) => row.before }, name),
  );
  const painterOf = remembering(painterFor);
  const zoomOf = remembering((/** @type {string} */ name, /** @type {TreeNode} */ root, /** @type {Shape} */ shape) => {
    const stackOf = (/** @type {number} */ id) => profile.stacks[id] && shape(profile.stacks[id]);
    return findZoom(name, root, stackOf, profile.payload.look.order ?? "alnum");
  });
  const wholeShape = remembering(chained);

  /**
   * @param {Basis} basis
   * @param {{ shape: Shape, isReversed: boolean, rootName: number, order: Order, zoom: string }} graph
   * @returns {Scene}
   */
  return ({ rows, edit, side, colour, ...common }, { shape, isReversed, rootName, order, zoom }) => {
    const root = rootOf(rowsOf(rows, shape), order, side, rootName);
    // A change of share is one of the whole profile, so all graphs use the scale of the main one.
    const painter = common.painter ?? painterOf(profile.payload, root, colour, common.measure, isReversed);
    return { ...common, side, root, isReversed, painter, zoom: zoomOf(zoom, root, wholeShape(edit, shape)) };
  };
}

/**
 * What all graphs of the page share.
 * @typedef {Pick<Scene, "payload" | "measure" | "total" | "side" | "marks">
 *   & { rows: Row[], edit: Shape, colour: string, painter?: Painter }} Basis
 */

/** @typedef {ReturnType<ReturnType<typeof viewMaker>>} View */

/**
 * Returns the function that gives the view of a state.
 * @param {Profile} profile
 */
export function viewMaker(profile) {
  const { payload } = profile;
  const { names, measures, page } = payload;
  const threadRoots = new Set(page?.threadRoots);
  const unchanged = chained();

  const selectionOf = remembering(
    /** @type {(measure: number, threads: string, during: string) => Selection} */
    (measure, threads, during) => ({
      measure,
      threads: parseThreads(threads, page?.slices),
      buckets: parseRange(during, page?.slices),
    }),
  );
  const selectedRows = remembering((/** @type {Selection} */ selection) => profile.select(selection));
  const searchOf = remembering(searchNames);
  const focusOf = remembering(searchNames);
  const hideOf = remembering(searchNames);
  const editOf = remembering(
    /** @type {(merges: boolean, focus?: Search, hide?: Search) => Shape} */
    (merges, focus, hide) =>
      chained(
        merges ? mergingThreads(threadRoots) : undefined,
        focus && focusing(focus.names),
        hide && hiding(hide.names),
      ),
  );
  const editedRows = remembering(reshape);
  const totalOfRows = remembering(totalOf);
  const costsOf = remembering(functionCosts);
  const chosenOf = remembering((/** @type {string} */ text) => {
    const name = text ? names.indexOf(text) : -1;
    if (name < 0) return undefined;
    const asSet = new Uint8Array(names.length).fill(1, name, name + 1);
    return { name, asSet, callers: callersOf(name), callees: calleesOf(name) };
  });
  const mainScene = sceneMaker(profile);
  const callersScene = sceneMaker(profile);
  const calleesScene = sceneMaker(profile);

  return (/** @type {State} */ state) => {
    const named = measureNames(payload).indexOf(state.measure);
    const selection = selectionOf(named < 0 ? payload.measure : named, state.threads, state.during);
    const ignoresCase = state.case === "ignore";
    const search = searchOf(names, state.search, ignoresCase);
    const focus = focusOf(names, state.focus, ignoresCase);
    const hide = hideOf(names, state.hide, ignoresCase);
    const edit = editOf(state.merge === "threads", focus, hide);
    const rows = editedRows(selectedRows(selection), edit);
    const chosen = chosenOf(state.function);

    /** @type {Basis} */
    const basis = {
      payload,
      rows,
      edit,
      measure: measures[selection.measure],
      total: totalOfRows(rows),
      side: payload.diff && state.side === "before" ? "before" : "after",
      colour: state.colour,
      marks: { match: search?.names, chosen: chosen?.asSet },
    };
    const isReversed = state.view === "bottom-up";
    const order = ORDERS.find((each) => each === state.order) ?? "heavy";
    const zoom = state.zoom.replace(/^main-/, "");
    const main = mainScene(basis, {
      shape: isReversed ? reversing : unchanged,
      isReversed,
      rootName: NO_NAME,
      order,
      zoom,
    });

    const around = { ...basis, painter: main.painter, marks: { match: search?.names } };
    const sandwich = chosen && {
      name: chosen.name,
      callers: callersScene(around, {
        shape: chosen.callers,
        isReversed: true,
        rootName: chosen.name,
        order: "heavy",
        zoom: state.callers,
      }),
      callees: calleesScene(around, {
        shape: chosen.callees,
        isReversed: false,
        rootName: chosen.name,
        order: "heavy",
        zoom: state.callees,
      }),
    };
    return { state, selection, search, focus, hide, rows, costs: costsOf(rows), main, sandwich };
  };
}
