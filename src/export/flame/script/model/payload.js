// The profile that the file carries, as `payload` in Rust writes it. A name is an index into `names`.

/**
 * @typedef {object} Payload
 * @property {string} title
 * @property {string | null} subtitle
 * @property {Look} look
 * @property {Measure[]} measures
 * @property {number} measure The one to open with.
 * @property {{ bySelf: boolean, negate: boolean } | null} diff Present if the weights are before and after.
 * @property {string[]} names In bytewise order.
 * @property {Colouring[]} colourings The first is the one to open with.
 * @property {Record<number, Annotation | undefined>} annotations By name, what `--nameattr` gave it.
 * @property {StackColumns} stacks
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
 * @typedef {object} Measure
 * @property {string} name Empty if unknown.
 * @property {string} suffix What follows an amount: `samples`, `of cpu` or nothing.
 * @property {number | null} nanoseconds How many a weight of 1 is, if this is a time.
 * @property {number | null} bytes How many a weight of 1 is, if this is a size.
 */

/**
 * @typedef {object} Colouring
 * @property {string} by What the colours stand for.
 * @property {number[]} colours For each name, as 0xRRGGBB.
 * @property {number[] | null} wakerColours Those past a `--` frame, if they differ.
 * @property {{ label: string, colour: number }[]} legend
 */

/**
 * Each stack is the first `shared` frames of the one before it, and then the next `added` of `frames`.
 * @typedef {object} StackColumns
 * @property {number[]} shared
 * @property {number[]} added
 * @property {number[]} frames Indexes into `page.sources` if there are any, else names.
 * @property {number[][]} weights For each measure, or each side of a diff, the weight of each stack.
 */

/**
 * @typedef {object} PageFacts
 * @property {Sources | null} sources
 * @property {number[]} threadRoots The names that stand for a thread at the root of its stacks.
 * @property {Slices | null} slices
 * @property {Comparison | null} comparison
 * @property {string[][]} pipeline The words of the commands that write this profile as folded text.
 * @property {{ from: number, to: number | null } | null} during The nanoseconds that those commands select.
 */

/**
 * For each distinct frame its name and its place. Line 0 is unknown.
 * @typedef {object} Sources
 * @property {number[]} name
 * @property {number[]} function Equal for the frames of one function, whose names differ if they show the line.
 * @property {number[]} file Indexes into `files`.
 * @property {number[]} line
 * @property {string[]} files
 */

/**
 * The weight again, by stack, thread and time. The arrays but `threads` have an entry for each slice.
 * @typedef {object} Slices
 * @property {number | null} resolution The nanoseconds of a bucket; null if samples have no times.
 * @property {Thread[]} threads
 * @property {number[]} stack
 * @property {number[]} thread
 * @property {number[]} bucket -1 for a sample without a time.
 * @property {number[][]} weights For each measure.
 */

/** @typedef {{ name: string | null, tid: number | null }} Thread */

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
  const [contents, ...blocks] = text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { ...contents, stacks: joinBlocks(blocks) };
}
