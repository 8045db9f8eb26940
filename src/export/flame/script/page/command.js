// The pipeline that writes, as folded text, the stacks that the page shows.

/** @import { PageFacts, Thread } from "../model/payload.js" */
/** @import { Search } from "../model/search.js" */
/** @import { Buckets } from "./state.js" */
/** @import { View } from "./view.js" */
import { nameOf } from "../graph/scene.js";
import { literal } from "../pattern/syntax.js";
import { rangeText } from "./state.js";

// Patterns for what `--tid` adds to a root frame: `/tid` if the frame shows its process id already, else
// `-pid/tid`. Replacing a match by its first group undoes the flag.
const TID_OF_ROOT = "(-\\d+)/\\d+$";
const IDS_OF_ROOT = "()-[\\d?]+/[\\d?]+$";

/**
 * A word as a POSIX shell reads it back.
 * @param {string} word
 */
function quoted(word) {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * A pattern for a name as the page shows it, where `\xNN` stands for a byte that is not printable.
 * @param {string} name
 */
function namePattern(name) {
  return literal(name).replace(/\\\\x([\da-f]{2})/g, "(?-u:\\x$1|$&)");
}

/** @param {string[]} patterns */
function anyOf(patterns) {
  return patterns.length === 1 ? patterns[0] : `(${patterns.join("|")})`;
}

/**
 * @param {string} text
 * @param {Search} search
 * @param {View} view
 */
function patternOf(text, { fault }, { state }) {
  return (state.case === "ignore" ? "(?i)" : "") + (fault ? literal(text) : text);
}

/**
 * The flags and the stages that keep some threads. `--thread` can only tell them apart by name; other picks
 * are made on root frames that show the ids, which are then put back as they were.
 * @param {View} view
 * @param {string[]} given The words of the commands that read the profile.
 */
function threadChoice({ main, selection, state }, given) {
  const { page } = main.payload;
  const merging = state.merge === "threads" ? ["--no-comm"] : [];
  const threads = page?.slices?.threads ?? [];
  const picked = threads.filter((_, at) => selection.threads?.has(at));
  if (!selection.threads) return { flags: merging, stages: [] };
  const names = new Set(picked.map(({ name }) => name));
  if (!names.has(null) && threads.filter(({ name }) => names.has(name)).length === picked.length) {
    const pattern = `^${anyOf([...names].map((name) => namePattern(name ?? "")))}$`;
    return { flags: ["--thread", pattern, ...merging], stages: [] };
  }
  /** @param {Thread} thread */
  const rootPattern = ({ name, tid }) =>
    `${name ? namePattern(name).replaceAll(" ", "[ _]") : ".*"}-[\\d?]+/${tid ?? "\\?"}`;
  const roots = `^${anyOf(picked.map(rootPattern))}$`;
  const stages = [["stack-grep", "-e", roots]];
  if (merging.length > 0 || page?.threadRoots.length === 0) stages.push(["stack-edit", "--drop", roots]);
  else if (given.includes("--tid")) return { flags: [], stages };
  else stages.push(["stack-edit", "--replace", given.includes("--pid") ? TID_OF_ROOT : IDS_OF_ROOT, "$1"]);
  return { flags: ["--tid"], stages };
}

/**
 * The stage that keeps the stacks of the zoom.
 * @param {View} view
 */
function zoomStage({ main }) {
  const { zoom, payload } = main;
  const callers = zoom[0]
    .lineage()
    .slice(1, -1)
    .map((node) => `${namePattern(nameOf(node, payload))};`);
  const tops = anyOf(zoom.map((node) => namePattern(nameOf(node, payload))));
  return ["stack-grep", "--stack", "-e", `^${callers.join("")}${tops}(;|$)`];
}

/**
 * The value of `--during`. It replaces any that the profile was read with, so it must not reach beyond that.
 * @param {Buckets} buckets
 * @param {PageFacts} page
 */
function duringText(buckets, { slices, during }) {
  const resolution = slices?.resolution ?? 0;
  const from = Math.max(buckets.from * resolution, during?.from ?? 0);
  const to = Math.min(buckets.to * resolution, during?.to ?? Infinity);
  return rangeText({ from, to }, 1);
}

/** @param {View} view */
export function commandLine(view) {
  const { state, selection, focus, hide, search, sandwich, main } = view;
  const { page, names } = main.payload;
  const readers = page?.pipeline ?? [];
  const threads = threadChoice(view, readers.flat());
  const flags = [...threads.flags];
  if (selection.measure !== main.payload.measure) flags.push("--sample-index", state.measure);
  if (selection.buckets && page) flags.push("--during", duringText(selection.buckets, page));

  const stages = [...readers.map((words) => [...words, ...flags]), ...threads.stages];
  if (focus) stages.push(["stack-grep", "-e", patternOf(state.focus, focus, view)]);
  if (hide) stages.push(["stack-edit", "--drop", patternOf(state.hide, hide, view)]);
  if (main.isReversed) stages.push(["stack-edit", "--invert"]);
  if (main.zoom[0].depth > 0) stages.push(zoomStage(view));
  if (sandwich) stages.push(["stack-grep", "-e", `^${namePattern(names[sandwich.name])}$`]);
  if (search) stages.push(["stack-grep", "-e", patternOf(state.search, search, view)]);
  return stages.map((words) => words.map(quoted).join(" ")).join(" | ");
}
