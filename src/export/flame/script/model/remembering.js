// Keeps a result for as long as what it was made of stays the same.

/**
 * Wraps a function so that it runs again only when an argument is not the same as last time.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...args: Arguments) => Result} compute
 * @returns {(...args: Arguments) => Result}
 */
export function remembering(compute) {
  /** @type {{ args: Arguments, result: Result } | undefined} */
  let last;
  return (...args) => {
    if (!last?.args.every((arg, at) => arg === args[at])) last = { args, result: compute(...args) };
    return last.result;
  };
}
