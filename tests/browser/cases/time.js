// The lanes, and the flame chart of a thread.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { TIMEOUT } from "../browsers.js";
import { randomNumbers, recording, waitingServer } from "../inputs.js";
import { CHROMIUM_ONLY, Tab, draw } from "../support.js";

const SERVER = draw("html", waitingServer());

/**
 * Where in the window a time is, on an element that shows the server's four seconds.
 * @param {Tab} tab
 * @param {string} selector
 * @param {number} seconds
 */
async function placeOf(tab, selector, seconds, row = 0, rowHeight = 20) {
  const { left, top, width } = await tab.rect(selector);
  return /** @type {const} */ ([left + (width * seconds) / 4, top + (row + 0.5) * rowHeight]);
}

/**
 * The colour in the middle of a lane's strip at each of these times, as `#rrggbb`.
 * @param {Tab} tab
 * @param {number} row
 * @param {number[]} seconds
 */
function coloursAt(tab, row, seconds) {
  return tab.page.$eval(
    `.lane:nth-child(${row + 1}) canvas`,
    (canvas, times) => {
      const pixels = canvas.getContext("2d")?.getImageData(0, 8, canvas.width, 1).data ?? new Uint8ClampedArray();
      const starts = times.map((time) => 4 * Math.floor((canvas.width * time) / 4));
      return starts.map(
        (at) => `#${[...pixels.slice(at, at + 3)].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`,
      );
    },
    seconds,
  );
}

/**
 * Acts on the chart, and gives the range on which it comes to rest.
 * @param {Tab} tab
 * @param {() => Promise<unknown>} act
 * @param {(from: number, to: number) => boolean} isAwaited
 */
async function rangeAfter(tab, act, isAwaited) {
  await act();
  const field = await tab.page.$("input#during");
  for (const deadline = Date.now() + TIMEOUT; Date.now() < deadline; await tab.drawn()) {
    const [from, to] = ((await field?.evaluate(({ value }) => value)) || "0..4").split("..").map(Number);
    if (isAwaited(from, to)) return [from, to];
  }
  return assert.fail(`the chart rests at ${await tab.url()}`);
}

describe("the timeline", () => {
  test("lanes stand under their process, the busiest first, and idle ones fold away", async (t) => {
    const tab = await Tab.open(t, SERVER);
    const busy = ["server 1", "worker 2 3.6 s", "worker 3 3.6 s", "server 1 1 s", "helper 900 100 ms"];
    assert.deepEqual(await tab.texts(".lane"), [...busy, "270 idle threads"]);
    assert.deepEqual(
      [await tab.page.title(), await tab.text("#run")],
      ["./server -v", "failed with status 3 4 s wall"],
    );
    await tab.page.click("#fold");
    assert.equal((await tab.texts(".lane"))[7], "pool-10 10 0");
    await tab.fill("#lane-filter", "POOL-279");
    assert.deepEqual(await tab.texts(".lane"), ["pool-279 279 0"]);
  });

  test("idle threads do not bury the graph, and the page says that they are left out", async (t) => {
    const tab = await Tab.open(t, SERVER);
    assert.match(
      await tab.text(".totals"),
      /^12.1 s of wall · 1.11% of the profile · \d+ functions270 idle threads left out/,
    );
    assert.deepEqual((await tab.rows())[0].slice(0, 2), ["work", "8.3 s 68.60%"]);
    assert.ok((await tab.linesOfCommand()).every((line) => !line.includes("park")));
    await tab.page.click("#idle");
    assert.deepEqual((await tab.rows())[0].slice(0, 2), ["park", "1080 s 98.89%"]);
  });

  test("a lane shows running by module and waiting, and a search marks it", async (t) => {
    const tab = await Tab.open(t, SERVER);
    const times = [0.2, 0.45, 1.2, 1.45, 2.45, 3.45];
    const legend = () =>
      tab.page.$$eval("#time .legend > span", (all) =>
        Object.fromEntries(all.map((each) => [each.querySelector("rect")?.getAttribute("fill"), each.textContent])),
      );
    const meanings = async (/** @type {Record<string, string>} */ words) =>
      (await coloursAt(tab, 1, times)).map((colour) => words[colour]);
    assert.deepEqual(await meanings(await legend()), [
      "libwork.so",
      "waiting",
      "libwork.so",
      "waiting",
      "waiting",
      "waiting",
    ]);
    await tab.search("lock");
    const stall = "match, waiting";
    assert.deepEqual(await meanings(await legend()), ["other", stall, "other", stall, stall, stall]);
    await tab.page.mouse.move(...(await placeOf(tab, "#strips", 2.45, 1)));
    assert.deepEqual((await tab.card()).slice(2), ["state", "waiting", "in", "lock", "", "serve", "", "worker"]);
  });

  test("a lane's card names the program's frames, however deep the kernel's are", async (t) => {
    const kernel = Array.from({ length: 9 }, (_, at) => ({ function: `k${at}`, kind: "kernel" }));
    const frames = [{ function: "main" }, { function: "lock" }, ...kernel];
    const tab = await Tab.open(t, draw("html", JSON.stringify({ time: 0, weight: 1, frames })));
    await tab.page.mouse.move(...(await placeOf(tab, "#strips", 2)));
    assert.deepEqual((await tab.card()).slice(2), ["kernel", "k8", "in", "lock", "", "main"]);
  });

  test("a burst does not flatten the other lanes, and a thread without weight is not called idle", async (t) => {
    /** @type {(thread: string, milliseconds: number, ...weights: number[]) => object} */
    const sample = (thread, milliseconds, ...weights) => ({
      thread,
      time: milliseconds * 1e6,
      weights,
      frames: [{ function: "f" }],
    });
    const lines = [
      { "stackutils-samples-version": 1, measures: [{ name: "locks" }, { name: "samples" }] },
      ...Array.from({ length: 400 }, (_, at) => sample("steady", at * 10, 0, 1)),
      ...Array.from({ length: 100 }, (_, at) => sample("burst", 2000 + at / 10, 0, 1)),
      sample("other", 3000, 9, 0),
    ];
    const tab = await Tab.open(t, draw("html", lines.map((line) => JSON.stringify(line)).join("\n")));
    assert.match((await tab.texts(".lane")).join(), /^steady +400,burst +100,1 more thread$/);
    const running = await tab.page.$eval("#time .legend rect", (swatch) => swatch.getAttribute("fill"));
    assert.deepEqual(await coloursAt(tab, 0, [1, 3]), [running, running]);
  });

  test("a V8 profile with uneven samples has frames as long as they weigh", async (t) => {
    const nodes = ["(root)", "short", "long"].map((functionName, at) => ({
      id: at + 1,
      callFrame: { functionName },
      children: at === 0 ? [2, 3] : [],
    }));
    const profile = { nodes, startTime: 0, samples: [2, 3, 2], timeDeltas: [5e5, 3e6, 5e5] };
    const tab = await Tab.open(t, `${draw("html", JSON.stringify(profile))}#view=chart`);
    await tab.page.mouse.move(...(await placeOf(tab, "#chart canvas", 2, 0, 18)));
    assert.match((await tab.card()).join(" "), /long start 0?\.?50+ m?s length 3 s total 3 s/);
  });

  test("a drag over the lanes narrows every view, as the command does", async (t) => {
    const tab = await Tab.open(t, SERVER);
    await tab.page.mouse.move(...(await placeOf(tab, "#strips", 1.3, 1)));
    await tab.page.mouse.down();
    await tab.page.mouse.move(...(await placeOf(tab, "#strips", 1.6, 2)), { steps: 3 });
    await tab.page.mouse.up();
    assert.match(await tab.url(), /#during=1\.(29|3)\d*\.\.1\.(59|6)\d*$/);
    assert.deepEqual((await tab.rows()).find(([name]) => name === "lock")?.[1].split(" ")[0], "200");
    assert.ok((await tab.linesOfCommand()).includes("worker;serve;lock 200"));
    await tab.page.click("#stretch");
    assert.match(await tab.text(".lane-axis .ticks"), /1.35 s.*1.55 s/);
  });

  test("the field takes what --during takes", async (t) => {
    const tab = await Tab.open(t, draw("html", recording(), "--weight", "samples"));
    const faultOf = async (/** @type {string} */ text) => {
      await tab.fill("#during", text);
      return tab.page.$eval("input#during", ({ validationMessage }) => validationMessage);
    };
    assert.equal(await faultOf("200ms..0.5s"), "");
    assert.match(await faultOf("1..0.5"), /end must come after/);
    assert.match(await faultOf("1..2x"), /such as 200ms/);
    assert.match(await tab.text("#summary"), /^30 samples/);
    assert.equal(await faultOf("0.125m.."), "");
    assert.deepEqual(await tab.linesOfCommand(), ["ui;start;draw 50"]);
  });

  test("a lane opens into a chart whose cards have start and length", async (t) => {
    const tab = await Tab.open(t, SERVER);
    await tab.page.mouse.click(...(await placeOf(tab, "#strips", 3, 2)));
    assert.deepEqual(await tab.linesOfCommand(), ["worker;serve;lock 400", "worker;serve;work 3600"]);
    await tab.page.mouse.move(...(await placeOf(tab, "#chart canvas", 2.45, 1, 18)));
    const facts = [
      "start",
      "2.400 s",
      "length",
      "100 ms",
      "total",
      "100 ms of wall",
      "waiting",
      "100 ms, 100.00% of it",
    ];
    assert.deepEqual((await tab.card()).slice(1), ["lock", ...facts]);
    assert.equal(await tab.copied(() => tab.press("s")), "serve;lock");
    await rangeAfter(
      tab,
      () => tab.press("Enter"),
      (from, to) => from > 2.39 && from < 2.4 && to > 2.5 && to < 2.51,
    );
    assert.ok((await tab.linesOfCommand()).includes("worker;serve;lock 100"));
    await rangeAfter(
      tab,
      () => tab.press("Escape"),
      (from, to) => to - from === 4,
    );
    await tab.press("Escape");
    assert.equal((await tab.labels())[0], "all");
  });

  test("the wheel, the keys, a drag and the minimap move the chart", async (t) => {
    const tab = await Tab.open(t, `${SERVER}#view=chart`);
    const { mouse } = tab.page;
    const isNear = (/** @type {number} */ one, /** @type {number} */ other) => Math.abs(one - other) < 0.04;
    /** @type {(act: () => Promise<unknown>, from: number, to: number) => Promise<unknown>} */
    const movesTo = (act, from, to) => rangeAfter(tab, act, (start, end) => isNear(start, from) && isNear(end, to));
    await movesTo(() => tab.press("+"), 0.75, 3.25);
    await movesTo(() => tab.press("ArrowRight"), 1.125, 3.625);
    await movesTo(() => tab.press("0"), 0, 4);
    await mouse.move(...(await placeOf(tab, "#chart canvas", 1, 4, 18)));
    await movesTo(() => mouse.wheel({ deltaY: -243 }), 0.5, 2.5);
    /** @type {(selector: string, from: number, to: number) => () => Promise<void>} */
    const drag = (selector, from, to) => async () => {
      await mouse.move(...(await placeOf(tab, selector, from)));
      await mouse.down();
      await mouse.move(...(await placeOf(tab, selector, to)));
      await mouse.up();
    };
    await movesTo(drag("#chart canvas", 3, 2), 1, 3);
    await movesTo(drag("#minimap", 2, 2.5), 1.5, 3.5);
    await movesTo(drag("#minimap", 0.2, 0.6), 0.2, 0.6);
    assert.match(await tab.text("#chart-pane .ticks"), /250 ms.*550 ms/);
    await tab.back();
    assert.match(await tab.text("#summary"), /^4 s of wall in worker/);
  });

  test("a search steps through the chart's frames in the order of time", async (t) => {
    const tab = await Tab.open(t, `${SERVER}#view=chart`);
    assert.match(
      await tab.search("lock"),
      /^Matched 400 ms of wall, 10.00% of the selection · 4 frames of 1 function$/,
    );
    await rangeAfter(
      tab,
      () => tab.press("Enter", "n", "n"),
      (from, to) => from > 1 && from < 2.4 && to > 2.5,
    );
    assert.equal(await tab.text("#match-count"), "3 of 4");
    assert.deepEqual((await tab.card()).slice(1, 4), ["lock", "start", "2.400 s"]);
  });

  test("--order input opens on a chart, where samples that are only counted last until the next", async (t) => {
    const tab = await Tab.open(t, draw("html", recording(), "--order", "input", "--weight", "samples"));
    assert.equal((await tab.texts(".lane")).length, 3);
    await tab.page.click(".lane:nth-child(2) button");
    await tab.page.mouse.move(...(await placeOf(tab, "#chart canvas", 2, 1, 18)));
    assert.deepEqual((await tab.card()).slice(1), [
      "read",
      "start",
      "2.00 s",
      "length",
      "about 1 s",
      "total",
      "100 samples",
    ]);
  });

  test("frames go on over the samples that a sampler missed, and not over a long gap", async (t) => {
    const times = [...Array(20).keys(), 23, 24, 25, 99];
    const sample = (/** @type {number} */ time) =>
      JSON.stringify({ time: time * 4e7, weight: 1, frames: [{ function: "main" }] });
    const tab = await Tab.open(t, `${draw("html", times.map(sample).join("\n"))}#view=chart`);
    await tab.page.mouse.move(...(await placeOf(tab, "#chart canvas", 0.86, 0, 18)));
    assert.deepEqual((await tab.card()).slice(4), [
      "length",
      "about 1.04 s",
      "total",
      "23 samples",
      "unsampled",
      "120 ms, 11.54% of it",
    ]);
  });

  test("it says when times were rounded", async (t) => {
    const random = randomNumbers(5);
    const measures = Array.from({ length: 8 }, (_, at) => ({ name: `m${at}` }));
    const sample = (/** @type {unknown} */ _, /** @type {number} */ at) =>
      JSON.stringify({
        time: at * 1e6 + random(1e5),
        weights: measures.map(() => random(1e9) * 1e3 + random(1e3)),
        frames: [{ function: "f" }],
      });
    const lines = [
      JSON.stringify({ "stackutils-samples-version": 1, measures }),
      ...Array.from({ length: 80_000 }, sample),
    ];
    assert.match(
      await (await Tab.open(t, draw("html", lines.join("\n")))).text("#resolution"),
      /^Times rounded to \d+ [µm]s$/,
    );
    assert.deepEqual(await (await Tab.open(t, SERVER)).texts("#resolution"), []);
  });

  test("on a phone nothing sticks out, and a tap opens a chart", CHROMIUM_ONLY, async (t) => {
    const tab = await Tab.open(t, SERVER, { width: 400, isPhone: true });
    await tab.page.touchscreen.tap(...(await placeOf(tab, "#strips", 1, 1)));
    assert.match(await tab.url(), /view=chart/);
    assert.equal(await tab.page.evaluate(() => document.documentElement.scrollWidth), 400);
  });
});
