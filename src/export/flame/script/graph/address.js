// The state of the view, kept in the URL's fragment so that links and the Back button work.

/**
 * @template {string} Key
 */
export class Address {
  /** @type {Key | undefined} The field that is being typed in: its changes make one step of the history. */
  #typedKey;

  /**
   * @param {Record<Key, string>} defaults The values that the URL leaves out.
   * @param {() => void} onChange
   */
  constructor(defaults, onChange) {
    this.defaults = defaults;
    this.onChange = onChange;
    this.state = this.#read();
    window.addEventListener("hashchange", () => {
      this.state = this.#read();
      this.#typedKey = undefined;
      onChange();
    });
  }

  #read() {
    const saved = new URLSearchParams(location.hash.slice(1));
    const state = { ...this.defaults };
    for (const key in state) state[key] = saved.get(key) ?? state[key];
    return state;
  }

  /**
   * Changes the state in a step that Back undoes.
   * @param {Partial<Record<Key, string>>} changes
   */
  change(changes) {
    this.#apply(changes, undefined);
  }

  /**
   * Like `change`, but if the last step of the history also adjusted `key`, replaces that step.
   * @param {Key} key
   * @param {string} value
   * @param {Partial<Record<Key, string>>} others
   */
  adjust(key, value, others = {}) {
    this.#apply({ ...others, [key]: value }, key);
  }

  /**
   * @param {Partial<Record<Key, string>>} changes
   * @param {Key | undefined} typedKey
   */
  #apply(changes, typedKey) {
    const state = { ...this.state, ...changes };
    const keys = /** @type {Key[]} */ (Object.keys(state));
    if (keys.every((key) => state[key] === this.state[key])) return;
    const changed = keys.filter((key) => state[key] !== this.defaults[key]);
    const fragment = `#${new URLSearchParams(changed.map((key) => [key, state[key]]))}`;
    try {
      history[typedKey && typedKey === this.#typedKey ? "replaceState" : "pushState"](null, "", fragment);
    } catch {
      // A sandboxed page may not change its URL, and works without.
    }
    this.#typedKey = typedKey;
    this.state = state;
    this.onChange();
  }
}
