// Text as the payload stores it: `\xNN` stands for a byte that is not printable, and `\x5c` for a backslash
// that would otherwise be taken for the start of such an escape.

/** A byte that is not UTF-8 becomes this code plus its own, which no valid text can hold. */
export const STRAY_BYTE = 0xdc00;

/**
 * The text as people read it.
 * @param {string} stored
 */
export function shownText(stored) {
  return stored.includes("\\x5c") ? stored.replaceAll("\\x5c", "\\") : stored;
}

/**
 * The text as a pattern sees it, with its control characters and its stray bytes.
 * @param {string} stored
 */
export function rawText(stored) {
  const escapedCharacter = /\\xe2\\x8[01]\\x[89ab][\da-f]|\\xc2\\x[89][\da-f]|\\x[\da-f]{2}/g;
  return stored.replace(escapedCharacter, (escapes) => {
    const byte = Number.parseInt(escapes.slice(2), 16);
    const isStray = escapes.length === 4 && byte >= 0x80;
    return isStray ? String.fromCharCode(STRAY_BYTE + byte) : decodeURIComponent(escapes.replaceAll("\\x", "%"));
  });
}
