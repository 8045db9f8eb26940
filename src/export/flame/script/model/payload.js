// The profile that the file carries, as `payload` in Rust writes it. A name is an index into `names`.
//
// docs/flame.md describes the fields that are stored for other readers too. Only what the script uses is here.

import { shownText } from "./text.js";

/**
 * @typedef {object} Payload
 * @property {string} title
 * @property {string | null} subtitle
 * @property {Look} look
 * @property {{ totals: Record<number, number | undefined> | null }[]} columns By name, the totals that the input
 *   states, where its stacks only estimate them.
 * @property {Measure[]} measures
 * @property {number} measure The one to open with.
 * @property {number | null} total What `--total` gave that measure.
 * @property {{ bySelf: boolean, negate: boolean } | null} diff Present if each measure has two columns of weights.
 * @property {string[]} names As people read them, in bytewise order. The two `SIGN_ROOTS` follow.
 * @property {string[]} storedNames The profile's own names as text.js takes them.
 * @property {(Label | null)[]} labels For each name, how it may be shortened.
 * @property {Colouring[]} colourings The first is the one to open with.
 * @property {Record<number, Annotation | undefined>} annotations By name, what `--nameattr` gave it.
 * @property {Frames | null} frames
 * @property {Run | null} run
 * @property {StackColumns} stacks
 * @property {Timeline} [timeline] Only in a page whose samples have threads or times.
 * @property {SliceBlock[]} sliceBlocks
 * @property {PageFacts} [page] What only the HTML page needs.
 */

/** @typedef {{ title: string | null, href: string | null, target: string | null }} Annotation */

/** @typedef {"alnum" | "heavy" | "time" | "input"} Order */

/**
 * @typedef {object} Look
 * @property {string} nameType The word before a frame's name on its card.
 * @property {Order | null} order Null unless the command line chose one.
 * @property {boolean} reversed
 * @property {boolean} inverted
 * @property {number | null} width Null to fill the window.
 * @property {number} rowHeight
 * @property {string} font
 * @property {number} fontSize
 * @property {number} glyphWidth Of a character of a label, in pixels.
 * @property {number} minPixels
 * @property {number} minShare
 * @property {number} maxDepth
 */

/**
 * @typedef {object} Unit
 * @property {string} suffix What follows an amount: `samples`, `of cpu` or nothing.
 * @property {string} singular What follows the amount 1.
 * @property {number | null} nanoseconds How many a weight of 1 is, if this is a time.
 * @property {number | null} bytes How many a weight of 1 is, if this is a size.
 */

/**
 * @typedef {object} Measure
 * @property {string} name As `--sample-index` takes it.
 * @property {Unit} unit
 * @property {Unit | null} unitBefore Only if the sides of a diff measure different things.
 * @property {boolean} isEmpty
 * @property {boolean} hasSigns Whether a weight is negative.
 */

/**
 * As in label.rs. Places count code points.
 * @typedef {object} Label
 * @property {string} [whole] The name without its mark.
 * @property {string} [plain] That without type arguments.
 * @property {number[]} [starts] Where in the plain name a qualifier ends.
 * @property {[number, number]} [source] Where in it the source file starts, and the line's number.
 */

/**
 * @typedef {object} Colouring
 * @property {string} by What the colours stand for.
 * @property {number[]} colours For each name, as 0xRRGGBB.
 * @property {number[] | null} wakerColours Those past a `--` frame, if they differ.
 * @property {{ label: string, colour: number }[]} legend
 * @property {number[] | null} families For each name its place in the legend, if the lanes take these colours.
 */

/**
 * The columns but `files` have an entry for each distinct frame. Line 0 is unknown.
 * @typedef {object} Frames
 * @property {number[]} name
 * @property {number[]} group Equal for the frames of one function, whose names differ if they show the line.
 * @property {number[]} file Indexes into `files`.
 * @property {number[]} line
 * @property {(string | null)[]} kind
 * @property {string[]} files
 * @property {number[]} threadRoots The frames that stand for a thread at the root of its stacks.
 */

/**
 * Times are in nanoseconds.
 * @typedef {object} Run
 * @property {string[]} [command]
 * @property {number} [status]
 * @property {number} [wall]
 * @property {number} [user]
 * @property {number} [system]
 */

/**
 * Each stack is the first `shared` frames of the one before it, and then the next `added` of `frames`.
 * @typedef {object} StackColumns
 * @property {number[]} shared
 * @property {number[]} added
 * @property {number[]} frames Indexes into the payload's `frames` if it has any, else names.
 * @property {number[][]} weights For each column, the weight of each stack.
 */

/**
 * @typedef {object} Timeline
 * @property {number | null} resolution In nanoseconds; null if samples have no times.
 * @property {boolean} isCoarsened Whether the recording had finer times than that.
 * @property {StoredLane[]} lanes
 * @property {Arrangement[]} arrangements For each measure.
 * @property {boolean} hidesIdle Whether the page opens without the idle threads.
 */

/**
 * @typedef {object} StoredLane
 * @property {string | null} name
 * @property {string | null} process
 * @property {number | null} pid
 * @property {number | null} tid
 * @property {boolean} isIdle
 * @property {{ thread: string | null, state: string | null, isWaiting: boolean }[]} phases
 * @property {number} slices How many of the blocks' slices are this lane's.
 * @property {number} untimed How many of those, at the start, have no time.
 */

/**
 * How the lanes are drawn while a measure is chosen.
 * @typedef {object} Arrangement
 * @property {number} drawn The measure that gives slices their lengths.
 * @property {number | null} nanoseconds How long a weight of 1 in it lasts, if that is known.
 * @property {boolean} isSampled Whether small gaps between slices are only the sampler's jitter.
 * @property {number[]} busy The lanes to list, process by process and the busiest first.
 * @property {number[]} folded The others, in the same order.
 */

/**
 * A column whose entries are all alike is that one number.
 * @typedef {object} SliceBlock
 * @property {number[]} stack
 * @property {number[] | number} phase
 * @property {number[] | number} step The time since the lane's slice before, in units of the resolution.
 * @property {(number[] | number)[]} weights For each column.
 */

/**
 * @typedef {object} PageFacts
 * @property {(Comparison | null)[]} comparisons For each measure of a diff whose sides can be compared.
 * @property {string[] | null} reading The words of the command that writes this profile as folded text. Null
 *   if only the page itself has it, as when it came from a pipe.
 * @property {{ from: number, to: number | null } | null} during The nanoseconds that `reading` selects.
 * @property {Record<number, Excerpt | undefined>} source By file.
 */

/**
 * @typedef {object} Excerpt
 * @property {string} remark What follows the file's name, as when it was edited since the recording.
 * @property {Record<number, string | undefined>} lines The embedded text, by its number.
 */

/**
 * What `stack-compare` says of a diff.
 * @typedef {object} Comparison
 * @property {string} summary
 * @property {{ name: number, self: string, total: string, movedFrom: string | null }[]} verdicts Of the names
 *   that changed. A word is empty where that cost did not.
 * @property {Cause[]} causes
 */

/**
 * @typedef {object} Cause
 * @property {string} title The function as the comparison calls it.
 * @property {number | null} name
 * @property {string} what What rose: `own work`, `callees`.
 * @property {number} cost
 * @property {string[]} path From the root to the function itself.
 * @property {string | null} place Its source line.
 */

/** The roots of the stacks that lost weight and of those that gained it, as `stack-tree` names them. */
const SIGN_ROOTS = ["[freed]", "[grew]"];

/** @param {Element} piece Holds deflated bytes in base64. */
function inflate(piece) {
  const text = atob(piece.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at += 1) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

/**
 * @param {StackColumns[]} blocks At least one. The first stack of each shares nothing.
 * @returns {StackColumns}
 */
function joinBlocks(blocks) {
  /** @param {(block: StackColumns) => number[]} columnOf */
  const joined = (columnOf) => /** @type {number[]} */ ([]).concat(...blocks.map(columnOf));
  return {
    shared: joined((block) => block.shared),
    added: joined((block) => block.added),
    frames: joined((block) => block.frames),
    weights: blocks[0].weights.map((_, at) => joined((block) => block.weights[at])),
  };
}

/** @returns {Promise<Payload>} */
export async function readPayload() {
  const pieces = await Promise.all([...document.querySelectorAll("script.profile")].map(inflate));
  const decoder = new TextDecoder();
  const text = pieces.map((piece) => decoder.decode(piece, { stream: true })).join("");
  const [contents, ...lines] = text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  return {
    ...contents,
    names: [...contents.names.map(shownText), ...SIGN_ROOTS],
    storedNames: contents.names,
    stacks: joinBlocks(lines.filter((line) => line.shared)),
    timeline: lines.find((line) => line.lanes),
    sliceBlocks: lines.filter((line) => line.stack),
  };
}
