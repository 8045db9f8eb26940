// What the page's URL holds, and how its values are read.

/** @import { Address } from "../graph/address.js" */
/** @import { Payload } from "../model/payload.js" */
/** @import { Slices } from "../model/slices.js" */

/** The value of `threads` for all but the idle ones. */
export const ACTIVE_THREADS = "active";

/**
 * The state of a page without a fragment.
 * @param {Payload} payload
 */
export function defaultState(payload) {
  const { look, colourings, diff, timeline, measures } = payload;
  const opensOnChart = look.order === "input" && timeline?.resolution;
  return {
    /** `main-` and the name of a zoom. */
    zoom: "",
    search: "",
    /** `ignore`, for all three patterns. */
    case: "",
    focus: "",
    hide: "",
    view: opensOnChart ? "chart" : look.reversed ? "bottom-up" : "top-down",
    /** The place among the lanes of the one that the chart shows; empty for the busiest. */
    lane: "",
    order: /** @type {string} */ (opensOnChart ? "heavy" : (look.order ?? "heavy")),
    colour: diff ? "share" : colourings[0].by,
    measure: measures[payload.measure].name,
    /** Places among the lanes, between commas; empty for all. */
    threads: timeline?.hidesIdle ? ACTIVE_THREADS : "",
    /** `threads`, to leave out their root frames. */
    merge: "",
    /** `FROM..TO` in seconds. */
    during: "",
    /** Whether time shows as `lanes` or as a `map`. */
    timeline: "lanes",
    /** The text that filters the lanes, the range of time that they show, and whether idle ones are `unfolded`. */
    lanes: "",
    span: "",
    idle: "",
    side: "after",
    /** The name of the chosen function, and the zooms in its two graphs. */
    function: "",
    callers: "",
    callees: "",
    /** Whether its callers and callees are a `graph` or a `list`. */
    neighbours: "graph",
    /** The id of the table's column, after a minus sign to turn its order around. */
    sort: diff ? "change" : "self",
    /** Which functions of a diff the table lists. */
    show: "all",
    /** Whether the table of a diff compares `self` or `total` weights. */
    cost: "self",
  };
}

/** @typedef {ReturnType<typeof defaultState>} State */
/** @typedef {Address<keyof State>} PageAddress */

/** The changes that go with any edit of the stacks, after which a zoom would name another frame. */
export const NO_ZOOMS = { zoom: "", callers: "", callees: "" };

/**
 * @param {string} text
 * @param {Slices | undefined} slices
 */
export function parseThreads(text, slices) {
  if (!text || !slices) return undefined;
  if (text !== ACTIVE_THREADS) return new Set(text.split(",").map(Number));
  return new Set([...slices.lanes.keys()].filter((at) => !slices.lanes[at].isIdle));
}
