// Profiles for the tests.

export const PLAIN = "main;parse;parse;read 30\nmain;parse 10\nmain;render;read 20\nmain;render;Paint 40\n";
export const DIFF = "main;keep 50 100\nmain;slow 20 70\nmain;fast 20 30\nmain;old;inner 10 0\n";

/**
 * Returns a function that gives whole numbers below a limit, the same ones in every run.
 * @param {number} seed
 */
export function randomNumbers(seed) {
  let state = seed;
  return (/** @type {number} */ limit) => (state = (state * 48271) % 2147483647) % limit;
}

/** Folded text with thousands of stacks, most of them far thinner than a pixel, and recursion. */
export function tangled() {
  const random = randomNumbers(7);
  const stems = ["alloc::vec::Vec<T>::push", "free", "Malloc", "jvm/Map.get", "解析", "f(int)", "read_2", "é-x"];
  const name = () => stems[random(stems.length)] + (random(3) > 0 ? random(40) : "");
  const line = () => `main;${Array.from({ length: 1 + random(9) }, name).join(";")} ${1 + random(20)}\n`;
  return `main;idle 300000\n${Array.from({ length: 4000 }, line).join("")}`;
}

/**
 * Eight seconds of `perf script` text. `ui` draws all the time, and two threads called `pool worker` read in
 * the third second and write in the sixth.
 */
export function recording() {
  /** @type {(thread: string, tick: number, leaf: string, library: string) => string} */
  const sample = (thread, tick, leaf, library) =>
    `${thread} ${(100 + tick / 100).toFixed(6)}: 10000000 cpu-clock:\n\t1 ${leaf} (/lib/${library})\n\t2 start (/bin/app)\n\n`;
  let text = "";
  for (let tick = 0; tick < 800; tick += 1) {
    text += sample("ui 7/7", tick, "draw", "libgl.so");
    if (Math.floor(tick / 100) === 2) text += sample("pool worker 7/8", tick, "read", "libc.so");
    if (Math.floor(tick / 100) === 5) text += sample("pool worker 7/9", tick, "write", "libc.so");
  }
  return text;
}
