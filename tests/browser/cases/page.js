// What only the HTML page does.

import assert from "node:assert/strict";
import { utimesSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { DIFF, PLAIN, recording, tangled } from "../inputs.js";
import { Tab, draw, run, save } from "../support.js";

/** @param {Tab} tab */
async function listedNames(tab) {
  return (await tab.rows()).map(([name]) => name);
}

describe("the page", () => {
  test("it opens on the heavy frames, and can be ordered by name and turned bottom-up", async (t) => {
    const tab = await Tab.open(t, draw("html", PLAIN));
    assert.deepEqual((await tab.labels()).slice(0, 4), ["all", "main", "render", "parse"]);
    await tab.point("click", "Paint");
    await tab.page.click("#order [value=alnum]");
    assert.deepEqual(await tab.texts("#trail button"), ["all", "main", "render", "Paint"]);
    await tab.page.click("#trail button:nth-child(2)");
    assert.deepEqual((await tab.labels()).slice(0, 4), ["all", "main", "parse", "render"]);
    await tab.page.click("#view [value=bottom-up]");
    assert.deepEqual((await tab.labels()).slice(0, 4), ["all", "Paint", "parse", "read"]);
  });

  test("the table has the figures of stack-top, in either order", async (t) => {
    const input = tangled();
    const [header, ...lines] = run(["top", "--format", "tsv", "--limit", "1000"], input).trimEnd().split("\n");
    const columns = ["frame", "self", "total"].map((name) => header.split("\t").indexOf(name));
    const expected = lines.map((line) => columns.map((at) => line.split("\t")[at]));
    const tab = await Tab.open(t, draw("html", input), { width: 1900 });
    for (const column of [1, 2]) {
      const rows = (await tab.rows()).map(([name, ...cells]) => [
        name,
        ...cells.map((cell) => cell.split(" ")[0].replaceAll(",", "")),
      ]);
      const greatest = expected.map((row) => Number(row[column])).sort((a, b) => b - a);
      assert.ok(rows.length > 20);
      assert.deepEqual(
        rows.map((row) => Number(row[column])),
        greatest.slice(0, rows.length),
      );
      assert.deepEqual(
        rows,
        rows.map(([name]) => expected.find((row) => row[0] === name)),
      );
      await tab.page.click(".head .total button");
    }
  });

  test("a function shows its callers, its callees and its lines, all by keyboard", async (t) => {
    const tab = await Tab.open(t, draw("html", PLAIN));
    await tab.press("t", "ArrowDown", "Enter");
    assert.equal(await tab.text("#sandwich h2"), "read");
    assert.deepEqual(await tab.labels("callers"), ["read", "parse", "render", "parse", "main", "main"]);
    assert.equal((await tab.page.$$("#main .frames .chosen")).length, 2);
    await tab.press("ArrowDown", "ArrowDown", "Enter");
    assert.deepEqual(await tab.labels("callees"), ["parse", "read"]);
    assert.equal(
      await tab.text("#sandwich .facts"),
      "total 40 samples, 40.00% of all · self 10 samples, 10.00% of all · calls itself in 30 samples, 30.00% of all",
    );
    assert.deepEqual(await tab.texts("#lines"), []);
    await tab.page.click("#neighbours [value=list]");
    assert.deepEqual(await tab.rows("#direct-callees"), [["read", "30 30.00%"]]);
    await tab.page.click("#direct-callers .rows .row:last-child");
    assert.equal(await tab.text("#sandwich h2"), "main");
    await tab.back();
    await tab.back();
    await tab.back();
    assert.equal(await tab.text("#sandwich h2"), "read");
    await tab.press("Escape");
    assert.deepEqual(await tab.texts("#sandwich"), []);

    const recursive = await Tab.open(t, `${draw("html", "f;g;f 3\nf 1\n")}#function=f`);
    assert.equal(
      await recursive.text("#sandwich .facts"),
      "total 4 samples, 100.00% of all · self 4 samples, 100.00% of all",
    );

    const lined = await Tab.open(
      t,
      `${draw("html", "f:src/a.c:3 1\nf:src/a.c:9;g 2\nf:src/a.c:9 1\n")}#function=f:src/a.c:3`,
    );
    assert.deepEqual(await lined.rows("#lines"), [
      ["a.c:9", "1 25.00%", "3 75.00%"],
      ["a.c:3", "1 25.00%", "1 25.00%"],
    ]);
  });

  test("the weight of a hidden frame is self weight of the line that calls it", async (t) => {
    const tab = await Tab.open(t, `${draw("html", "f:a.c:3;g 3\nf:a.c:9 1\n")}#function=f:a.c:3&hide=^g$`);
    assert.equal(await tab.text("#sandwich .facts"), "total 3 samples, 75.00% of all · self 3 samples, 75.00% of all");
    assert.deepEqual((await tab.rows("#lines"))[0], ["a.c:3", "3 75.00%", "3 75.00%"]);
  });

  test("focus, hide and zoom narrow the views as the copied command does", async (t) => {
    const tab = await Tab.open(t, draw("html", `${PLAIN}main;it's (odd);read 5\n`));
    await tab.fill("#focus", "read");
    await tab.fill("#hide", "^parse$");
    assert.equal(await tab.text("#summary"), "55 samples · 52.38% of the profile · 4 functions");
    assert.deepEqual(await tab.linesOfCommand(), ["main;it's (odd);read 5", "main;read 30", "main;render;read 20"]);
    await tab.page.click("#view [value=bottom-up]");
    await tab.search("odd");
    await tab.press("Enter", "Enter");
    await tab.search("");
    assert.deepEqual(await tab.linesOfCommand(), ["read;it's (odd);main 5"]);
    assert.equal(await tab.copied(() => tab.page.click("#copy-stack")), "it's (odd);read");
    await tab.page.click("#clear");
    assert.equal(await tab.text("#summary"), "105 samples · 6 functions");
  });

  test("a drag over the map narrows every view to its time", async (t) => {
    const tab = await Tab.open(t, draw("html", recording()));
    await tab.page.click("#timeline [value=map]");
    assert.equal(await tab.text("#time .legend"), "Columns of 1 s, cells of 50 ms.");
    const map = await (await tab.page.$("#time-map"))?.boundingBox();
    assert.ok(map);
    await tab.page.mouse.move(map.x + (map.width * 2.5) / 8, map.y + map.height * 0.52);
    await tab.page.mouse.down();
    await tab.page.mouse.move(map.x + (map.width * 3.5) / 8, map.y + map.height * 0.98);
    await tab.page.mouse.up();
    assert.match(await tab.url(), /#during=2.5..4&/);
    assert.deepEqual(
      (await tab.rows()).slice(0, 2).map((row) => row.slice(0, 2)),
      [
        ["draw", "1.5 s 75.00%"],
        ["read", "500 ms 25.00%"],
      ],
    );
    assert.deepEqual(await tab.linesOfCommand(), ["pool_worker;start;read 500000000", "ui;start;draw 1500000000"]);

    await tab.fill("#measure", "samples");
    assert.deepEqual(await tab.linesOfCommand(), ["pool_worker;start;read 50", "ui;start;draw 150"]);
    await tab.fill("#during", "5..5.1");
    assert.match(await tab.text("#summary"), /^20 samples · 2.00% of the profile/);
    await tab.page.focus("#time-map");
    await tab.press("ArrowLeft");
    await tab.page.keyboard.down("Shift");
    await tab.press("ArrowDown");
    await tab.page.keyboard.up("Shift");
    assert.match(await tab.url(), /during=4..4.1/);
  });

  test("the copied command stays within the range that the profile was read with", async (t) => {
    const url = draw("html", recording(), "--weight", "samples", "--during", "2.5..5.25");
    const tab = await Tab.open(t, `${url}#during=2..6`);
    assert.match(await tab.text("#summary"), /^350 samples/);
    const lines = ["pool_worker;start;read 50", "pool_worker;start;write 25", "ui;start;draw 275"];
    assert.deepEqual(await tab.linesOfCommand(), lines);
  });

  test("threads are picked by name or one by one, and merged", async (t) => {
    const tab = await Tab.open(t, draw("html", recording(), "--weight", "samples"));
    await tab.page.click("#threads summary");
    await tab.page.waitForSelector("#threads li label");
    assert.deepEqual(await tab.texts("#threads li label"), ["ui", "pool worker ×2", "thread 8", "thread 9"]);
    await tab.page.click("#threads li input");
    assert.equal(await tab.text("#threads summary"), "2 of 3 threads");
    assert.deepEqual(await tab.linesOfCommand(), ["pool_worker;start;read 100", "pool_worker;start;write 100"]);
    await tab.page.click("#threads summary");
    await tab.page.click("#threads li:last-child button");
    assert.deepEqual(await tab.labels(), ["all", "pool_worker", "start", "write"]);
    assert.deepEqual(await tab.linesOfCommand(), ["pool_worker;start;write 100"]);
    await tab.page.click("#merge");
    assert.deepEqual(await tab.linesOfCommand(), ["start;write 100"]);
    await tab.page.click("#clear");
    assert.deepEqual(await tab.labels(), ["all", "start", "draw", "read", "write"]);
    await tab.fill("#colour", "module");
    assert.deepEqual(await tab.texts("footer .legend > span"), ["app", "libgl.so", "libc.so", "other"]);
  });

  test("a diff lists what grew, shrank, appeared and vanished, and is drawn from either side", async (t) => {
    const tab = await Tab.open(t, draw("html", `${DIFF}main;less 9 4\nmain;fresh 0 3\n`));
    const expected = {
      grew: ["keep", "slow", "fast"],
      shrank: ["less"],
      appeared: ["fresh"],
      vanished: ["inner", "old"],
    };
    for (const [kind, names] of Object.entries(expected)) {
      await tab.page.click(`#show [value=${kind}]`);
      assert.deepEqual(await listedNames(tab), names);
    }
    assert.ok(!(await tab.labels()).includes("old"));
    await tab.page.click("#side [value=before]");
    assert.ok((await tab.labels()).includes("old"));
    await tab.fill("#colour", "absolute");
    assert.equal(await tab.text("footer .legend"), "−98+98, children included");
  });

  test("a diff names a function whose growth is spread over many stacks", async (t) => {
    const lines = Array.from(
      { length: 40 },
      (_, at) => `main;task${at} ${200 + at} ${200 + at}\nmain;task${at};escape 10 19\n`,
    );
    const tab = await Tab.open(t, draw("html", lines.join("")));
    assert.deepEqual((await tab.rows())[0], ["escape", "400", "760", "+360 +90%", "up"]);
    assert.deepEqual(await tab.texts("#causes li button"), ["escape"]);
    await tab.page.click("#causes li button");
    assert.equal(await tab.text("#sandwich h2"), "escape");
  });

  test("the columns of a diff line up, however long a verdict is", async (t) => {
    const steady = Array.from({ length: 40 }, (_, at) => `main;task${at} ${200 + at} ${200 + at}\n`);
    const url = draw("html", `${steady.join("")}main;old 300 0\nmain;fresh 0 300\n`);
    for (const width of [400, 1200]) {
      const tab = await Tab.open(t, url, { width });
      assert.ok((await tab.texts("#functions .verdict")).includes("new, moved"));
      const edges = await tab.page.$$eval("#functions .after", (cells) =>
        cells.map((cell) => Math.round(cell.getBoundingClientRect().right)),
      );
      assert.equal(new Set(edges).size, 1, String(edges));
    }
  });

  test("the panes can be resized, and a small window leaves a diff's table its rows", async (t) => {
    const steady = Array.from(
      { length: 40 },
      (_, at) => `main;task${at} ${200 + at} ${(at < 8 ? 3 : 1) * (200 + at)}\n`,
    );
    const tab = await Tab.open(t, `${draw("html", steady.join(""))}#function=task1`, { width: 1366, height: 650 });
    assert.ok((await tab.texts("#causes li")).length > 3);
    assert.ok((await tab.rect("#functions .scroller")).height >= 6 * 24);
    const { left, top, width } = await tab.rect("aside");
    await tab.page.mouse.move(left - 1, top + 50);
    await tab.page.mouse.down();
    await tab.page.mouse.move(left - 201, top + 50);
    await tab.page.mouse.up();
    assert.ok(Math.abs((await tab.rect("aside")).width - width - 200) <= 1);
    const { height } = await tab.rect("#sandwich");
    await tab.page.focus("main > .splitter");
    await tab.press("ArrowDown", "ArrowDown");
    assert.ok(Math.abs((await tab.rect("#sandwich")).height - height + 48) <= 1);
  });

  test("names that are cut stay apart and keep their lines, and figures stay apart too", async (t) => {
    const names = ["First", "Second", "Third"].map((word) => `org.example.AVeryLongNameOfAWorkerThatIs${word}.run`);
    const file = `${"a_long_file_name_".repeat(6)}.py`;
    const input = `cpu/milliseconds\n${names.map((name) => `${name};f (${file}:1234) 296\n`).join("")}`;
    const tab = await Tab.open(t, draw("html", input));
    const rows = await tab.rows();
    assert.match(rows[0][0], /^f….*\.py:1234\)$/);
    assert.equal(rows[0][1], "888 ms 100.00%");
    assert.deepEqual(
      rows.slice(1).map(([name]) => /^….*Is(\w+)\.run$/.exec(name)?.[1]),
      ["First", "Second", "Third"],
    );
    assert.deepEqual(await tab.texts("#functions .head .self"), ["Self of all"]);
    await tab.page.click("#functions .rows .row");
    assert.ok(
      (await tab.rect("#lines .rows .name span:last-child")).right <= (await tab.rect("#lines .rows .name")).right,
    );
  });

  test("a measure without weight is not offered", async (t) => {
    const tab = await Tab.open(t, draw("html", "a/count none/count b/count\nf 1 0 2\n"));
    assert.deepEqual(await tab.page.$$eval("#measure option", (options) => options.map(({ value }) => value)), [
      "a",
      "b",
    ]);
  });

  test("the source stands beside the weights of its lines", async (t) => {
    const file = save("c", Array.from({ length: 30 }, (_, at) => `<b>${at + 1}</b>\n`).join(""));
    const [folder, name] = [path.dirname(file), path.basename(file)];
    const url = draw("html", `f:${name}:2 1\nf:${name}:20;g 3\n`, "--source", folder);
    const tab = await Tab.open(t, `${url}#function=f:${name}:2`, { width: 1600 });
    const rows = await tab.allRows("#lines");
    assert.deepEqual(rows.map((row) => row[2].split(" ")[0]).join(), "1,2,3,4,5,⋮,17,18,19,20,21,22,23");
    assert.deepEqual(rows[1], ["1 25.00%", "1 25.00%", "2 <b>2</b>"]);
    assert.deepEqual(rows.slice(9, 11), [
      ["0", "3 75.00%", "20 <b>20</b>"],
      ["", "", "21 <b>21</b>"],
    ]);
  });

  test("the source says so if it was edited since the recording", async (t) => {
    const file = save("c", "one\ntwo\n");
    const frames = [{ function: "f", file: path.basename(file), line: 2 }];
    const recorded = save("jsonl", JSON.stringify({ frames, weight: 1 }));
    utimesSync(recorded, 1e9, 1e9);
    const page = save("html", run(["flame", "--format", "html", "--source", path.dirname(file), recorded]));
    const tab = await Tab.open(t, `${pathToFileURL(page)}#function=f`);
    assert.match(await tab.text("#lines .head .name"), /^\d+\.c \(edited since, so lines may have moved\)$/);
  });

  test("the source may be the one that a source map holds", async (t) => {
    const script = save("js", "function f(){}\n");
    const map = { version: 3, sources: ["a.ts"], sourcesContent: ["function f(): void {}\n"], mappings: "AAAA" };
    writeFileSync(`${script}.map`, JSON.stringify(map));
    const callFrame = { functionName: "f", url: `file://${script}`, lineNumber: 0, columnNumber: 0 };
    const profile = JSON.stringify({ nodes: [{ id: 1, callFrame, hitCount: 3 }] });
    const folder = path.dirname(script);
    const tab = await Tab.open(t, `${draw("html", profile, "--source-maps", folder, "--source", folder)}#function=f`);
    assert.equal(await tab.text("#lines .head .name"), "a.ts (as its source map has it)");
    assert.equal((await tab.rows("#lines"))[0][2], "1 function f(): void {}");
  });

  test("an empty profile, and a URL with nonsense, give a page that works", async (t) => {
    assert.equal(await (await Tab.open(t, draw("html", ""))).text("#main"), "No samples here.");
    const keys = [
      "zoom",
      "view",
      "order",
      "colour",
      "measure",
      "during",
      "side",
      "function",
      "callers",
      "sort",
      "show",
      "lane",
      "span",
      "timeline",
    ];
    const tab = await Tab.open(t, `${draw("html", recording())}#${keys.map((key) => `${key}=constructor`).join("&")}`);
    assert.deepEqual((await listedNames(tab)).slice(0, 1), ["draw"]);
  });
});
