// The page's figures and commands, against those of the tools.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { PLAIN, randomNumbers, recording } from "../inputs.js";
import { Tab, draw, run, save, shell } from "../support.js";

/**
 * Folded text in which `f` recurs, directly and through others, among many neighbours.
 * @param {number} least The least weight.
 */
function recursive(least) {
  const random = randomNumbers(3);
  const name = () => (random(3) === 0 ? "f" : `g${random(1 + random(900))}`);
  const line = () => `${Array.from({ length: 1 + random(7) }, name).join(";")} ${least + random(20)}\n`;
  return Array.from({ length: 3000 }, line).join("");
}

/**
 * A weight and its share as the tools write them.
 * @param {string} cell
 */
function plain(cell) {
  return cell.replaceAll("−", "-").replaceAll(",", "");
}

describe("the figures of the page", () => {
  test("with negative weights the table is that of stack-top, also where lines and edits cancel", async (t) => {
    const frames = (/** @type {number} */ line) => [{ function: "main" }, { function: "cache", file: "a.c", line }];
    const samples = [
      { weight: 5, frames: frames(1) },
      { weight: -3, frames: frames(2) },
      { weight: -8, frames: [{ function: "main" }, { function: "free" }] },
      { weight: 6, frames: [{ function: "main" }] },
    ];
    const input = samples.map((sample) => JSON.stringify(sample)).join("\n");
    const tab = await Tab.open(t, draw("html", input));
    assert.deepEqual(await tab.rows(), [
      ["free", "−8 −50.00%", "−8 −50.00%"],
      ["main", "6 37.50%", "0"],
      ["cache", "2 12.50%", "2 12.50%"],
    ]);
    assert.match(run(["top"], input), /-50.00% +-50.00% +-8 +free/);
    assert.equal(await tab.text("#summary"), "0, net: 8 grew, 8 freed · 3 functions");
    await tab.point("click", "[freed]");
    assert.deepEqual(await tab.linesOfCommand(), ["main;free -8"]);
    await tab.fill("#hide", "free");
    assert.deepEqual((await tab.rows()).map(([, self]) => self).sort(), ["2 50.00%", "−2 −50.00%"]);
  });

  test("the table has the totals that a call graph states, until the stacks are edited", async (t) => {
    const graph = readFileSync(new URL("../../data/flame/cycle.callgrind", import.meta.url));
    const tab = await Tab.open(t, draw("html", graph));
    const totalOfF1 = async () => (await tab.rows()).find(([name]) => name === "f1")?.[2];
    assert.equal(await totalOfF1(), "60 85.71%");
    await tab.fill("#hide", "f3");
    assert.equal(await totalOfF1(), "40 57.14%");
  });

  for (const least of [1, -12]) {
    test(`callers and callees are all those of stack-tree --around, with weights from ${least}`, async (t) => {
      const file = save("in", recursive(least));
      const relations = shell(`stack-merge ${file} | stack-tree --around '^f$'`)
        .split("\n")
        .map((line) => line.trim().split(/ +/));
      const tab = await Tab.open(t, `${draw("html", recursive(least))}#function=f&neighbours=list`);
      for (const role of ["caller", "callee"]) {
        const wanted = relations.filter((row) => row[2] === role && row[1] !== "0");
        const listed = (await tab.allRows(`#direct-${role}s`)).filter(([, cell]) => cell !== "0");
        assert.ok(wanted.length > 300);
        assert.deepEqual(
          listed.map(([name, cell]) => `${name} ${plain(cell)}`),
          wanted.map(([share, weight, , name]) => `${name} ${weight} ${share}`),
        );
      }
      const facts = plain(await tab.text("#sandwich .facts")).replaceAll(" samples", "");
      for (const [role, words] of Object.entries({ total: "total", self: "self", recursion: "calls itself in" })) {
        const [share, weight] = relations.find((row) => row[2] === role) ?? [];
        assert.ok(facts.includes(`${words} ${weight} ${share}`), `${role} in ${facts}`);
      }
    });
  }

  test("the graph of callers has every caller of a recursive function, and its root counts a stack once", async (t) => {
    const tab = await Tab.open(t, `${draw("html", "main;f;f;g;f 3\n")}#function=f`);
    assert.deepEqual((await tab.labels("callers")).slice(0, 3), ["f", "g", "main"]);
    await tab.point("move", "f", "callers");
    assert.equal((await tab.card())[3], "3 samples, 100.00% of all");
    await tab.point("click", "main", "callers");
    assert.deepEqual(await (await Tab.open(t, await tab.url())).labels("callers"), ["f", "main"]);
  });

  test("in a diff, callers and lines show the change, also of a function that vanished", async (t) => {
    const input = "main;old:a.c:7 30 0\nother;old:a.c:7 10 0\nother;old:a.c:9 1 0\nmain;kept 1000 1999\n";
    const tab = await Tab.open(t, `${draw("html", input)}#function=old:a.c:7`, { width: 1600 });
    assert.equal(await tab.text("#sandwich .pane:first-child h3"), "Callers 2 direct, as wide as their heavier side");
    assert.deepEqual(await tab.labels("callers"), ["old:a.c:7", "main", "other"]);
    assert.deepEqual((await tab.rows("#lines"))[0], ["a.c:7", "40", "0", "−40 −100%"]);
    await tab.page.click("#neighbours [value=list]");
    assert.deepEqual((await tab.rows("#direct-callers"))[0], ["main", "30", "0", "−30 −100%"]);
    // 99.9% is rounded, and not cut.
    assert.equal((await tab.rows())[0][3], "+999 +100%");
    await tab.page.click("#side [value=before]");
    await tab.page.click("#functions .rows .row");
    const fill = await tab.page.$eval("#main .frames .chosen", (frame) => getComputedStyle(frame).fill);
    const channels = (fill.match(/\d+/g) ?? []).map(Number);
    assert.ok(Math.max(...channels) - Math.min(...channels) < 20, `${fill} is no grey`);
  });

  test("a diff has a menu of measures, and a unit for each side", async (t) => {
    const before = save("in", "objects/count space/bytes\nf 1 1024\ng 3 1024\n");
    const tab = await Tab.open(t, draw("html", "objects/count space/bytes\nf 5 3072\ng 3 1024\n", "--base", before));
    assert.deepEqual((await tab.rows())[0].slice(0, 4), ["f", "1 KiB", "3 KiB", "+2 KiB +200%"]);
    await tab.fill("#measure", "objects");
    assert.deepEqual((await tab.rows())[0].slice(0, 4), ["f", "1", "5", "+4 +400%"]);
    assert.deepEqual(await tab.linesOfCommand(), ["f 1 5", "g 3 3"]);

    const unlike = await Tab.open(t, draw("html", "cpu/seconds\nf 3\ng 1\n", "--base", before));
    assert.match(await unlike.text("#summary"), /^2 KiB of space before, 4 s of cpu after: unlike measures/);
    assert.deepEqual((await unlike.rows())[0], ["f", "1 KiB", "3 s", "+25.00 points"]);
  });

  test("a cause has the weight that stack-compare gives, rounded once", async (t) => {
    const steady = Array.from({ length: 40 }, (_, at) => `task${at} 20000 20000\n`).join("");
    const tab = await Tab.open(t, draw("html", `${steady}hot 1000 13345\n`));
    const { causes } = JSON.parse(
      shell(`stack-compare --format json ${save("in", `${steady}hot 1000 13345\n`)} || true`),
    );
    assert.equal(plain(await tab.text("#causes li b")), `+${Math.round(causes[0].cost)}`);
  });

  test("the command of a zoomed flame chart has that frame, and not its namesakes", async (t) => {
    const tab = await Tab.open(t, draw("html", "m;a;x 1\nm;b 1\nm;a;x 2\nm;a;y 4\nm;b 1\nm;a 8\n", "--flamechart"));
    await tab.point("click", "y");
    await tab.point("click", "a");
    assert.equal(await tab.status(), "Zoomed to 6 samples, 35.29% of all");
    assert.deepEqual(await tab.linesOfCommand(), ["m;a;x 2", "m;a;y 4"]);
  });

  test("the command gives the page's total under --root-at, --factor and --total, and for a pipe", async (t) => {
    const rooted = await Tab.open(t, draw("html", PLAIN, "--root-at", "parse", "--factor", "0.5"));
    assert.deepEqual(await rooted.linesOfCommand(), ["parse 5", "parse;read 15"]);
    assert.match(await rooted.text("#summary"), /^20\b/);

    const padded = await Tab.open(t, draw("html", "a 30\n", "--total", "120"));
    assert.equal(await padded.text("#summary"), "30 samples · drawn to a --total of 120 · 1 function");
    assert.deepEqual([await padded.linesOfCommand(), (await padded.rows())[0][1]], [["a 30"], "30 25.00%"]);

    const piped = save("it's piped.html", run(["flame", "--format", "html"], recording()));
    const tab = await Tab.open(t, `${pathToFileURL(piped)}#during=2..6&threads=2&measure=samples`);
    assert.deepEqual(await tab.linesOfCommand(), ["pool_worker;start;write 100"]);
  });

  test("a root that would be a comment survives the command", async (t) => {
    const samples = [["# x", "f"], ["a_x"]].map((names) =>
      JSON.stringify({ weight: 2, frames: names.map((name) => ({ function: name })) }),
    );
    const url = draw("html", samples.join("\n"));
    for (const state of ["zoom=main-1", "function=%23 x", "focus=%23 x", "search=^%23 "]) {
      assert.deepEqual(await (await Tab.open(t, `${url}#${state}`)).linesOfCommand(), ["#_x;f 2"], state);
    }
    assert.deepEqual(await (await Tab.open(t, `${url}#focus=_x`)).linesOfCommand(), ["a_x 2"]);
  });

  test("a zoom on a grey block keeps its frames in another order", async (t) => {
    const thin = Array.from({ length: 900 }, (_, at) => `main;f${at} ${1 + ((at * 7) % 5)}\n`);
    const tab = await Tab.open(t, draw("html", `main;wide 20000\n${thin.join("")}`));
    const main = await tab.box("main");
    await tab.page.mouse.click(main.x + 0.95 * main.width, main.y + 27);
    const [lines, status] = [await tab.linesOfCommand(), await tab.status()];
    assert.ok(lines.length > 20 && lines.length < 900);
    await tab.page.click("#order [value=alnum]");
    assert.deepEqual([await tab.linesOfCommand(), await tab.status()], [lines, status]);
  });
});
