// What only the SVG does.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { DIFF, PLAIN } from "../inputs.js";
import { CHROMIUM_ONLY, Tab, draw, save } from "../support.js";

describe("the picture", () => {
  test("vanished stacks can be pointed at, searched and zoomed", async (t) => {
    const tab = await Tab.open(t, draw("svg", DIFF));
    await tab.point("move", "slow");
    const change = [
      "before",
      "20 samples, 20.00% of before",
      "after",
      "70 samples, 35.00% of after",
      "change",
      "+50 samples, +250.00%",
    ];
    assert.deepEqual((await tab.card()).slice(2, 8), change);

    assert.deepEqual(await tab.labels("vanished"), ["all", "main", "old", "inner"]);
    await tab.point("move", "old", "vanished");
    assert.deepEqual((await tab.card()).slice(1, 4), ["old", "vanished", "10 samples, 10.00% of before"]);
    assert.match(
      await tab.search("fast|inner"),
      /^Matched 30 samples, 15.00% of after .* Vanished: 10 samples, 10.00% of before$/,
    );

    const narrow = await tab.box("old", "vanished");
    await tab.point("click", "old", "vanished");
    assert.equal((await tab.box("all")).width, narrow.width);
    await tab.page.click("#reset");
    assert.equal((await tab.box("old", "vanished")).width, narrow.width);
  });

  test("the width follows the window unless it is given", async (t) => {
    assert.equal((await (await Tab.open(t, draw("svg", PLAIN), { width: 500 })).box("all")).width, 490);
    assert.equal((await (await Tab.open(t, draw("svg", PLAIN, "--width", "800"))).box("all")).width, 784);
  });

  test("it fills a tall window, and says how to copy a stack", async (t) => {
    const tab = await Tab.open(t, draw("svg", PLAIN), { height: 1400 });
    assert.ok((await tab.rect("#main")).height > 1200);
    assert.match(await tab.status(), /s the stack/);
  });

  test("on a phone its text has its own size", CHROMIUM_ONLY, async (t) => {
    const { page } = await Tab.open(t, draw("svg", PLAIN), { width: 400, isPhone: true });
    await page.waitForFunction(() => window.innerWidth === 400 && window.visualViewport?.scale === 1);
  });

  test("the script labels and colours frames as the binary does", CHROMIUM_ONLY, async (t) => {
    const names = ["app::Lexer<a::b>::read_token", "java.util.HashMap.get_[j]", "app::parse::h0123456789abcdef"];
    names.push("parse:src/Main.c:12", "解析::解析解析解析解析", "a::run::{{closure}}", "void a::b(c::d)", "A:::b");
    names.push("<std::fs::File<fn() -> u8> as io::Read<T>>::read", "std::ostream::operator<<");
    names.push("net/http.(*conn).serve", "org.example.FirstVeryLongWorkerName.run", "run (/srv/app/orders.py:120)");
    const widths = [3, 6, 9, 12, 17, 26];
    const lines = names.flatMap((name, at) => widths.map((width) => `${at}-${width};${name} ${width}\n`));
    /** @param {Tab} tab */
    const looks = async (tab) => ({
      labels: (await tab.labels()).sort(),
      paints: new Set(
        await tab.page.$$eval("#main .frames > *", (parts) => parts.map((part) => getComputedStyle(part).fill)),
      ),
    });
    for (const url of [draw("svg", lines.join(""), "--width", "4700"), draw("svg", DIFF)]) {
      const still = await looks(await Tab.open(t, url, { isStill: true }));
      assert.ok(still.labels.length > 4);
      assert.deepEqual(await looks(await Tab.open(t, url)), still);
    }
  });

  test("as an image it keeps its proportions at any width", CHROMIUM_ONLY, async (t) => {
    const url = draw("svg", PLAIN);
    const host = save("html", `<!doctype html><img src="${url}"><img src="${url}" width="400">`);
    const { page } = await Tab.open(t, pathToFileURL(host).href, { isStill: true });
    const [natural, small] = await page.$$eval("img", (images) =>
      images.map(({ width, height }) => ({ width, height })),
    );
    assert.deepEqual([natural.width, small.height], [1200, Math.round(natural.height / 3)]);
  });
});
