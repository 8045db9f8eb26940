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

/**
 * Four seconds of sample lines with wall time. The process `server` has two workers, which stall on a lock from 400
 * to 500 ms of each second, a main thread that works in the first second only, and 270 threads that idle. The
 * process `helper` works in the last tenth of a second.
 */
export function waitingServer() {
  const measures = ["cpu", "wall"].map((name) => ({ name, unit: "milliseconds" }));
  const run = { command: ["./server", "-v"], status: 3, wall: 4e9 };
  const lines = [JSON.stringify({ "stackutils-samples-version": 1, measures, run })];
  /** @type {(thread: string, tid: number, start: number, length: number, ...names: string[]) => void} */
  const sample = (thread, tid, start, length, ...names) => {
    const isRunning = names.includes("work");
    const frames = names.map((name) => ({ function: name, module: name === "work" ? "libwork.so" : "server" }));
    const who = { thread, tid, pid: thread === "helper" ? 900 : 1, state: isRunning ? "running" : "waiting" };
    lines.push(JSON.stringify({ ...who, time: start * 1e6, weights: [isRunning ? length : 0, length], frames }));
  };
  for (let time = 0; time < 4000; time += 10) {
    const step = time % 1000 >= 400 && time % 1000 < 500 ? "lock" : "work";
    sample("server", 1, time, 10, "main", time < 1000 ? "work" : "accept");
    for (const tid of [2, 3]) sample("worker", tid, time, 10, "serve", step);
    for (let tid = 10; tid < 280 && time % 1000 === 0; tid += 1) sample(`pool-${tid}`, tid, time, 1000, "park");
    if (time >= 3900) sample("helper", 900, time, 10, "work");
  }
  return lines.join("\n");
}
