// What the picture and the page have in common.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { PLAIN, tangled } from "../inputs.js";
import { CHROMIUM_ONLY, Tab, draw, run, save, shell } from "../support.js";

const PATTERNS = [
  "^free$",
  "Malloc|free",
  "(?i)malloc\\d$",
  "\\bpush\\b",
  "^[[:upper:]]\\w+[1-3]{2}$",
  "解.\\d?$",
  "^\\w-x",
  "Vec<T>",
  "^[a-z&&[^f]]+_",
  "f\\(int\\)1*$",
  "(?:re|ge)(ad|t)_?2{1,2}\\z",
  "\\p{Lu}\\D+7",
  "x\\B",
  "^[^\\d]+$",
  "\\x66r(e){2,}3",
  "\\b{start}push\\b{end}",
  "\\b{start-half}x1\\b{end-half}",
  "^\\p{Alphabetic}+$",
  "\\p{han}\\P{gc=Nd}$",
  "^\\p{uppercase letter}",
];

/** Runs in the page: the lowest contrast of any label against its frame. */
function lowestContrast() {
  const channelsOf = (/** @type {string} */ colour) => (colour.match(/\d+/g) ?? []).map((value) => Number(value) / 255);
  const paper = channelsOf(getComputedStyle(document.documentElement).backgroundColor);
  /** @param {Element} element */
  const luminance = (element) => {
    const { fill, fillOpacity } = getComputedStyle(element);
    const channels = channelsOf(fill).map((own, at) => paper[at] + (own - paper[at]) * Number(fillOpacity));
    const [red, green, blue] = channels.map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const [rects, texts] = ["#main .frames rect", "#main .labels text"].map((kind) => [
    ...document.querySelectorAll(kind),
  ]);
  const ratios = rects.map((rect, index) => luminance(rect) / luminance(texts[index]));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

for (const format of ["svg", "html"]) {
  const outwards = format === "svg" ? "ArrowUp" : "ArrowDown";
  const inwards = format === "svg" ? "ArrowDown" : "ArrowUp";

  describe(`the graph of the ${format}`, () => {
    test("a click zooms, and the root, Escape and Back undo it", async (t) => {
      const tab = await Tab.open(t, draw(format, PLAIN));
      const everyLabel = await tab.labels();
      assert.equal(everyLabel.length, 8);
      await tab.point("click", "render");
      assert.deepEqual(await tab.labels(), ["all", "main", "render", "Paint", "read"]);
      const whole = (await tab.box("all")).width;
      assert.equal((await tab.box("render")).width, whole);
      assert.ok(Math.abs((await tab.box("read")).width - whole / 3) < 1);
      assert.equal(await tab.status(), "Zoomed to 60 samples, 60.00% of all");
      await tab.point("click", "all");
      assert.deepEqual(await tab.labels(), everyLabel);
      await tab.back();
      assert.equal(await tab.status(), "Zoomed to 60 samples, 60.00% of all");
      await tab.press("Escape");
      assert.deepEqual(await tab.labels(), everyLabel);
    });

    test("a search counts each sample once, and Enter searches after the case button", async (t) => {
      const tab = await Tab.open(t, draw(format, PLAIN));
      assert.equal(await tab.search("parse|read"), "Matched 60 samples, 60.00% of all · 4 frames of 2 functions");
      assert.equal((await tab.page.$$("#main .frames .match")).length, 4);
      assert.equal(await tab.search("^all$|paint"), "Matched 0 samples, 0.00% of all · no frames");
      await tab.page.click("#ignore-case");
      await tab.press("Enter");
      assert.equal(await tab.status(), "Matched 40 samples, 40.00% of all · 1 frame of 1 function");
      assert.equal((await tab.card())[1], "Paint");
      await tab.press("Escape");
      assert.equal((await tab.page.$$(".match")).length, 0);
    });

    test("a search gives the figures of stack-grep, however little is drawn", async (t) => {
      const input = tangled();
      const tab = await Tab.open(t, draw(format, input, "--countname", "ticks"));
      for (const pattern of PATTERNS) {
        const [weight, , share] = run(["grep", "-c", "-e", pattern], input).trim().split(" ");
        assert.equal(
          (await tab.search(pattern)).split(" · ")[0],
          `Matched ${Number(weight).toLocaleString("en-US")} ticks, ${share} of all`,
          pattern,
        );
      }
    });

    test("a pattern sees control bytes, and not how they are shown", async (t) => {
      const input = Buffer.from("a\x01b 1\ncaf\xe9 2\nlit\\x01 4\n\xc2\x85z 8\nx01 16\n", "latin1");
      const tab = await Tab.open(t, draw(format, input));
      for (const pattern of ["\\x01", "x01", "^a.b$", "caf.", "(?-u:\\xe9)", "\\\\x", "\\p{Cc}", "\\x85", "^caf\\b"]) {
        const [weight] = shell(`stack-grep -c -e '${pattern}' ${save("in", input)} || true`).split(" ");
        assert.match(await tab.search(pattern), new RegExp(`^Matched ${weight} sample[^·]*·[^·]*$`), pattern);
      }
      assert.ok((await tab.labels()).includes("lit\\x01"));
    });

    test("a search fades the rest, and each step is counted and lands in view under its callers", async (t) => {
      const tab = await Tab.open(t, draw(format, tangled()), { width: 400 });
      const [, count] = /· ([\d,]+) frames/.exec(await tab.search("^free1")) ?? [];
      const opacityOf = (/** @type {string} */ selector) =>
        tab.page.$eval(`#main .frames ${selector}`, (frame) => Number(getComputedStyle(frame).fillOpacity));
      assert.deepEqual([await opacityOf(".match"), (await opacityOf("rect[fill]")) < 0.5], [1, true]);
      await tab.press("Enter");
      for (let step = 1; step <= 20; step += 1) {
        assert.equal(await tab.text("#match-count"), `${step} of ${count}`);
        assert.match((await tab.card())[1], /^free1/);
        const [frame, view] = [await tab.rect("#main .cursor:not(.pointed)"), await tab.rect("#main")];
        const callerTop = frame.top + (format === "svg" ? 16 : -18);
        assert.ok(frame.width >= 40 && frame.left >= view.left - 2 && frame.right <= view.right + 2, `step ${step}`);
        for (const top of [frame.top, callerTop]) {
          assert.ok(top >= Math.max(0, view.top) - 2 && top + 15 <= Math.min(700, view.bottom), `step ${step}`);
        }
        await (step % 2 ? tab.press("n") : tab.page.click("#next-match"));
      }
      await tab.press("N", "N");
      assert.equal(await tab.text("#match-count"), `19 of ${count}`);
      await tab.back();
      assert.doesNotMatch(await tab.status(), /Zoomed/);
    });

    test("what is copied is the frame under the pointer, or else the one with the outline", async (t) => {
      const tab = await Tab.open(t, draw(format, PLAIN));
      await tab.point("click", "render");
      await tab.point("click", "Paint");
      await tab.page.mouse.move(0, 0);
      await tab.back();
      assert.equal(await tab.copied(() => tab.page.click("#copy-name")), "render");
      assert.ok(Math.abs((await tab.rect("#main .cursor:not(.pointed)")).top - (await tab.box("render")).y) <= 2);
      await tab.point("move", "read");
      assert.equal(await tab.copied(() => tab.press("c")), "read");
      await tab.page.mouse.move(0, 0);
      assert.equal(await tab.copied(() => tab.page.click("#copy-stack")), "main;render");
    });

    test("Enter zooms, whichever button was clicked last", async (t) => {
      const tab = await Tab.open(t, draw(format, PLAIN));
      await tab.point("click", "main");
      await tab.page.click(format === "svg" ? "#copy-name" : "#order [value=alnum]");
      await tab.press(outwards, "Enter");
      assert.equal(await tab.status(), "Zoomed to 60 samples, 60.00% of all");
      await tab.point("move", "read");
      await tab.press("Enter");
      assert.equal(await tab.status(), "Zoomed to 20 samples, 20.00% of all");
    });

    for (const width of [400, 1200]) {
      test(`a click leaves its row under the pointer, and a scroll no stale card, at ${width} pixels`, async (t) => {
        const names = Array.from({ length: 90 }, (_, at) => `level${at}`);
        const tab = await Tab.open(t, `${draw(format, `${names.join(";")} 3\nother 1\n`)}#search=level5`, { width });
        const before = await tab.box("level11");
        await tab.point("click", "level11");
        await tab.drawn();
        assert.equal((await tab.box("level11")).y, before.y);
        assert.equal((await tab.card())[1], "level11");
        await tab.page.$eval("#main", (graph, pixels) => graph.scrollBy(0, pixels), format === "svg" ? -48 : 54);
        await tab.drawn();
        assert.equal((await tab.card())[1], "level14");
      });
    }

    test("gain and loss have roots of their own, and keep their signs", async (t) => {
      const tab = await Tab.open(t, draw(format, "space/bytes\nmain;alloc 1024\nmain;free -3072\n"));
      assert.deepEqual((await tab.labels()).slice(0, 3), ["all", "[freed]", "[grew]"]);
      await tab.point("move", "free");
      assert.deepEqual((await tab.card()).slice(1, 4), ["free", "total", "−3 KiB of space, −75.00% of all change"]);
      assert.equal(await tab.copied(() => tab.press("s")), "main;free");
      assert.equal(await tab.search("e"), "Matched −3 KiB of space, 75.00% of all change · 1 frame of 1 function");
    });

    test("a profile of many blocks of stacks is searched whole", async (t) => {
      const input = Array.from({ length: 40_000 }, (_, at) => `main;a${at % 200};b${Math.floor(at / 200)} 1\n`);
      const tab = await Tab.open(t, draw(format, input.join("")));
      assert.equal(await tab.search("^b7$"), "Matched 200 samples, 0.50% of all · 200 frames of 1 function");
    });

    test("no pattern freezes it, and a broken one is taken literally", async (t) => {
      const noise = Array.from({ length: 20_000 }, (_, at) => (at * at * 7919).toString(2)).join("");
      const tab = await Tab.open(t, draw(format, `${"a".repeat(5000)}! 1\nf(int) 1\n${noise} 798\n`));
      // 1 of 800 is a tie, which stack-grep rounds to the even digit.
      assert.equal(await tab.search("(a+)+!$"), "Matched 1 sample, 0.12% of all · 1 frame of 1 function");
      assert.equal(await tab.search("(a+)+$"), "Matched 0 samples, 0.00% of all · no frames");
      assert.match(await tab.search("1[01]{40}x"), /literally, since it takes too long/);
      assert.match(await tab.search("((a{999}){999}){999}"), /literally, since it is too large/);
      assert.match(await tab.search("(".repeat(9999)), /literally, since groups nest/);
      assert.match(
        await tab.search("f(i"),
        /^Matched 1 sample, 0.12% of all .* literally, since a group is not closed$/,
      );
    });

    test("zooming reaches a frame among thousands that are too thin to draw", async (t) => {
      const input = Array.from({ length: 5000 }, (_, at) => `main;f${at + 1000};leaf 1\n`).join("");
      const tab = await Tab.open(t, draw(format, input));
      const main = await tab.box("main");
      for (let click = 0; click < 2; click += 1) {
        await tab.page.mouse.click(main.x + 1, main.y + main.height / 2 + (format === "svg" ? -16 : 18));
      }
      assert.deepEqual(await tab.labels(), ["all", "main", "f1000", "leaf"]);
      await tab.back();
      assert.equal(await (await Tab.open(t, await tab.url())).status(), await tab.status());
    });

    test("a link keeps the zoom and the search, and opens with its frame in view", async (t) => {
      const url = draw(format, `${Array.from({ length: 300 }, (_, at) => `f${at}`).join(";")} 1\nother 1\n`);
      const tab = await Tab.open(t, `${url}#zoom=main-200&search=${encodeURIComponent("^f250$|#& +")}`);
      assert.match(
        await tab.status(),
        /^Matched 1 sample, 50.00% of all .* Zoomed to 1 sample, 50.00% of all · 100.00% of it matches$/,
      );
      await tab.point("click", "f205");
      const copy = await Tab.open(t, await tab.url());
      await copy.point("move", "f205");
      assert.equal((await copy.card())[1], "f205");
      assert.equal(await copy.status(), await tab.status());
      assert.equal((await (await Tab.open(t, `${url}#zoom=main-9.9~0&search=%`)).labels())[0], "all");
    });

    test("the keyboard reaches every frame, and copies names and stacks", async (t) => {
      const tab = await Tab.open(t, draw(format, PLAIN, "--order", "alnum"));
      const reached = async () => (await tab.card())[1];
      await tab.press(outwards, outwards, outwards);
      assert.equal(await reached(), "render");
      await tab.press("ArrowLeft", "ArrowLeft", "Enter");
      assert.equal(await tab.status(), "Zoomed to 40 samples, 40.00% of all");
      await tab.press(outwards, outwards);
      assert.equal(await tab.copied(() => tab.press("c")), "read");
      assert.equal(await tab.copied(() => tab.press("s")), "main;parse;parse;read");
      await tab.press(inwards, "Escape", "/");
      await tab.page.keyboard.type("Paint|render");
      await tab.press("Enter");
      assert.equal(await reached(), "render");
      await tab.press("n");
      assert.equal(await reached(), "Paint");
      await tab.press("N", "N");
      assert.equal(await reached(), "Paint");
    });

    test("weights are scaled and named as the binary does it", async (t) => {
      const weights = [1, 999, 1125, 999_500, 1_630_000_000, 7_200_000_000_000];
      for (const header of ["cpu/nanoseconds", "space/bytes"]) {
        const input = `${header}\n${weights.map((weight, at) => `f${at} ${weight}\n`).join("")}`;
        const picture = run(["flame", "--minwidth", "0"], input);
        const tab = await Tab.open(t, draw(format, input));
        for (const at of weights.keys()) {
          const [, caption] = new RegExp(`<title>f${at} \\((.*)\\)`).exec(picture) ?? [];
          assert.equal((await tab.search(`f${at}`)).split(" · ")[0], `Matched ${caption} of all`);
        }
      }
    });

    test("in a reversed graph the leaves have self weight, and their callers none", async (t) => {
      const tab = await Tab.open(t, draw(format, PLAIN, "--reverse", "--nametype", "Step:"));
      await tab.point("move", "read");
      assert.deepEqual(await tab.card(), [
        "Step: ",
        "read",
        "total",
        "50 samples, 50.00% of all",
        "self",
        "50 samples, 50.00% of all",
      ]);
      await tab.point("move", "render");
      assert.equal((await tab.card()).length, 4);
    });

    test("a flame chart keeps its order, and a zoom tells namesakes apart", async (t) => {
      const tab = await Tab.open(t, draw(format, "m;a;x 1\nm;b 1\nm;a;y 2\n", "--flamechart"));
      assert.deepEqual(await tab.labels(), ["all", "m", "a", "b", "a", "x", "y"]);
      await tab.point("click", "y");
      assert.deepEqual(await tab.labels(), ["all", "m", "a", "y"]);
    });

    test("hostile names stay text", async (t) => {
      const name = `</script><img src=x onerror=alert(1)>]]>&" (1 samples, 2%)`;
      const input = Buffer.concat([Buffer.from(`${name} 9\n`), Buffer.from("\x01\xe9 1\n", "latin1")]);
      const tab = await Tab.open(t, draw(format, input, "--title", name, "--nametype", name, "--fonttype", name));
      assert.deepEqual((await tab.labels()).sort(), [name, "\\x01\\xe9", "all"]);
      await tab.point("click", name);
      await tab.press("f");
      await tab.search(name);
      assert.equal(await tab.page.title(), name);
      assert.equal((await tab.page.$$("img, parsererror")).length, 0);
    });

    test("a stack of 100,000 frames opens on its root, and a search leads to its leaf", async (t) => {
      const tab = await Tab.open(t, draw(format, `${"deep;".repeat(99_999)}leaf 1\n`));
      await tab.point("move", "all");
      assert.equal((await tab.card())[1], "all");
      await tab.search("leaf");
      await tab.press("Enter", "Enter");
      await tab.point("move", "leaf");
      assert.equal((await tab.card())[1], "leaf");
    });

    test("nothing sticks out at 400 pixels", async (t) => {
      const tab = await Tab.open(t, `${draw(format, tangled())}#search=free&function=free`, { width: 400 });
      const right = await tab.page.$$eval("#app :is(button, input, select, .graph, #status)", (parts) =>
        Math.max(...parts.map((part) => part.getBoundingClientRect().right)),
      );
      assert.ok(right > 350 && right <= 400, String(right));
    });

    for (const scheme of ["light", "dark"]) {
      test(`labels are legible on every colour in the ${scheme} scheme`, CHROMIUM_ONLY, async (t) => {
        const names = Array.from({ length: 11 }, (_, at) => `p${at}::f;f${at}_[${"kjiw"[at % 4]}]`);
        const plain = ["hot", "blue", "package"].map((palette) =>
          draw(format, `${names.join(";")};-- 1\n`, "--colors", palette),
        );
        const everyStep = Array.from({ length: 13 }, (_, at) => `f${at} 100 ${70 + 5 * at}\n`).join("");
        for (const url of [...plain, draw(format, everyStep)]) {
          const tab = await Tab.open(t, `${url}#function=p1::f`, { scheme });
          const { page } = tab;
          const paper = await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
          assert.equal(paper, scheme === "light" ? "rgb(255, 255, 255)" : "rgb(20, 23, 28)");
          for (const search of ["", "f3"]) {
            await tab.search(search);
            const contrast = await page.evaluate(lowestContrast);
            assert.ok(contrast >= 4.5, `${url} ${search}: ${contrast}`);
          }
        }
      });
    }
  });
}
