// Drawing with the real binary, and opening the result in Chromium.

/** @import { BrowserContextOptions, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../..", import.meta.url));
// A relative path starts at the project's root.
const binary = path.resolve(root, process.env.STACKUTILS ?? "target/debug/stackutils");
const folder = mkdtempSync(path.join(tmpdir(), "stack-flame-"));
let files = 0;

function findChromium() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = ["chromium", "chromium-browser"].flatMap((name) => folders.map((at) => path.join(at, name)));
  return candidates.find(existsSync) ?? assert.fail("these tests need chromium on PATH");
}

const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * Writes a file, and returns its URL.
 * @param {string} extension
 * @param {string | Buffer} content
 */
export function save(extension, content) {
  const file = path.join(folder, `${(files += 1)}.${extension}`);
  writeFileSync(file, content);
  return pathToFileURL(file).href;
}

/**
 * Draws a graph, and returns its URL.
 * @param {string | Buffer} input
 * @param {string[]} flags
 */
export function draw(input, ...flags) {
  return save("svg", execFileSync(binary, ["flame", ...flags], { input, maxBuffer: 1 << 26 }));
}

/**
 * Opens a page. The test fails if it logs anything, throws, opens a dialog or asks the network.
 * @param {TestContext} test
 * @param {string} url
 * @param {BrowserContextOptions} options
 */
export async function open(test, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 600 }, offline: true, ...options });
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.dismiss()));
  page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/**
 * The labels in a panel, parents first.
 * @param {Page} page
 */
export function labels(page, panel = "main") {
  return page.locator(`#${panel} .labels text`).allTextContents();
}

/**
 * The box of the first frame with this label.
 * @param {Page} page
 * @param {string} label
 */
export async function box(page, label, panel = "main") {
  const index = (await labels(page, panel)).indexOf(label);
  assert.notEqual(index, -1, `no frame is labelled ${label}`);
  return page.locator(`#${panel} .labels svg`).nth(index).evaluate((/** @type {SVGSVGElement} */ svg) => {
    const origin = /** @type {SVGSVGElement} */ (svg.ownerSVGElement).getScreenCTM() ?? new DOMMatrix();
    const [x, y, width, height] = [svg.x, svg.y, svg.width, svg.height].map((length) => length.baseVal.value);
    return { x: origin.e + x, y: origin.f + y, width: Math.round(width), height };
  });
}

/**
 * @param {Page} page
 * @param {"click" | "move"} action
 * @param {string} label
 */
export async function point(page, action, label, panel = "main") {
  const { x, y, width, height } = await box(page, label, panel);
  await page.mouse[action](x + width / 2, y + height / 2);
}

/** @param {Page} page */
export async function status(page) {
  return (await page.locator("#status").textContent()) ?? "";
}

/**
 * The pieces of text on the card.
 * @param {Page} page
 */
export function card(page) {
  return page.locator("#card:not([hidden]) :is(span, b, dt, dd)").allTextContents();
}
