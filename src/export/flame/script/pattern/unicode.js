// The names of Unicode classes. Rust's regex crate takes them in any case and spacing, and a script without its
// `Script=`; the browser takes only the standard's own spelling.

/** @type {Record<string, string | undefined>} The properties that may stand before a value, by their loose names. */
const PROPERTIES = {
  gc: "gc",
  generalcategory: "gc",
  sc: "sc",
  script: "sc",
  scx: "scx",
  scriptextensions: "scx",
};

/** @param {string} inside */
function isKnown(inside) {
  try {
    return Boolean(new RegExp(`\\p{${inside}}`, "u"));
  } catch {
    return false;
  }
}

/**
 * What `\p{name}` means, in the browser's syntax; none if the browser knows no such class.
 * @param {string} name
 */
export function unicodeClass(name) {
  const parts = /^(?:([\w -]+)(!?)[=:])?([\w -]+)$/.exec(name);
  if (!parts) return undefined;
  const [, property, negation, value] = parts;
  const words = value
    .trim()
    .replace(/^is/i, "")
    .split(/[ _-]+|(?<=[a-z])(?=[A-Z])/);
  const titled = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase()).join("_");
  const prefixes = property ? [`${PROPERTIES[property.toLowerCase().replace(/[ _-]/g, "")]}=`] : ["", "sc="];
  const spellings = prefixes.flatMap((prefix) => [value, titled, titled.toUpperCase()].map((each) => prefix + each));
  const known = spellings.find(isKnown);
  return known && `\\${negation ? "P" : "p"}{${known}}`;
}
