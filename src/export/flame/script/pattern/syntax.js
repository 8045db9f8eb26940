// Parses a regular expression in the syntax of `stack-grep`, which is that of Rust's regex crate.
//
// The browser's own engine backtracks, so a pattern could freeze the page. Here it only ever tests one
// character against one class.

import { STRAY_BYTE } from "../model/text.js";
import { unicodeClass } from "./unicode.js";

/**
 * @typedef {"start" | "end" | "boundary" | "noBoundary" | "wordStart" | "wordEnd" | "noWordBefore" | "noWordAfter"} Anchor
 */

/**
 * @typedef {{ kind: "character", test: RegExp }
 *   | { kind: "anchor", anchor: Anchor }
 *   | { kind: "sequence" | "choice", parts: Pattern[] }
 *   | { kind: "repeat", part: Pattern, least: number, most: number }} Pattern
 */

/** Says what is wrong with a pattern. */
export class PatternError extends Error {}

const MAX_NESTING = 250;
const WORD = "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}";
export const WORD_CHARACTER = new RegExp(`[${WORD}]`, "v");

/** @type {Record<string, Anchor>} */
const ANCHORS = {
  "^": "start",
  "\\A": "start",
  $: "end",
  "\\z": "end",
  "\\b": "boundary",
  "\\B": "noBoundary",
  "\\<": "wordStart",
  "\\>": "wordEnd",
  "\\b{start}": "wordStart",
  "\\b{end}": "wordEnd",
  "\\b{start-half}": "noWordBefore",
  "\\b{end-half}": "noWordAfter",
};

/** @type {Record<string, string>} What a letter after a backslash means, in the browser's syntax. */
const ESCAPES = {
  d: "\\p{Nd}",
  D: "\\P{Nd}",
  s: "\\p{White_Space}",
  S: "\\P{White_Space}",
  w: `[${WORD}]`,
  W: `[^${WORD}]`,
  a: "\\x07",
  f: "\\f",
  n: "\\n",
  r: "\\r",
  t: "\\t",
  v: "\\v",
};

/** @type {Record<string, string>} */
const POSIX_CLASSES = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  ascii: "\\x00-\\x7f",
  blank: "\\t ",
  cntrl: "\\x00-\\x1f\\x7f",
  digit: "0-9",
  graph: "\\x21-\\x7e",
  lower: "a-z",
  print: "\\x20-\\x7e",
  space: "\\t-\\r ",
  upper: "A-Z",
  punct: "\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e",
  word: "0-9A-Za-z_",
  xdigit: "0-9A-Fa-f",
};

/**
 * A pattern that matches this text as it stands, in Rust's syntax and in the browser's.
 * @param {string} text
 */
export function literal(text) {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}

/** @param {string} character */
function codeEscape(character) {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/**
 * What `(?-u:\xNN)` matches.
 * @param {number} byte
 * @param {boolean} ignoreCase
 * @returns {Pattern}
 */
function oneByte(byte, ignoreCase) {
  const character = String.fromCharCode(byte < 0x80 ? byte : STRAY_BYTE + byte);
  return { kind: "character", test: new RegExp(codeEscape(character), ignoreCase ? "iv" : "v") };
}

class Parser {
  at = 0;

  /**
   * @param {string} text
   * @param {boolean} ignoreCase
   */
  constructor(text, ignoreCase) {
    this.text = text;
    this.ignoreCase = ignoreCase;
  }

  /**
   * Moves past `token` if it comes next.
   * @param {RegExp} token Must be sticky.
   */
  take(token) {
    token.lastIndex = this.at;
    const found = token.exec(this.text);
    if (found) this.at = token.lastIndex;
    return found;
  }

  /**
   * Alternatives, up to a closing bracket or the end.
   * @param {number} nesting
   * @returns {Pattern}
   */
  choice(nesting) {
    if (nesting > MAX_NESTING) throw new PatternError("groups nest too deeply");
    /** @type {Pattern[]} */
    const alternatives = [];
    do {
      const parts = [];
      while (!this.take(/(?=[|)]|$)/y)) parts.push(this.repeated(this.atom(nesting)));
      alternatives.push({ kind: "sequence", parts });
    } while (this.take(/\|/y));
    return { kind: "choice", parts: alternatives };
  }

  /**
   * @param {Pattern} atom
   * @returns {Pattern}
   */
  repeated(atom) {
    let part = atom;
    for (let count = 0; count < MAX_NESTING; count += 1) {
      const found = this.take(/(?:([*+?])|\{ *(\d+) *(, *(\d*) *)?\})\??/y);
      if (!found) break;
      const [, sign, from, comma, to] = found;
      const least = sign ? Number(sign === "+") : Number(from);
      const isOpen = sign ? sign !== "?" : comma && !to;
      const most = isOpen ? Infinity : Number(sign ? 1 : (to ?? from));
      if (most < least) throw new PatternError("a repetition's bounds are the wrong way round");
      part = { kind: "repeat", part, least, most };
    }
    return part;
  }

  /**
   * @param {number} nesting
   * @returns {Pattern}
   */
  atom(nesting) {
    const anchor = this.take(/[$^]|\\b\{(?:start|end)(?:-half)?\}|\\[AzbB<>]/y);
    if (anchor) return { kind: "anchor", anchor: ANCHORS[anchor[0]] };
    const byte = this.take(/\(\?-u:\\x([\da-fA-F]{2})\)/y);
    if (byte) return oneByte(Number.parseInt(byte[1], 16), this.ignoreCase);
    if (this.take(/\(/y)) return this.group(nesting + 1);
    if (this.take(/[*+?{]/y)) throw new PatternError("a repetition is malformed");
    const source = this.take(/\./y) ? "." : this.take(/\[/y) ? this.bracketed(nesting + 1) : this.character();
    try {
      // No class holds a byte that is not UTF-8.
      return { kind: "character", test: new RegExp(`(?!\\p{Surrogate})${source}`, this.ignoreCase ? "isv" : "sv") };
    } catch {
      throw new PatternError("a class is malformed");
    }
  }

  /**
   * What follows an opening bracket.
   * @param {number} nesting
   * @returns {Pattern}
   */
  group(nesting) {
    if (this.take(/\?<?[=!]/y)) throw new PatternError("look-around is not supported");
    const outerCase = this.ignoreCase;
    const flags = this.take(/\?([imsuUR]*)(?:-([imsUR]+))?([:)])/y);
    if (!flags) this.take(/\?P?<[\w.[\]]+>/y);
    if (!flags && this.take(/\?/y)) throw new PatternError("a flag is not supported");
    if (flags?.[1].includes("i")) this.ignoreCase = true;
    if (flags?.[2]?.includes("i")) this.ignoreCase = false;
    // Bare flags hold to the end of the group around them.
    if (flags?.[3] === ")" && this.take(/[*+?{]/y)) throw new PatternError("a repetition is malformed");
    if (flags?.[3] === ")") return { kind: "sequence", parts: [] };
    const inner = this.choice(nesting);
    if (!this.take(/\)/y)) throw new PatternError("a group is not closed");
    this.ignoreCase = outerCase;
    return inner;
  }

  /**
   * What follows an opening square bracket, as a class in the browser's syntax.
   * @param {number} nesting
   * @returns {string}
   */
  bracketed(nesting) {
    if (nesting > MAX_NESTING) throw new PatternError("classes nest too deeply");
    const negation = this.take(/\^/y) ? "^" : "";
    let earlier = "";
    let union = this.take(/\]/y) ? codeEscape("]") : "";
    while (!this.take(/\]/y)) {
      if (this.take(/~~/y)) throw new PatternError("~~ is not supported");
      const operator = this.take(/&&|--/y);
      if (operator) {
        earlier = `[${earlier}[${union}]]${operator[0]}`;
        union = "";
      } else {
        union += this.classItem(nesting);
      }
    }
    return `[${negation}${earlier}[${union}]]`;
  }

  /** @param {number} nesting */
  classItem(nesting) {
    const posix = this.take(new RegExp(`\\[:(\\^?)(${Object.keys(POSIX_CLASSES).join("|")}):\\]`, "y"));
    if (posix) return `[${posix[1]}${POSIX_CLASSES[posix[2]]}]`;
    if (this.take(/\[/y)) return this.bracketed(nesting + 1);
    const first = this.character();
    return this.take(/-(?![\]-])/y) ? `${first}-${this.character()}` : first;
  }

  /** A plain or an escaped character, in the browser's syntax. */
  character() {
    const code = this.take(/\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|[xuU]\{([\da-fA-F]+)\})/y);
    if (code) return `\\u{${code.slice(1).find(Boolean)}}`;
    const property = this.take(/\\([pP])(?:([A-Za-z])|\{([^}]*)\})/y);
    if (property) {
      const known = unicodeClass(property[2] ?? property[3]);
      if (!known) throw new PatternError(`${property[0]} is not known here`);
      return property[1] === "P" ? `[^${known}]` : known;
    }
    const letter = this.take(/\\([A-Za-z\d])/y);
    if (letter && !ESCAPES[letter[1]]) throw new PatternError(`${letter[0]} is not supported`);
    if (letter) return ESCAPES[letter[1]];
    const plain = this.take(/\\(.)|([^\\])/suy);
    if (!plain) throw new PatternError("it ends too early");
    return codeEscape(plain[1] ?? plain[2]);
  }
}

/**
 * Throws a `PatternError` if the text is no valid pattern.
 * @param {string} text
 * @param {boolean} ignoreCase
 */
export function parsePattern(text, ignoreCase) {
  const parser = new Parser(text, ignoreCase);
  const pattern = parser.choice(0);
  if (parser.at < text.length) throw new PatternError("a group is not opened");
  return pattern;
}
