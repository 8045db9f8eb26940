// Matches a pattern without backtracking: it follows all ways through the pattern at once, and remembers
// where each character leads, so that most characters cost one look-up.

/** @import { Anchor, Pattern } from "./syntax.js" */
import { PatternError, WORD_CHARACTER } from "./syntax.js";

/** A pattern is refused once it has this many steps, or has visited this many over all names. */
const MAX_STEPS = 20_000;
const MAX_VISITS = 2_000_000;

/**
 * A place in the pattern. It goes on to `next` after a character that passes `test`, or at once if it has
 * none and its `anchor` holds. The last step has no `next`.
 * @typedef {{ test?: RegExp, anchor?: Anchor, next: number[] }} Step
 */

/** @typedef {"edge" | "word" | "stray" | "other"} Neighbour What stands on one side of a place in a name. */

/**
 * All the steps that the characters so far have led to.
 * @typedef {object} State
 * @property {number[]} steps
 * @property {Neighbour} previous
 * @property {(State | undefined)[]} after Where each character leads, by its code, once that is known.
 * @property {boolean} [matchesAtEnd]
 */

/** @type {State} */
const MATCHED = { steps: [], previous: "edge", after: [] };
const LAST_STEP = 0;

/** @type {Record<Anchor, (previous: Neighbour, coming: Neighbour) => boolean>} */
const HOLDS = {
  start: (previous) => previous === "edge",
  end: (_, coming) => coming === "edge",
  boundary: (previous, coming) => (previous === "word") !== (coming === "word"),
  noBoundary: (previous, coming) =>
    (previous === "word") === (coming === "word") && ![previous, coming].includes("stray"),
  wordStart: (previous, coming) => previous !== "word" && coming === "word",
  wordEnd: (previous, coming) => previous === "word" && coming !== "word",
  noWordBefore: (previous) => previous !== "word" && previous !== "stray",
  noWordAfter: (_, coming) => coming !== "word" && coming !== "stray",
};

/** The constructor and `matches` throw a `PatternError` if the pattern costs too much. */
export class Matcher {
  /** @type {Step[]} */
  #steps = [{ next: [] }];
  /** @type {Map<string, State>} */
  #states = new Map();
  #visits = 0;
  #firstStep;
  #start;

  /** @param {Pattern} pattern */
  constructor(pattern) {
    this.#firstStep = this.#compile(pattern, LAST_STEP);
    this.#start = this.#state([], "edge");
  }

  /**
   * Whether the pattern matches anywhere in the name.
   * @param {string} name As `rawText` gives it.
   */
  matches(name) {
    let state = this.#start;
    for (let at = 0; at < name.length; at += 1) {
      const code = name.codePointAt(at) ?? 0;
      if (code > 0xffff) at += 1;
      state = state.after[code] ??= this.#advance(state, String.fromCodePoint(code));
      if (state === MATCHED) return true;
    }
    return (state.matchesAtEnd ??= this.#reach(state, "edge").has(LAST_STEP));
  }

  /** @param {Step} step */
  #addStep(step) {
    if (this.#steps.length >= MAX_STEPS) throw new PatternError("it is too large");
    return this.#steps.push(step) - 1;
  }

  /**
   * Adds the steps of a pattern that is followed by `next`, and returns the first.
   * @param {Pattern} pattern
   * @param {number} next
   * @returns {number}
   */
  #compile(pattern, next) {
    switch (pattern.kind) {
      case "character":
        return this.#addStep({ test: pattern.test, next: [next] });
      case "anchor":
        return this.#addStep({ anchor: pattern.anchor, next: [next] });
      case "sequence":
        return pattern.parts.reduceRight((rest, part) => this.#compile(part, rest), next);
      case "choice":
        return this.#addStep({ next: pattern.parts.map((part) => this.#compile(part, next)) });
      case "repeat":
        return this.#compileRepeat(pattern, next);
    }
  }

  /**
   * @param {Pattern & { kind: "repeat" }} repeat
   * @param {number} next
   */
  #compileRepeat({ part, least, most }, next) {
    let first = this.#addStep({ next: [next] });
    if (most === Infinity) this.#steps[first].next.push(this.#compile(part, first));
    for (let count = most === Infinity ? least : most; count > 0; count -= 1) {
      const copy = this.#compile(part, first);
      first = this.#addStep({ next: count > least ? [copy, next] : [copy] });
    }
    return first;
  }

  /**
   * The steps that can be reached without taking a character. A match may start anywhere.
   * @param {State} state
   * @param {Neighbour} coming
   */
  #reach({ steps, previous }, coming) {
    const reached = new Set([this.#firstStep, ...steps]);
    for (const index of reached) {
      const { test, anchor, next } = this.#steps[index];
      if (!test && (!anchor || HOLDS[anchor](previous, coming))) next.forEach((step) => reached.add(step));
    }
    this.#visits += reached.size;
    if (this.#visits > MAX_VISITS) throw new PatternError("it takes too long to match");
    return reached;
  }

  /**
   * @param {State} state
   * @param {string} character
   */
  #advance(state, character) {
    const coming = WORD_CHARACTER.test(character) ? "word" : character.isWellFormed() ? "other" : "stray";
    const reached = this.#reach(state, coming);
    if (reached.has(LAST_STEP)) return MATCHED;
    const passed = [...reached].map((index) => this.#steps[index]).filter(({ test }) => test?.test(character));
    return this.#state(
      [...new Set(passed.map(({ next }) => next[0]))].sort((a, b) => a - b),
      coming,
    );
  }

  /**
   * @param {number[]} steps
   * @param {Neighbour} previous
   */
  #state(steps, previous) {
    const key = `${previous} ${steps}`;
    const state = this.#states.get(key) ?? { steps, previous, after: [] };
    this.#states.set(key, state);
    return state;
  }
}
