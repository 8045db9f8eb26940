// Starting the installed Chromium and Firefox, with no traffic of their own, and finding the binary under test.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import puppeteer from "puppeteer-core";

/** @typedef {import("puppeteer-core").Page} Page */

/** In milliseconds, for any one step. It only ends a hang: a busy machine must never reach it. */
export const TIMEOUT = 300_000;

/** An expression for a promise of the page's clock after two more frames. */
export const DRAWN =
  "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))";

export const projectRoot = fileURLToPath(new URL("../..", import.meta.url));

/**
 * `STACKUTILS`, where a relative path starts at the project's root, or else the build of this profile.
 * @param {"debug" | "release"} profile
 */
export function stackutils(profile) {
  return path.resolve(projectRoot, process.env.STACKUTILS ?? `target/${profile}/stackutils`);
}

/** @param {string[]} names */
function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  return candidates.find(existsSync) ?? assert.fail(`this needs ${names[0]} on the PATH`);
}

/**
 * @param {string} name `chromium` or `firefox`.
 * @param {string[]} chromiumFlags
 */
export function launch(name, chromiumFlags = []) {
  const timeouts = { timeout: TIMEOUT, protocolTimeout: TIMEOUT };
  if (name === "firefox") {
    const extraPrefsFirefox = {
      "network.dns.disabled": true,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
    };
    return puppeteer.launch({
      browser: "firefox",
      executablePath: findProgram("firefox-esr", "firefox"),
      extraPrefsFirefox,
      ...timeouts,
    });
  }
  assert.equal(name, "chromium");
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"];
  args.push("--disable-component-update", "--disable-sync", ...chromiumFlags);
  // Chromium's sandbox does not start as root.
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  return puppeteer.launch({
    executablePath: findProgram("chromium", "chromium-browser"),
    args,
    pipe: true,
    ...timeouts,
  });
}
