// Names fitted to their room. The payload tells where each may be cut, and `Label::fitted` in label.rs chooses
// among those cuts in the same way.

/** @import { Payload } from "../model/payload.js" */

/** A name that would lose all its qualifiers keeps the end of the last, if this many columns are left for it. */
const SPARE_COLUMNS = 5;

const WIDE_CHARACTER = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uff01-\uff60\p{Emoji_Presentation}]/u;

/**
 * How many of the first characters fit in `room` columns.
 * @param {string[]} characters
 * @param {number} room
 */
function fitting(characters, room) {
  const over = characters.findIndex((each) => (room -= each > "\u1000" && WIDE_CHARACTER.test(each) ? 2 : 1) < 0);
  return over < 0 ? characters.length : over;
}

/**
 * @param {number} name
 * @param {number} room In columns; at least two.
 * @param {Payload} payload
 */
export function shortened(name, room, { names, labels }) {
  const { whole = names[name], plain = whole, starts = [], source } = labels[name] ?? {};
  const fits = (/** @type {string[]} */ text) => fitting(text, room) === text.length;
  if (whole.length <= 2 * room && fits([...whole])) return whole;
  const text = [...plain];
  if (fits(text)) return plain;

  const startOfEnd = (/** @type {number} */ columns) => text.length - fitting(text.slice(-room).reverse(), columns);
  const from = (/** @type {number} */ start) => `…${text.slice(start).join("")}`;
  const own = starts.at(-1) ?? 0;
  const earliest = startOfEnd(room - 1);
  const start = starts.find((at) => at >= earliest);
  if (start === own && own - earliest >= SPARE_COLUMNS) return from(earliest).replace(/^…[.:/]+/, "…");
  if (start) return from(start);
  if (fits(text.slice(own))) return text.slice(own).join("");

  const lineColumns = source ? text.length - source[1] : 0;
  const keepsLine = source && room >= lineColumns + SPARE_COLUMNS;
  const head = text.slice(own, keepsLine ? source[0] : undefined);
  const kept = fitting(head, room - 1 - (keepsLine ? lineColumns : 0));
  const end = keepsLine ? (kept < head.length ? source[1] : startOfEnd(room - 1 - kept)) : text.length;
  return head.slice(0, kept).join("") + from(end);
}
