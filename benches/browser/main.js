// `npm run bench -- PROFILE [PATTERN]` in tests/browser: our page and picture beside speedscope, in Chromium.
//
// Each time runs from the navigation or the input event until two more frames have been drawn. The table gives
// the median wall time and, in brackets, the CPU time of the page's main thread, which a busy machine moves less.

/** @import { Page } from "../../tests/browser/browsers.js" */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { DRAWN, TIMEOUT, launch, projectRoot, stackutils } from "../../tests/browser/browsers.js";

const RUNS = Number(process.env.RUNS ?? 5);
const SPEEDSCOPE = path.join(projectRoot, "tests/browser/node_modules/speedscope/dist/release/index.html");

/**
 * @typedef {object} Viewer
 * @property {string} name
 * @property {string} file
 * @property {string} url
 * @property {string} isOpen An expression that holds once the profile is shown.
 * @property {(page: Page) => Promise<{ x: number, y: number }>} frame Gets ready to zoom, and finds a wide frame.
 * @property {number} clicks How many make a zoom.
 * @property {string} didBoth An expression that holds after a zoom and a search that worked.
 */

/**
 * @param {string} profile
 * @param {string} folder
 * @returns {Viewer[]}
 */
function prepare(profile, folder) {
  /** @type {(name: string, input: string, ...words: string[]) => string} */
  const write = (name, input, ...words) => {
    execFileSync(stackutils("release"), [...words, input, "-o", path.join(folder, name)]);
    return path.join(folder, name);
  };
  const ours = ["html", "svg"].map((format) => {
    const file = write(`profile.${format}`, profile, "flame");
    const didBoth = "/^Matched [1-9].*Zoomed/.test(document.querySelector('#status').textContent)";
    const isOpen = "document.querySelector('.graph .frames rect') !== null";
    return {
      name: `our ${format}`,
      file,
      url: pathToFileURL(file).href,
      isOpen,
      frame: widestFrame,
      clicks: 1,
      didBoth,
    };
  });
  // Its own format is the one that speedscope reads fastest. It shows one thread at a time, so folding joins them.
  const file = write("profile.json", write("profile.folded", profile, "collapse"), "to-json", "--format", "speedscope");
  // This is how its own command opens a file.
  const loader = path.join(folder, "load.js");
  writeFileSync(loader, `speedscope.loadFileFromBase64("profile.json", "${readFileSync(file).toString("base64")}")`);
  const speedscope = {
    name: "speedscope",
    file,
    url: `${pathToFileURL(SPEEDSCOPE).href}#localProfilePath=${loader}&view=left-heavy`,
    isOpen: "document.title.includes(' - speedscope') && document.querySelectorAll('canvas').length > 2",
    frame: async () => ({ x: 30, y: 170 }),
    clicks: 2,
    didBoth: "/\\/\\s*[1-9]/.test(document.querySelector('input[class]').closest('div').textContent)",
  };
  return [...ours, speedscope];
}

/**
 * The middle of the widest frame that a zoom would make wider.
 * @param {Page} page
 */
function widestFrame(page) {
  return page.$$eval("#main .frames rect", (rects) => {
    const boxes = rects.map((rect) => rect.getBoundingClientRect()).sort((a, b) => b.width - a.width);
    const { x, y, width, height } = boxes.find((box) => box.width < 0.9 * boxes[0].width) ?? boxes[0];
    return { x: x + width / 2, y: y + height / 2 };
  });
}

/**
 * @param {Page} page
 * @param {string} type The event that starts the clock.
 * @param {() => Promise<unknown>} act
 */
async function timeInput(page, type, act) {
  const clock = `async () => { const start = performance.now(); done(await ${DRAWN} - start); }`;
  await page.evaluate(
    `void (window.timed = new Promise((done) => addEventListener("${type}", ${clock}, { capture: true, once: true })))`,
  );
  await act();
  return Number(await page.evaluate("window.timed"));
}

/**
 * The wall and CPU milliseconds of the first view, a zoom and a search.
 * @param {Page} page
 * @param {Viewer} viewer
 * @param {string} pattern
 */
async function measure(page, viewer, pattern) {
  const session = await page.createCDPSession();
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpuTime = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  };
  page.setDefaultTimeout(TIMEOUT);
  await page.goto(viewer.url);
  await page.waitForFunction(viewer.isOpen);
  const steps = [{ wall: Number(await page.evaluate(DRAWN)), cpu: await cpuTime() }];
  /** @type {(type: string, act: () => Promise<unknown>) => Promise<void>} */
  const step = async (type, act) => {
    await page.evaluate(DRAWN);
    const start = await cpuTime();
    steps.push({ wall: await timeInput(page, type, act), cpu: (await cpuTime()) - start });
  };

  const { x, y } = await viewer.frame(page);
  await page.mouse.move(x, y);
  await step(viewer.clicks === 1 ? "click" : "dblclick", () => page.mouse.click(x, y, { count: viewer.clicks }));
  await page.keyboard.down("Control");
  await page.keyboard.press("f");
  await page.keyboard.up("Control");
  await page.waitForSelector("input:focus");
  await step("input", () => page.keyboard.sendCharacter(pattern));
  if (!(await page.evaluate(viewer.didBoth))) throw new Error(`${viewer.name} did not zoom, or found no ${pattern}`);
  return steps;
}

/** @param {number[]} values */
function median(values) {
  return Math.round(values.sort((a, b) => a - b)[values.length >> 1]);
}

const [profile, pattern = "free"] = process.argv.slice(2);
if (!profile) throw new Error("usage: npm run bench -- PROFILE [PATTERN]");
const folder = mkdtempSync(path.join(tmpdir(), "stack-flame-bench-"));
// speedscope draws with WebGL, which a machine without a graphics card has only in software.
const browser = await launch("chromium", ["--enable-unsafe-swiftshader"]);
try {
  console.log("| Viewer | File | First view | Zoom | Search |\n|---|---|---|---|---|");
  for (const viewer of prepare(path.resolve(process.env.INIT_CWD ?? ".", profile), folder)) {
    /** @type {{ wall: number, cpu: number }[][]} */
    const runs = [];
    while (runs.length < RUNS) {
      const page = await browser.newPage();
      await page.setViewport({ width: 1400, height: 860 });
      runs.push(await measure(page, viewer, pattern));
      await page.close();
    }
    const cells = runs[0].map(
      (_, at) => `${median(runs.map((run) => run[at].wall))} ms (${median(runs.map((run) => run[at].cpu))})`,
    );
    console.log(`| ${viewer.name} | ${(statSync(viewer.file).size / 1e6).toFixed(2)} MB | ${cells.join(" | ")} |`);
  }
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
