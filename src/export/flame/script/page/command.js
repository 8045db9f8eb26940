// The pipeline that writes, as folded text, the stacks that the page shows.

/** @import { Scene } from "../graph/scene.js" */
/** @import { Profile } from "../model/profile.js" */
/** @import { Search } from "../model/search.js" */
/** @import { Lane } from "../model/slices.js" */
/** @import { View } from "./view.js" */
import { pathOf } from "../graph/scene.js";
import { searchNames } from "../model/search.js";
import { isSignRoot } from "../model/signs.js";
import { literal } from "../pattern/syntax.js";
import { rangeText } from "../time/range.js";

/** Says why no command gives the selection. */
export class CommandError extends Error {}

/**
 * A word as a POSIX shell reads it back.
 * @param {string} word
 */
function quoted(word) {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * A pattern for a stored name. Folded text writes a root `# x` as `#_x`, since it would be a comment.
 * @param {string} name
 */
function namePattern(name) {
  return literal(name)
    .replace(/\\\\x([\da-f]{2})/g, "(?-u:\\x$1)")
    .replace(/^# /, "#[ _]");
}

/** @param {string[]} patterns */
function anyOf(patterns) {
  const distinct = [...new Set(patterns)];
  return distinct.length === 1 ? distinct[0] : `(${distinct.join("|")})`;
}

/**
 * The user's pattern, or else its matches one by one, if it would tell a root `# x` from its spelling `#_x`.
 * @param {string} text
 * @param {Search} search
 * @param {View} view
 */
function patternOf(text, { names, fault }, { state, main }) {
  const { storedNames } = main.payload;
  const guarded = [...storedNames.keys()].filter((name) => storedNames[name].startsWith("# "));
  const respelled = searchNames(
    guarded.map((name) => storedNames[name].replace(" ", "_")),
    text,
    state.case === "ignore",
  );
  if (guarded.every((name, at) => names[name] === respelled?.names[at])) {
    return (state.case === "ignore" ? "(?i)" : "") + (fault ? literal(text) : text);
  }
  // No name holds a `;`.
  return `^${anyOf([";", ...storedNames.filter((_, name) => names[name]).map(namePattern)])}$`;
}

/**
 * The flags that keep these lanes and no other.
 * @param {Lane[]} picked
 * @param {Lane[]} others
 */
function threadFlags(picked, others) {
  if (others.length === 0) return [];
  if (picked.length === 0) return ["--thread", "$never^"];
  const names = new Set(picked.flatMap(({ phases }) => phases.map(({ thread }) => thread)));
  if (!names.has(null) && !others.some(({ phases }) => phases.some(({ thread }) => names.has(thread)))) {
    return ["--thread", `^${anyOf([...names].map((name) => namePattern(name ?? "")))}$`];
  }
  const [tids, pids] = [new Set(picked.map(({ tid }) => tid)), new Set(picked.map(({ pid }) => pid))];
  const namesakes = others.filter(({ tid }) => tids.has(tid));
  const byTid = tids.has(null) ? [] : ["--thread-id", [...tids].join(",")];
  if (byTid.length > 0 && namesakes.length === 0) return byTid;
  const areApart = !pids.has(null) && !(byTid.length > 0 ? namesakes : others).some(({ pid }) => pids.has(pid));
  if (areApart) return [...byTid, "--process", [...pids].join(",")];
  throw new CommandError("No command can pick these threads, since neither names nor ids set them apart.");
}

/**
 * The command that reads the profile's own files or, where those would not give it, this page.
 * @param {View} view
 */
function readingCommand({ main: { payload }, selection }) {
  if (payload.page?.reading) return payload.page.reading;
  if (payload.diff && selection.measure !== payload.measure) {
    throw new CommandError("No command gives this measure, since the inputs of the diff cannot be read again.");
  }
  const path = decodeURIComponent(location.pathname);
  const file =
    location.protocol === "file:" ? path.replace(/^\/(?=[A-Za-z]:\/)/, "") : `.${path.slice(path.lastIndexOf("/"))}`;
  return [payload.diff ? "stack-merge" : "stack-collapse", file];
}

/**
 * @param {View} view
 * @param {Profile} profile
 */
function selectingFlags({ selection, state, main }, { slices, payload }) {
  const { threads, range } = selection;
  const lanes = slices?.lanes ?? [];
  const flags = threads
    ? threadFlags(
        lanes.filter((_, at) => threads.has(at)),
        lanes.filter((_, at) => !threads.has(at)),
      )
    : [];
  if (state.merge === "threads") flags.push("--no-comm");
  if (selection.measure !== payload.measure) flags.push("--sample-index", main.measure.name);
  if (!range) return flags;
  // This replaces any range that the profile was read with, so it must not reach beyond that.
  const { from = 0, to } = payload.page?.during ?? {};
  return [
    ...flags,
    "--during",
    rangeText({ from: Math.max(range.from, from), to: Math.min(range.to, to ?? Infinity) }),
  ];
}

/**
 * In the input's order, frames of one name are told apart by their places alone. This stage keeps the lines whose
 * middles lie under the zoom.
 * @param {View} view
 * @param {Profile} profile
 */
function placeStage({ main: { zoom }, selection }, profile) {
  const [first, last] = [zoom[0].rows[0].id, zoom.at(-1)?.rows.at(-1)?.id ?? 0];
  const rows = profile.select(selection);
  const weightBefore = (/** @type {number} */ id) =>
    rows.reduce((sum, row) => (row.id < id ? sum + Math.abs(row.after) : sum), 0);
  const [from, to] = [first, last + 1].map(weightBefore);
  return ["awk", `{ w = $NF < 0 ? -$NF : $NF + 0; at += w } ${from} < at - w / 2 && at - w / 2 < ${to}`];
}

/**
 * The stages that keep the stacks of the zoom.
 * @param {Scene} scene
 */
function zoomStages({ zoom, payload, measure }) {
  const isUnderOneSign = measure.hasSigns && !(zoom.length > 1 && isSignRoot(zoom[0].name, payload));
  const bySign = isUnderOneSign ? [["stack-merge"], ["awk", `$NF ${zoom[0].total.after < 0 ? "<" : ">"} 0`]] : [];
  const patternAt = (/** @type {number} */ name) => namePattern(payload.storedNames[name]);
  const path = pathOf(zoom[0], payload);
  if (path.length === 0) return bySign;
  const frames = [...path.slice(0, -1).map(patternAt), anyOf(zoom.map(({ name }) => patternAt(name)))];
  return [...bySign, ["stack-grep", "--stack", "-e", `^${frames.join(";")}(;|$)`]];
}

/**
 * Throws a `CommandError` if there is none.
 * @param {View} view
 * @param {Profile} profile
 */
export function commandLine(view, profile) {
  const { state, focus, hide, search, sandwich, main } = view;
  const isZoomed = main.zoom[0].depth > 0;
  const isByPlace = isZoomed && main.root.rules.order === "input";
  const stages = [[...readingCommand(view), ...selectingFlags(view, profile), ...(isByPlace ? ["--timeline"] : [])]];
  if (isByPlace) stages.push(placeStage(view, profile));
  if (focus) stages.push(["stack-grep", "-e", patternOf(state.focus, focus, view)]);
  if (hide) stages.push(["stack-edit", "--drop", patternOf(state.hide, hide, view)]);
  if (main.isReversed) stages.push(["stack-edit", "--invert"]);
  if (isZoomed) stages.push(...zoomStages(main).filter(([tool]) => !isByPlace || tool !== "stack-merge"));
  if (sandwich) stages.push(["stack-grep", "-e", `^${namePattern(main.payload.storedNames[sandwich.name])}$`]);
  if (search) stages.push(["stack-grep", "-e", patternOf(state.search, search, view)]);
  return stages.map((words) => words.map(quoted).join(" ")).join(" | ");
}
