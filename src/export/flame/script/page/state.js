// What the page's URL holds, and how its values are read.

/** @import { Address } from "../graph/address.js" */
/** @import { Payload, Slices } from "../model/payload.js" */

/**
 * What `--sample-index` calls each measure: its name, or its number if it has none.
 * @param {Payload} payload
 */
export function measureNames({ measures }) {
  return measures.map(({ name }, at) => name || String(at));
}

/**
 * The state of a page without a fragment.
 * @param {Payload} payload
 */
export function defaultState(payload) {
  const { look, colourings, diff } = payload;
  return {
    /** `main-` and the name of a zoom. */
    zoom: "",
    search: "",
    /** `ignore`, for all three patterns. */
    case: "",
    focus: "",
    hide: "",
    view: look.reversed ? "bottom-up" : "top-down",
    order: /** @type {string} */ (look.order ?? "heavy"),
    colour: diff ? "share" : colourings[0].by,
    measure: measureNames(payload)[payload.measure],
    /** Places among the payload's threads, between commas; empty for all. */
    threads: "",
    /** `threads`, to leave out their root frames. */
    merge: "",
    /** `FROM..TO` in seconds. */
    during: "",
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
/** @typedef {{ from: number, to: number }} Buckets A half-open range. */

/** The changes that go with any edit of the stacks, after which a zoom would name another frame. */
export const NO_ZOOMS = { zoom: "", callers: "", callees: "" };

/**
 * @param {string} text
 * @param {Slices | null | undefined} slices
 */
export function parseThreads(text, slices) {
  return text && slices ? new Set(text.split(",").map(Number)) : undefined;
}

/**
 * The whole buckets that cover a range of seconds. Either end may be left out.
 * @param {string} text
 * @param {Slices | null | undefined} slices
 * @returns {Buckets | undefined}
 */
export function parseRange(text, slices) {
  const ends = /^(\d*\.?\d+)?s?\.\.(\d*\.?\d+)?s?$/.exec(text.replaceAll(" ", ""));
  const resolution = slices?.resolution;
  if (!ends || !resolution) return undefined;
  const inBuckets = (/** @type {string} */ seconds) => Math.round(Number(seconds) * 1e9) / resolution;
  return { from: Math.floor(inBuckets(ends[1] ?? "0")), to: Math.ceil(inBuckets(ends[2] ?? "Infinity")) };
}

/**
 * A range as `--during` takes it.
 * @param {Buckets} buckets
 * @param {number} resolution
 */
export function rangeText({ from, to }, resolution) {
  return [from, to].map((bucket) => (bucket === Infinity ? "" : (bucket * resolution) / 1e9)).join("..");
}
