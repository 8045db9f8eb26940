// Drawing with the real binary, and driving the result in the browser that `TEST_BROWSER` names.

/** @import { KeyInput, Page } from "puppeteer-core" */
/** @import { TestContext } from "node:test" */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { DRAWN, TIMEOUT, launch, stackutils } from "./browsers.js";

const binary = stackutils("debug");
const folder = mkdtempSync(path.join(tmpdir(), "stack-flame-"));
const tools = path.join(folder, "bin");
mkdirSync(tools);
for (const tool of ["collapse", "compare", "diff", "edit", "grep", "merge", "top", "tree"])
  symlinkSync(binary, path.join(tools, `stack-${tool}`));
let files = 0;

const browserName = process.env.TEST_BROWSER ?? "chromium";
/** The options of a test that needs what only Chromium lets a test set. */
export const CHROMIUM_ONLY = { skip: browserName !== "chromium" && "needs Chromium's emulation" };

const browser = await launch(browserName);
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * Runs a tool, and returns its output.
 * @param {string[]} words
 * @param {string | Buffer} [input]
 */
export function run(words, input) {
  return execFileSync(binary, words, { input, maxBuffer: 1 << 28, encoding: "utf8" });
}

/**
 * Runs a pipeline of the tools in a shell, and returns its output.
 * @param {string} pipeline
 */
export function shell(pipeline) {
  return execFileSync("sh", ["-c", pipeline], { env: { PATH: `${tools}:${process.env.PATH}` }, encoding: "utf8" });
}

/**
 * Writes a file, and returns its path.
 * @param {string} extension
 * @param {string | Buffer} content
 */
export function save(extension, content) {
  const file = path.join(folder, `${(files += 1)}.${extension}`);
  writeFileSync(file, content);
  return file;
}

/**
 * Draws a graph, and returns its URL.
 * @param {string} format
 * @param {string | Buffer} input
 * @param {string[]} flags
 */
export function draw(format, input, ...flags) {
  return pathToFileURL(save(format, run(["flame", "--format", format, ...flags, save("in", input)]))).href;
}

/**
 * Puppeteer finds elements in one step and uses them in another, and a resize may draw them anew in between. So
 * reading becomes one step, and a click first waits for what is still to be drawn.
 * @param {Page} page
 */
function guardAgainstRedrawing(page) {
  /** @type {(find: string) => (selector: string, read: unknown, ...values: unknown[]) => Promise<unknown>} */
  const reader =
    (find) =>
    (selector, read, ...values) =>
      page.evaluate(`(${read})((${find})(${JSON.stringify(selector)}), ...${JSON.stringify(values)})`);
  const click = page.click.bind(page);
  Object.assign(page, {
    $eval: reader("(selector) => document.querySelector(selector)"),
    $$eval: reader("(selector) => [...document.querySelectorAll(selector)]"),
    click: (/** @type {string} */ selector) => page.evaluate(DRAWN).then(() => click(selector)),
  });
}

/** A tab with a graph in it. */
export class Tab {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /**
   * Opens a URL. The test fails if the page logs anything, throws, opens a dialog or asks the network.
   * @param {TestContext} test
   * @param {string} url
   * @param {{ width?: number, height?: number, scheme?: string, isStill?: boolean, isPhone?: boolean }} options
   *   A still tab runs no script.
   */
  static async open(test, url, { width = 1200, height = 700, scheme, isStill = false, isPhone = false } = {}) {
    const page = await browser.newPage();
    page.setDefaultTimeout(TIMEOUT);
    guardAgainstRedrawing(page);
    /** @type {string[]} */
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.dismiss()));
    page.on("request", (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));
    test.after(async () => {
      await page.close();
      assert.deepEqual(faults, []);
    });
    await page.setViewport({ width, height, ...(isPhone && { isMobile: true, hasTouch: true }) });
    if (scheme) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
    if (isStill) await page.setJavaScriptEnabled(false);
    await page.goto(url);
    if (!isStill) await page.waitForSelector(".graph .labels, #chart-pane:not([hidden])");
    if (!isStill) await page.evaluate(DRAWN);
    return new Tab(page);
  }

  /**
   * The text of each element that is shown.
   * @param {string} selector
   */
  texts(selector) {
    return this.page.$$eval(selector, (found) =>
      found.filter((each) => each.checkVisibility()).map((each) => each.textContent ?? ""),
    );
  }

  /** @param {string} selector */
  async text(selector) {
    return (await this.texts(selector)).join("");
  }

  /** Waits until what has changed is on the screen. */
  drawn() {
    return this.page.evaluate(DRAWN);
  }

  /**
   * Where in the window an element is.
   * @param {string} selector
   */
  rect(selector) {
    return this.page.$eval(selector, (element) => /** @type {DOMRect} */ (element.getBoundingClientRect().toJSON()));
  }

  /**
   * Every row of a table, also those that are out of view.
   * @param {string} table
   */
  async allRows(table = "#functions") {
    const rows = new Map();
    const length = await this.page.$eval(table, (grid) => Number(grid.ariaRowCount) - 1);
    for (let top = 0; rows.size < length; top += 120) {
      await this.page.$eval(
        `${table} .scroller`,
        (scroller, to) => void (scroller.scrollTo(0, to), scroller.dispatchEvent(new Event("scroll"))),
        top,
      );
      const ids = await this.page.$$eval(`${table} .rows .row`, (found) => found.map(({ id }) => id));
      (await this.rows(table)).forEach((row, at) => rows.set(ids[at], row));
    }
    return /** @type {string[][]} */ ([...rows.values()]);
  }

  /** The lines that the copied command writes, added up and sorted. */
  async linesOfCommand() {
    const command = await this.copied(() => this.page.click("#copy-command"));
    return shell(`${command} | stack-merge`).trimEnd().split("\n").sort();
  }

  status() {
    return this.text("#status");
  }

  /** The labels of a graph, row by row from the root. */
  labels(graph = "main") {
    return this.texts(`#${graph} .labels text`);
  }

  /** The pieces of text on the card. */
  card() {
    return this.texts("#card :is(span, b, dt, dd)");
  }

  /**
   * The text of each cell in each row of a table that is in view.
   * @param {string} table
   */
  rows(table = "#functions") {
    return this.page.$$eval(`${table} .row:not(.head)`, (rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.textContent?.trim() ?? "")),
    );
  }

  /**
   * Where in the window the first frame with this label is.
   * @param {string} label
   */
  async box(label, graph = "main") {
    const index = (await this.labels(graph)).indexOf(label);
    assert.notEqual(index, -1, `no frame is labelled ${label}`);
    return this.page.$$eval(
      `#${graph} .labels svg`,
      (found, at) => {
        const viewport = found[at];
        const origin = viewport.ownerSVGElement?.getBoundingClientRect() ?? new DOMRect();
        const [x, y, width, height] = [viewport.x, viewport.y, viewport.width, viewport.height].map(
          (length) => length.baseVal.value,
        );
        return { x: origin.x + x, y: origin.y + y, width: Math.round(width), height };
      },
      index,
    );
  }

  /**
   * @param {"click" | "move"} action
   * @param {string} label
   */
  async point(action, label, graph = "main") {
    const { x, y, width, height } = await this.box(label, graph);
    await this.page.mouse[action](x + width / 2, y + height / 2);
  }

  /** @param {KeyInput[]} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /**
   * Replaces the text of a field, as pasting does.
   * @param {string} selector
   * @param {string} text
   */
  fill(selector, text) {
    return this.page.$eval(
      selector,
      (field, value) => {
        Object.assign(field, { value });
        /** @type {HTMLElement} */ (field).focus();
        for (const type of ["input", "change"]) field.dispatchEvent(new Event(type));
      },
      text,
    );
  }

  /**
   * Searches, and returns the status.
   * @param {string} text
   */
  async search(text) {
    await this.fill("#search", text);
    return this.status();
  }

  url() {
    return this.page.evaluate(() => location.href);
  }

  /** Presses the browser's Back button. */
  back() {
    return this.page.evaluate(
      () =>
        new Promise((done) => {
          window.addEventListener("hashchange", () => done(undefined), { once: true });
          history.back();
        }),
    );
  }

  /**
   * What the page gives to the clipboard because of an action.
   * @param {() => Promise<unknown>} act
   */
  async copied(act) {
    await this.page.evaluate(() => {
      navigator.clipboard.writeText = async (text) => void (document.documentElement.dataset.copied = text);
    });
    await act();
    return this.page.evaluate(() => document.documentElement.dataset.copied ?? "");
  }
}
