// Matching frames, and what the status line says about a search and a zoom.

/** @import { Frame, Panel } from "./frames.js" */
import { contains, isDiff, unit } from "./frames.js";

const HINT = "Click or Enter zooms · arrow keys move · / searches · n finds the next match · Esc resets";

/**
 * @typedef {object} Search
 * @property {(frame: Frame) => boolean} isMatch
 * @property {boolean} isLiteral Whether the text is no valid expression, and is matched as it stands.
 */

/**
 * @param {string} text
 * @param {boolean} ignoreCase
 * @returns {Search}
 */
export function compile(text, ignoreCase) {
  /** @param {string} source */
  const matcher = (source) => {
    const pattern = new RegExp(source, ignoreCase ? "i" : "");
    // The root is no function.
    return (/** @type {Frame} */ frame) => text !== "" && frame.index > 0 && pattern.test(frame.name);
  };
  try {
    return { isMatch: matcher(text), isLiteral: false };
  } catch {
    return { isMatch: matcher(text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")), isLiteral: true };
  }
}

/**
 * The weight under `top` that has a match on its stack, and the weight that might have one in a frame
 * that was left out. Skipping what lies under a match counts each sample once.
 * @param {Frame} top
 * @param {Search["isMatch"]} isMatch
 */
function tally(top, isMatch) {
  let [matched, unknown] = [0, 0];
  for (let index = top.index; index < top.end; ) {
    const frame = top.panel.frames[index];
    if (isMatch(frame)) {
      matched += frame.width;
      index = frame.end;
    } else {
      unknown += frame.leftOut;
      index += 1;
    }
  }
  return { matched, unknown };
}

/** @param {number} share */
function percent(share) {
  return share > 0 && share < 0.00005 ? "under 0.01%" : `${(100 * share).toFixed(2)}%`;
}

/**
 * @param {Panel} panel
 * @param {Search} search
 */
function describeMatches(panel, { isMatch }) {
  const { matched, unknown } = tally(panel.frames[0], isMatch);
  const weight = `${matched.toLocaleString("en-US", { maximumSignificantDigits: 15 })} ${unit}`;
  const share = percent(matched / panel.of);
  const found =
    panel.svg.id === "vanished"
      ? `Vanished: ${weight}, ${share} of before`
      : `Matched ${weight}, ${share}${isDiff ? " of after" : ""}`;
  const doubt = ` (thinned graph: frames that were left out could add ${percent(unknown / panel.of)})`;
  return unknown > 0 ? found + doubt : found;
}

/**
 * @param {Frame} zoom
 * @param {Search | undefined} search
 */
function describeZoom(zoom, search) {
  const parts = [`Zoomed to ${zoom.weight}`];
  if (search) {
    const isUnderMatch = zoom.panel.frames.some((frame) => contains(frame, zoom) && search.isMatch(frame));
    parts.push(`${percent(isUnderMatch ? 1 : tally(zoom, search.isMatch).matched / zoom.width)} of it matches`);
  }
  const { unknown } = tally(zoom, () => false);
  if (unknown > 0) {
    parts.push(`thinned graph: ${percent(unknown / zoom.width)} of this view ends in frames that were left out`);
  }
  return parts.join(" · ");
}

/**
 * @param {Panel[]} panels Those that have frames.
 * @param {Frame | undefined} zoom
 * @param {Search | undefined} search
 */
export function describe(panels, zoom, search) {
  const parts = search ? panels.map((panel) => describeMatches(panel, search)) : [];
  if (search?.isLiteral) parts.unshift("Not a regular expression, so taken literally");
  if (zoom) parts.push(describeZoom(zoom, search));
  return parts.join(" · ") || HINT;
}
