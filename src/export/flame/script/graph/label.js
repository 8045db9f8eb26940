// Names shortened to fit their frames, by the rules of label.rs.

/**
 * `Vec<…>::push` for `Vec<u8>::push`, and `File::read` for `<File as Read>::read`. A name whose angle
 * brackets do not pair up stays as it is.
 * @param {string} name
 */
function withoutArguments(name) {
  let shownDepth = name.startsWith("<") ? 1 : 0;
  let depth = 0;
  let isInTrait = false;
  let kept = "";
  for (const [piece] of name.matchAll(/->| as |[^<> -]+|./gsu)) {
    if (piece === "<") {
      depth += 1;
      if (depth === shownDepth + 1 && !isInTrait) kept += "<…>";
    } else if (piece === ">") {
      if (depth === 0) return name;
      depth -= 1;
      shownDepth = Math.min(shownDepth, depth);
      isInTrait &&= depth > 0;
    } else if (depth === shownDepth) {
      isInTrait ||= depth === 1 && piece === " as ";
      if (!isInTrait) kept += piece;
    }
  }
  return depth === 0 ? kept : name;
}

/**
 * Where a name follows its qualifier outside brackets: after `::`, for a class also after `.` or `/`, and on
 * either side of the receiver of a Go method.
 * @param {string} name
 */
function partStarts(name) {
  const marks =
    /[<([{>)\]} ]|::(?=[A-Za-z_~])(?!h[\da-fA-F]{16}$)|(?<=[^:]):(?!:)|[./](?=[A-Z])|\.(?=\(\*)|(?<=\))\.(?=[a-z])/g;
  const starts = [];
  let depth = 0;
  for (const { 0: mark, index } of name.matchAll(marks)) {
    if ("<([{".includes(mark)) depth += 1;
    else if (">)]}".includes(mark)) depth = Math.max(0, depth - 1);
    else if (depth > 0) continue;
    else if (mark === " " || mark === ":") break;
    else starts.push(index + mark.length);
  }
  return starts;
}

/**
 * As many of the first characters as fit in `room` columns.
 * @param {Iterable<string>} characters
 * @param {number} room
 */
function fitting(characters, room) {
  const isWide = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uff01-\uff60\p{Emoji_Presentation}]/u;
  const kept = [];
  for (const character of characters) {
    room -= isWide.test(character) ? 2 : 1;
    if (room < 0) break;
    kept.push(character);
  }
  return kept;
}

/**
 * @param {string} marked A name, perhaps with a mark such as `_[k]`.
 * @param {number} room In columns.
 */
export function shortened(marked, room) {
  const whole = marked.replace(/(?<=.)_\[[kjiw]\]$/u, "");
  if (fitting(whole, room).join("") === whole) return whole;
  const name = withoutArguments(whole);
  if (fitting(name, room).join("") === name) return name;
  const starts = partStarts(name);
  const earliest = name.length - fitting([...name.slice(-2 * room)].reverse(), room - 1).join("").length;
  const start = starts.find((at) => at >= earliest);
  if (start) return `…${name.slice(start)}`;
  const own = name.slice(starts.at(-1));
  return fitting(own, room).join("") === own ? own : `${fitting(own, room - 1).join("")}…`;
}
