// `npm run bench:timeline -- [PROFILE]` in tests/browser: the page of a million samples, in Chromium and Firefox.
//
// Without a profile it makes one of eight threads, with 30,000 stacks of up to 40 frames and the jitter of a real
// clock. The first view runs from the navigation until two more frames have been drawn. The rates are those of
// panning the busiest thread's chart, zoomed in to half of the recording and to a hundredth.

/** @import { Page } from "../../tests/browser/browsers.js" */
import { execFileSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync, statSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { DRAWN, TIMEOUT, launch, stackutils } from "../../tests/browser/browsers.js";
import { randomNumbers } from "../../tests/browser/inputs.js";

const RUNS = Number(process.env.RUNS ?? 5);
const SAMPLES = 1_000_000;
const THREADS = Number(process.env.THREADS ?? 8);
const PANNED_FRAMES = 90;

/** @param {string} file Gets sample lines. */
function writeProfile(file) {
  const random = randomNumbers(11);
  /** @type {string[][]} */
  const stacks = [["main"]];
  while (stacks.length < 30_000) {
    const caller = stacks[stacks.length - 1 - random(Math.min(stacks.length, 1 + random(3000)))];
    stacks.push([...caller.slice(0, 39), `app::part_${random(60)}::step_${random(90)}`]);
  }
  const texts = stacks.map((names) => JSON.stringify(names.map((name) => ({ function: name }))));
  const output = openSync(file, "w");
  writeSync(output, '{"stackutils-samples-version":1,"measures":[{"name":"cpu","unit":"nanoseconds"}]}\n');
  for (let at = 0; at < SAMPLES; at += 1) {
    const time = (at * 1e6) / THREADS + random(20_000);
    const thread = `"pid":1,"tid":${1 + (at % THREADS)},"thread":"worker"`;
    writeSync(
      output,
      `{"time":${time},${thread},"weight":1000000,"frames":${texts[random(1 + random(1 + random(texts.length)))]}}\n`,
    );
  }
  closeSync(output);
}

/**
 * The frames a second while the wheel pans the chart.
 * @param {Page} page
 * @param {number} zoom
 */
async function panRate(page, zoom) {
  // The card of the root, which spans every sample, costs the most.
  const { x = 0, y = 0 } = (await (await page.$("#chart"))?.boundingBox()) ?? {};
  await page.mouse.move(x + 300, y + 5);
  return page.$eval(
    "#chart",
    async (chart, factor, frames) => {
      const frame = () => new Promise(requestAnimationFrame);
      chart.dispatchEvent(new WheelEvent("wheel", { deltaY: -350 * Math.log(factor), clientX: 400 }));
      await new Promise((done) => setTimeout(done, 1500));
      const start = performance.now();
      for (let count = 0; count < frames; count += 1) {
        chart.dispatchEvent(new WheelEvent("wheel", { deltaX: 4 }));
        await frame();
      }
      return (1000 * frames) / (performance.now() - start);
    },
    zoom,
    PANNED_FRAMES,
  );
}

const folder = mkdtempSync(path.join(tmpdir(), "stack-flame-bench-"));
try {
  const [given] = process.argv.slice(2);
  const profile = given ? path.resolve(process.env.INIT_CWD ?? ".", given) : path.join(folder, "run.jsonl");
  const file = path.join(folder, "run.html");
  if (!given) writeProfile(profile);
  execFileSync(stackutils("release"), ["flame", profile, "-o", file]);
  console.log(
    "| Browser | File | Resolution | First view | Opening a chart | Panning half | a hundredth |\n|---|---|---|---|---|---|---|",
  );
  for (const name of ["chromium", "firefox"]) {
    const browser = await launch(name);
    /** @type {number[][]} */
    const runs = [];
    let resolution = "";
    while (runs.length < RUNS) {
      const page = await browser.newPage();
      page.setDefaultTimeout(TIMEOUT);
      await page.setViewport({ width: 1400, height: 860 });
      await page.goto(pathToFileURL(file).href);
      await page.waitForSelector(".lane canvas");
      const shown = Number(await page.evaluate(DRAWN));
      resolution = await page.evaluate(() => document.querySelector("#resolution")?.textContent ?? "Exact");
      const click = "document.querySelector('#view [value=chart]').click()";
      const opening = Number(
        await page.evaluate(`(async (start) => (${click}, (await ${DRAWN}) - start))(performance.now())`),
      );
      runs.push([shown, opening, await panRate(page, 2), await panRate(page, 50)]);
      await page.close();
    }
    await browser.close();
    const medians = runs[0].map((_, at) => Math.round(runs.map((run) => run[at]).sort((a, b) => a - b)[RUNS >> 1]));
    const cells = medians.map((median, at) => `${median} ${at < 2 ? "ms" : "a second"}`);
    console.log(`| ${name} | ${(statSync(file).size / 1e6).toFixed(2)} MB | ${resolution} | ${cells.join(" | ")} |`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
