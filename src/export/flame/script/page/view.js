// From the state in the URL to what the page shows. Each step is worked out again only if its inputs changed.

/** @import { Painter } from "../graph/paint.js" */
/** @import { Scene } from "../graph/scene.js" */
/** @import { Direction } from "../model/around.js" */
/** @import { Measure, Order, Payload } from "../model/payload.js" */
/** @import { Profile, Row, Selection, Sides } from "../model/profile.js" */
/** @import { Search } from "../model/search.js" */
/** @import { NameSet, Shape } from "../model/shape.js" */
/** @import { Slices } from "../model/slices.js" */
/** @import { State } from "./state.js" */
import { painterByChange, painterByName } from "../graph/paint.js";
import { drawnRows, nameOfWhole } from "../graph/scene.js";
import { pathsAround, rowsAround } from "../model/around.js";
import { functionCosts, withStatedTotals } from "../model/functions.js";
import { magnitudeOf } from "../model/profile.js";
import { remembering } from "../model/remembering.js";
import { searchNames } from "../model/search.js";
import { chained, focusing, hiding, mergingThreads, reshape, reversing } from "../model/shape.js";
import { netted, underSignRoot } from "../model/signs.js";
import { TreeNode } from "../model/tree.js";
import { points, scaled, signed } from "../model/units.js";
import { findZoom } from "../model/zoom.js";
import { Activity } from "../time/activity.js";
import { Extents } from "../time/extents.js";
import { parseRange } from "../time/range.js";
import { Track } from "../time/track.js";
import { parseThreads } from "./state.js";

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
  if (colour !== "absolute" || measure.unitBefore) {
    return painterByChange(root, { ...rules, by: "share", describe: points });
  }
  const describe = (/** @type {number} */ change) => signed(change, (size) => scaled(size, measure.unit));
  return painterByChange(root, { ...rules, by: "absolute", describe });
}

/**
 * The steps to the tree and the zoom of the main graph.
 * @param {Profile} profile
 */
function mainTreeMaker(profile) {
  const { payload } = profile;
  const rootOf = remembering(
    /** @type {(rows: Row[], measure: number, isReversed: boolean, order: Order, side: keyof Sides) => TreeNode} */
    (rows, measure, isReversed, order, side) => {
      const drawn = drawnRows(isReversed ? reshape(rows, reversing) : rows, payload, measure);
      return TreeNode.root(drawn, {
        order,
        widthOf: side === "after" ? (row) => Math.abs(row.after) : (row) => row.before,
      });
    },
  );
  const zoomOf = remembering(
    /** @type {(name: string, root: TreeNode, edit: Shape, measure: number, isReversed: boolean) => TreeNode[]} */
    (name, root, edit, measure, isReversed) => {
      // A zoom outlives the selection that had its stack.
      const shapedAnew = (/** @type {number} */ id) => {
        const stack = profile.stacks[id] && chained(edit, isReversed ? reversing : undefined)(profile.stacks[id]);
        if (!stack || !payload.measures[measure].hasSigns) return stack;
        return underSignRoot(stack, payload.stacks.weights[measure][id], payload);
      };
      const stackOf = (/** @type {number} */ id) => root.rows.find((row) => row.id === id)?.stack ?? shapedAnew(id);
      return findZoom(name.replace(/^main-/, ""), root, stackOf, payload.look.order ?? "alnum");
    },
  );
  return { rootOf, zoomOf };
}

/**
 * The steps to the tree and the zoom of a function's callers or callees. In a diff, a stack is as wide as its
 * heavier side, so that what vanished and what appeared both show.
 * @param {Profile} profile
 * @param {Direction} direction
 */
function treeAroundMaker({ stacks }, direction) {
  const widthOf = (/** @type {Row} */ row) => Math.max(row.before, Math.abs(row.after));
  const rootOf = remembering((/** @type {Row[]} */ rows, /** @type {number} */ name) =>
    TreeNode.root(rowsAround(rows, name, direction, stacks.length), { order: "heavy", widthOf }, name),
  );
  const zoomOf = remembering((/** @type {string} */ name, /** @type {TreeNode} */ root, /** @type {Shape} */ edit) => {
    const stackOf = (/** @type {number} */ id) => {
      const stack = stacks.length > 0 ? edit(stacks[id % stacks.length]) : undefined;
      return stack && pathsAround(stack, root.name, direction)[Math.floor(id / stacks.length)];
    };
    return findZoom(name, root, stackOf, "alnum");
  });
  /** @type {(rows: Row[], name: number, zoom: string, edit: Shape) => Pick<Scene, "root" | "zoom" | "isReversed">} */
  return (rows, name, zoom, edit) => {
    const root = rootOf(rows, name);
    return { root, zoom: zoomOf(zoom, root, edit), isReversed: direction === "callers" };
  };
}

/**
 * The steps to what the lanes and the chart show.
 * @param {Profile} profile
 * @param {Slices} slices
 * @param {Shape} withoutThread
 */
function timeMaker(profile, slices, withoutThread) {
  const { arrangements } = slices.timeline;
  const extentsOf = remembering((/** @type {number} */ drawn) => new Extents(slices, arrangements[drawn]));
  const activityOf = remembering(
    /** @type {(extents: Extents, focus?: NameSet, match?: NameSet) => Activity} */
    (extents, focus, match) => new Activity(profile, extents, focus, match),
  );
  const trackOf = remembering(
    /** @type {(extents: Extents, lane: number, edit: Shape) => Track} */
    (extents, lane, edit) => new Track(profile, extents, slices.lanes[lane], chained(edit, withoutThread)),
  );
  return {
    /** @type {(state: State, measure: number) => number | undefined} */
    chartedLane({ view, lane, threads }, measure) {
      if (view !== "chart") return undefined;
      if (lane !== "" && Number(lane) in slices.lanes) return Number(lane);
      const { busy, folded } = arrangements[measure];
      const picked = parseThreads(threads, slices);
      return [...busy, ...folded].find((place) => picked?.has(place) ?? true) ?? 0;
    },
    /** @type {(measure: number, focus?: Search, search?: Search) => Activity} */
    activity: (measure, focus, search) =>
      activityOf(extentsOf(arrangements[measure].drawn), focus?.names, search?.names),
    trackOf,
  };
}

/** @typedef {ReturnType<ReturnType<typeof viewMaker>>} View */

/**
 * Returns the function that gives the view of a state.
 * @param {Profile} profile
 */
export function viewMaker(profile) {
  const { payload, slices } = profile;
  const { storedNames, measures, frames } = payload;
  const withoutThread = mergingThreads(new Set(frames?.threadRoots.map((frame) => frames.name[frame])));
  const time = slices?.resolution ? timeMaker(profile, slices, withoutThread) : undefined;

  const selectionOf = remembering(
    /** @type {(measure: number, threads: string, during: string) => Selection} */
    (measure, threads, during) => ({
      measure,
      threads: parseThreads(threads, slices),
      range: parseRange(during, slices?.resolution ?? 0).range,
    }),
  );
  const selectedRows = remembering((/** @type {Selection} */ selection) => profile.select(selection));
  const searchOf = remembering(searchNames);
  const focusOf = remembering(searchNames);
  const hideOf = remembering(searchNames);
  const editOf = remembering(
    /** @type {(merges: boolean, focus?: Search, hide?: Search) => Shape} */
    (merges, focus, hide) =>
      chained(merges ? withoutThread : undefined, focus && focusing(focus.names), hide && hiding(hide.names)),
  );
  const editedRows = remembering(reshape);
  const nettedRows = remembering(netted);
  const magnitudeOfRows = remembering(magnitudeOf);
  const costsOf = remembering(functionCosts);
  const statedCostsOf = remembering(withStatedTotals);
  const chosenOf = remembering((/** @type {string} */ text) => {
    const name = text ? storedNames.indexOf(text) : -1;
    return name < 0 ? undefined : { name, asSet: new Uint8Array(storedNames.length).fill(1, name, name + 1) };
  });
  const mainTree = mainTreeMaker(profile);
  const [callersTree, calleesTree] = [treeAroundMaker(profile, "callers"), treeAroundMaker(profile, "callees")];
  const [mainPainter, callersPainter] = [remembering(painterFor), remembering(painterFor)];

  return (/** @type {State} */ state) => {
    const named = measures.findIndex(({ name }) => name === state.measure);
    const place = named < 0 ? payload.measure : named;
    const measure = measures[place];
    const lane = time?.chartedLane(state, place);
    const selection = selectionOf(place, lane === undefined ? state.threads : String(lane), state.during);
    const ignoresCase = state.case === "ignore";
    const search = searchOf(storedNames, state.search, ignoresCase);
    const focus = focusOf(storedNames, state.focus, ignoresCase);
    const hide = hideOf(storedNames, state.hide, ignoresCase);
    const edit = editOf(state.merge === "threads", focus, hide);
    const order = ORDERS.find((each) => each === state.order) ?? "heavy";
    /** These keep the stacks apart that differ only in their lines. */
    const linedRows = editedRows(selectedRows(selection), edit);
    const rows = measure.hasSigns && order !== "input" ? nettedRows(linedRows) : linedRows;
    const isWhole = !(selection.threads || selection.range || focus);
    const costs = isWhole && !hide ? statedCostsOf(costsOf(rows), profile, place) : costsOf(rows);
    const chosen = chosenOf(state.function);

    const isReversed = state.view === "bottom-up";
    const side = payload.diff && state.side === "before" ? "before" : "after";
    const root = mainTree.rootOf(rows, place, isReversed, order, side);
    /** @type {Scene} */
    const main = {
      payload,
      measure,
      root,
      zoom: mainTree.zoomOf(lane === undefined ? state.zoom : "", root, edit, place, isReversed),
      whole: magnitudeOfRows(root.rows),
      wholeName: nameOfWhole(payload, place, !isWhole),
      side,
      isReversed,
      painter: mainPainter(payload, root, state.colour, measure, isReversed),
      marks: { match: search?.names, chosen: chosen?.asSet },
    };

    // A change of share is one of the whole profile, so all graphs use the scale of the main one.
    const around = {
      ...main,
      rootCost: costsOf(rows).find(({ key }) => key === chosen?.name),
      marks: { match: search?.names },
    };
    const sandwich = chosen && {
      name: chosen.name,
      cost: around.rootCost,
      callers: {
        ...around,
        ...callersTree(rows, chosen.name, state.callers, edit),
        painter: payload.diff?.bySelf ? callersPainter(payload, root, state.colour, measure, true) : main.painter,
      },
      callees: { ...around, ...calleesTree(rows, chosen.name, state.callees, edit) },
    };

    const activity = time?.activity(place, focus, search);
    const track = activity && lane !== undefined ? time?.trackOf(activity.extents, lane, edit) : undefined;
    return { state, selection, search, focus, hide, rows, linedRows, costs, main, sandwich, activity, track };
  };
}
