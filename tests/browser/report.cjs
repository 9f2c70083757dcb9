// The HTML report around its figures: the menu, a long report, and an empty one.

const assert = require("node:assert/strict");
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { LONG, PLAIN, newPage, row, run } = require("./common.cjs");

/** A tab that has opened the report as a file. */
async function open(t, html) {
  const folder = mkdtempSync(join(tmpdir(), "kid-report-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "report.html"), html);
  const page = await newPage(t);
  await page.goto(pathToFileURL(join(folder, "report.html")).href);
  return page;
}

const shownFrames = (page) => page.locator(".kid-head b:visible").allTextContents();

test("the menu leaves one frame and its sentences, and agrees with them after a reload and after Back", async (t) => {
  const page = await open(t, run(PLAIN, "html"));
  const all = await shownFrames(page);
  await page.selectOption("#filter", "Kinship");
  const leaveAndReturn = () => page.goto("about:blank").then(() => page.goBack());
  for (const step of [() => {}, () => page.reload(), leaveAndReturn]) {
    await step();
    assert.deepEqual([await page.inputValue("#filter"), await shownFrames(page)], ["Kinship", ["Kinship"]]);
    assert.deepEqual(await page.locator("mark:visible:not(.plain)").allTextContents(), ["uncle"]);
    assert.deepEqual([await page.locator(".kid:visible").count(), await page.innerText("#count")], [1, "1 of 3 sentences"]);
  }
  await page.selectOption("#filter", "");
  assert.deepEqual([await shownFrames(page), await page.innerText("#count")], [all, "3 sentences"]);
  assert.equal(await page.isVisible("#empty"), false);
});

test("a report of 5,000 sentences draws rows only where they are needed, and finds any sentence", async (t) => {
  const [head, ...figures] = run([LONG, PLAIN[0], PLAIN[2]], "html").split(/^(?=<section)/m);
  const page = await open(t, head + (figures[0] + figures[1]).repeat(2499) + figures[0] + figures[2]);
  const drawn = () => page.locator(".kid:not(:has(noscript))").count();
  assert.equal(await page.innerText("#count"), "5,000 sentences");
  assert.ok((await drawn()) < 100);

  assert.ok(await page.evaluate(() => find("her old bicycle")));
  await row(page, "Commerce_sell").waitFor();
  await page.selectOption("#filter", "Receiving");
  assert.equal(await page.innerText("#count"), "2,499 of 5,000 sentences");
  const middle = page.locator(".kid:not([hidden])").nth(1200);
  await middle.evaluate((figure) => figure.scrollIntoView());
  await row(middle, "Receiving").waitFor();
  assert.deepEqual(await shownFrames(middle), ["Receiving"]);
  assert.ok((await drawn()) < 300);
});

for (const [cause, lines, flags, reason] of [
  ["has no text", [], [], /the input has no text/],
  ["has none of the wanted frames", PLAIN, ["--only", "Killing+"], /no sentence .* --only Killing\+ keeps/],
  ["is bad", ['{"text": 5}'], ["--input-format", "jsonl"], /^1\s+This text could not be parsed: "text" must be a string[^\n]*$/],
]) {
  test(`an empty report says that its input ${cause}`, async (t) => {
    const page = await open(t, run(lines, "html", ...flags));
    assert.match(await page.innerText("main"), reason);
    assert.equal(await page.isVisible("#filter"), false);
  });
}
