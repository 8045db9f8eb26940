// Making elements. Text only ever enters as text nodes and attribute values, so names stay text.

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes False and undefined are left out. */
/** @typedef {Node | string | false | undefined} Child False and undefined are left out. */

/**
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  for (const name in attributes) {
    const value = attributes[name];
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  setAttributes(element, attributes);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * An HTML element, also within an SVG document.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  return fill(/** @type {HTMLElementTagNameMap[Tag]} */ (element), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {Attributes} attributes
 * @param {() => void} onPress
 */
export function button(label, attributes, onPress) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onPress);
  return element;
}

/**
 * Replaces the children. If one of them had the keyboard's focus, the one in its place gets it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function setChildren(parent, children) {
  const controls = () => [...parent.querySelectorAll("button")];
  const focused = controls().findIndex((control) => control === document.activeElement);
  parent.replaceChildren();
  fill(parent, {}, children);
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus();
}
