// The picture in a real browser.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { test } from "node:test";
import { box, card, draw, labels, open, point, save, status } from "./support.js";

const PLAIN = "main;parse;parse;read 30\nmain;parse 10\nmain;render;read 20\nmain;render;Paint 40\n";
const EVERY_LABEL = ["all", "main", "parse", "parse", "read", "render", "Paint", "read"];
const DIFF = "main;keep 50 100\nmain;slow 20 70\nmain;fast 20 30\nmain;old;inner 10 0\n";

/**
 * @param {Page} page
 * @param {string} text
 */
async function search(page, text) {
  await page.keyboard.press("/");
  await page.keyboard.insertText(text);
  return status(page);
}

test("a click zooms, and the button, the root and Back undo it", async (t) => {
  const page = await open(t, draw(PLAIN));
  await point(page, "click", "render");
  assert.deepEqual(await labels(page), ["all", "main", "render", "Paint", "read"]);
  assert.deepEqual([(await box(page, "render")).width, (await box(page, "read")).width], [1176, 392]);
  assert.equal(Math.round((await box(page, "read")).x), 12 + 784);
  assert.equal(await page.locator(".frames rect:visible").count(), 5);
  assert.equal(await status(page), "Zoomed to 60 samples, 60.00%");

  await page.locator("#reset").click();
  assert.deepEqual(await labels(page), EVERY_LABEL);
  await page.goBack();
  await page.locator("#reset:enabled").waitFor();
  await point(page, "click", "all");
  assert.deepEqual(await labels(page), EVERY_LABEL);
});

test("a search counts each sample once", async (t) => {
  const page = await open(t, draw(PLAIN));
  assert.equal(await search(page, "parse|read"), "Matched 60 samples, 60.00%");
  assert.equal(await page.locator(".frames .match").count(), 4);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".match").count(), 0);
  assert.equal(await search(page, "^all$|paint"), "Matched 0 samples, 0.00%");
  await page.locator("#ignore-case").click();
  assert.equal(await status(page), "Matched 40 samples, 40.00%");
});

test("a broken expression is taken literally", async (t) => {
  const page = await open(t, draw("f(int) 1\ng 3\n"));
  assert.match(await search(page, "f(i"), /literally · Matched 1 samples, 25.00%$/);
});

test("the URL keeps the zoom and the search", async (t) => {
  const page = await open(t, draw(PLAIN));
  await point(page, "click", "render");
  await search(page, "^read$|#& +");
  const copy = await open(t, page.url());
  assert.equal(await copy.locator("#search").evaluate((/** @type {HTMLInputElement} */ input) => input.value), "^read$|#& +");
  assert.equal(await status(copy), "Matched 50 samples, 50.00% · Zoomed to 60 samples, 60.00% · 33.33% of it matches");
  assert.deepEqual(await labels(await open(t, `${draw(PLAIN)}#zoom=main-99&search=%`)), EVERY_LABEL);
});

test("hovering shows the name, total, self, share and unit", async (t) => {
  const page = await open(t, draw(PLAIN, "--countname", "ms (wall, all)", "--nametype", "Step:"));
  await point(page, "move", "parse");
  const weights = ["total", "40 ms (wall, all), 40.00%", "self", "10 ms (wall, all), 10.00%"];
  assert.deepEqual(await card(page), ["Step: ", "parse", ...weights]);
  await page.mouse.move(600, 2);
  assert.deepEqual(await card(page), []);
});

test("the keyboard reaches every frame", async (t) => {
  const page = await open(t, draw(PLAIN));
  /** @param {string[]} keys */
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return (await card(page))[1];
  };
  assert.equal(await press("ArrowUp", "ArrowUp", "ArrowUp"), "render");
  assert.equal(await press("ArrowLeft", "ArrowLeft"), "parse");
  await press("Enter");
  assert.equal(await status(page), "Zoomed to 40 samples, 40.00%");
  assert.equal(await press("ArrowRight", "ArrowDown"), "main");
  await press("Escape");
  assert.deepEqual(await labels(page), EVERY_LABEL);
  await search(page, "Paint|render");
  assert.deepEqual([await press("Enter"), await press("n"), await press("N")], ["render", "Paint", "render"]);
});

test("search and zoom say when the graph is thinned", async (t) => {
  const page = await open(t, draw("a;hit 50\na;thin;hit 2\nb;hit 48\n", "--minwidth", "5%"));
  assert.match(await search(page, "hit"), /^Matched 98 samples, 98.00% \(thinned graph: .* could add 2.00%\)$/);
  await page.keyboard.press("Escape");
  await point(page, "click", "a");
  assert.match(await status(page), /thinned graph: 3.85% of this view/);
});

test("vanished stacks can be hovered, searched and zoomed", async (t) => {
  const page = await open(t, draw(DIFF));
  await point(page, "move", "slow");
  const change = ["before", "20 samples, 20.00%", "after", "70 samples, 35.00%", "change", "+50 samples, +250.00%"];
  assert.deepEqual((await card(page)).slice(2, 8), change);

  assert.deepEqual(await labels(page, "vanished"), ["all", "main", "old", "inner"]);
  await point(page, "move", "old", "vanished");
  assert.deepEqual((await card(page)).slice(1, 4), ["old", "vanished", "10 samples, 10.00%"]);
  const found = "Matched 30 samples, 15.00% of after · Vanished: 10 samples, 10.00% of before";
  assert.equal(await search(page, "fast|inner"), found);

  const narrow = await box(page, "old", "vanished");
  await point(page, "click", "old", "vanished");
  const [wide, main] = [await box(page, "old", "vanished"), await box(page, "all")];
  assert.deepEqual([narrow.width, wide.width, main.width], [264, 894, 264]);
  assert.ok(main.x + main.width < wide.x);
});

test("hostile names stay text", async (t) => {
  const name = `</script><img src=x onerror=alert(1)>]]>&" (1 samples, 2%)`;
  const input = Buffer.concat([Buffer.from(`${name} 9\n`), Buffer.from("\x01\xe9 1\n", "latin1")]);
  const page = await open(t, draw(input, "--title", name, "--nametype", name, "--fonttype", name));
  assert.deepEqual(await labels(page), ["all", "\\x01\\xe9", name]);
  await point(page, "click", name);
  await point(page, "move", name);
  assert.deepEqual((await card(page)).slice(0, 2), [`${name} `, name]);
  await search(page, name);
  await page.reload();
  assert.equal(await page.title(), name);
  assert.equal(await page.locator("img, parsererror").count(), 0);
});

test("the width follows the window unless it is given", async (t) => {
  const page = await open(t, draw(PLAIN));
  await page.setViewportSize({ width: 500, height: 600 });
  assert.equal((await box(page, "all")).width, 490);
  assert.equal((await box(await open(t, draw(PLAIN, "--width", "800")), "all")).width, 784);
});

test("a deep graph keeps its controls in sight, and an empty one has none", async (t) => {
  const page = await open(t, draw(`${"deep;".repeat(99_999)}f 1\n`));
  assert.match((await page.locator(".note").textContent()) ?? "", /depth 1,000 of 100,000/);
  await page.keyboard.press("ArrowUp");
  const [bar, root] = [await page.locator("#bar").boundingBox(), await box(page, "all")];
  assert.ok(bar && root.y > 0 && root.y + root.height <= bar.y + 1 && bar.y + bar.height <= 601);
  assert.equal(await (await open(t, draw(""))).locator("#bar").count(), 0);
});

test("the script labels frames as the binary does", async (t) => {
  const names = ["app::Lexer<a::b>::read_token", "java.util.HashMap.get_[j]", "app::parse::h0123456789abcdef"];
  names.push("parse:src/Main.c:12", "解析::解析解析解析解析", "a::run::{{closure}}", "void a::b(c::d)", "A:::b");
  const widths = [3, 6, 9, 12, 17, 26];
  const lines = names.flatMap((name, at) => widths.map((width) => `${at}-${width};${name} ${width}\n`));
  const url = draw(lines.join(""), "--width", "4700");
  const still = await labels(await open(t, url, { javaScriptEnabled: false }));
  assert.ok(still.includes("…read_token"));
  assert.deepEqual(await labels(await open(t, url)), still);
});

test("as an image it keeps its proportions at any width", async (t) => {
  const url = draw(PLAIN);
  const page = await open(t, save("html", `<!doctype html><img src="${url}"><img src="${url}" width="400">`));
  const [natural, small] = await Promise.all([0, 1].map((at) => page.locator("img").nth(at).boundingBox()));
  assert.ok(natural && small);
  assert.deepEqual([natural.width, Math.round(small.height)], [1200, Math.round(natural.height / 3)]);
});

/** Runs in the page: the lowest contrast of any label against its frame. */
function lowestContrast() {
  /** @param {Element} element */
  const luminance = (element) => {
    const channels = (getComputedStyle(element).fill.match(/\d+/g) ?? []).map((value) => Number(value) / 255);
    const [red, green, blue] = channels.map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const [rects, texts] = [".frames rect", ".labels text"].map((kind) => [...document.querySelectorAll(kind)]);
  const ratios = rects.map((rect, index) => luminance(rect) / luminance(texts[index]));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  test(`labels are legible on every colour in the ${colorScheme} scheme`, async (t) => {
    const names = Array.from({ length: 60 }, (_, at) => [`f${at}`, `f${at}_[k]`, `f${at}_[j]`, `f${at}_[i]`]).flat();
    const plain = ["hot", "red", "yellow", "purple", "blue"].map((palette) =>
      draw(`${names.join(";")};-- 1\n`, "--colors", palette),
    );
    const everyStep = Array.from({ length: 13 }, (_, at) => `f${at} 100 ${70 + 5 * at}\n`).join("");
    const diff = draw(`${everyStep}gone 1 0\n`);
    const page = await open(t, diff, { colorScheme });
    const paper = await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    assert.equal(paper, colorScheme === "light" ? "rgb(255, 255, 255)" : "rgb(20, 23, 28)");
    for (const url of [...plain, diff]) {
      await page.goto(`${url}#search=f3$`);
      const contrast = await page.evaluate(lowestContrast);
      assert.ok(contrast >= 4.5, `${url}: ${contrast}`);
    }
  });
}
