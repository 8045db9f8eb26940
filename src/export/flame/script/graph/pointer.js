// Where the pointer rests on an element.

export class Pointer {
  /** @type {{ clientX: number, clientY: number } | undefined} None while it is elsewhere. */
  place;
  #latest = { clientX: NaN, clientY: NaN };

  /**
   * @param {HTMLElement} element
   * @param {() => void} onChange Also called when scrolling moves something else under the pointer.
   */
  constructor(element, onChange) {
    element.addEventListener("pointermove", ({ clientX, clientY }) => {
      // A browser repeats the event when the page changes under a pointer at rest.
      if (clientX === this.#latest.clientX && clientY === this.#latest.clientY) return;
      this.place = this.#latest = { clientX, clientY };
      onChange();
    });
    element.addEventListener("pointerleave", () => {
      this.place = undefined;
      this.#latest = { clientX: NaN, clientY: NaN };
      onChange();
    });
    element.addEventListener("scroll", onChange);
    window.addEventListener("scroll", () => {
      this.forget();
      onChange();
    });
  }

  /** Disregards the pointer until it moves, as when the keys take over. */
  forget() {
    this.place = undefined;
  }
}
