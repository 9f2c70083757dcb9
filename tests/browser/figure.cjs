// A sentence's figure, as the report shows it.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { test } = require("node:test");
const axe = require("axe-core");
const { KID_INFER, LONG, MARKUP, PICTURES, PLAIN, newPage, overflows, row, run, save } = require("./common.cjs");

const DENIED = "Police said the rebels did not attack the town on Monday.";
const HEBREW = "BBC: שלום לכל העולם.";
const UNBROKEN = `They visited ${"w".repeat(300)} today.`;

async function open(t, lines, width, options) {
  const page = await newPage(t, width, options);
  await page.setContent(run(lines, "html"));
  return page;
}

const openAll = (page) => page.locator("details").evaluateAll((all) => all.forEach((each) => (each.open = true)));

for (const [size, width] of [["narrow", 320], ["wide", 1100]]) {
  for (const colorScheme of ["light", "dark"]) {
    test(`figures fit a ${size}, ${colorScheme} window, are accessible, and keep text as text`, async (t) => {
      const page = await newPage(t, width, { colorScheme });
      const [requests, lines] = [[], [DENIED, LONG, MARKUP, UNBROKEN, HEBREW]];
      page.on("request", (request) => requests.push(request.url()));
      await page.setContent(run(lines, "html"));
      await page.addStyleTag({ content: "main .kid { content-visibility: visible }" });
      await save(page, `${size}-${colorScheme}`);
      assert.equal(await overflows(page), false);
      await openAll(page);
      assert.equal(await overflows(page), false);

      const background = await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
      assert.equal(background === "rgb(255, 255, 255)", colorScheme === "light");
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => axe.run());
      assert.deepEqual(violations.map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary]), []);
      assert.deepEqual(await page.locator(".kid-text").allTextContents(), lines);
      assert.deepEqual([await page.title(), await page.locator("img").count(), requests], ["Frames", 0, []]);
    });
  }
}

test("the sentence can be copied and found across its marks, and runs right to left where it should", async (t) => {
  const page = await open(t, [LONG, HEBREW, "שלום is what she said."]);
  await page.locator(".kid-text").first().selectText();
  assert.equal(await page.evaluate(() => getSelection().toString()), LONG);
  await page.evaluate(() => getSelection().removeAllRanges());
  assert.ok(await page.evaluate(() => find("ended, several investors told reporters")));
  const directions = await page.locator(".kid-text").evaluateAll((all) => all.map((p) => getComputedStyle(p).direction));
  assert.deepEqual(directions, ["ltr", "rtl", "ltr"]);
});

test("events come first, and each row holds its own frame's roles and no others", async (t) => {
  const page = await open(t, [LONG]);
  const { frames } = JSON.parse(run([LONG], "jsonl"));
  const [events, others] = [true, false].map((event) => frames.filter((frame) => frame.event === event));
  assert.ok(events.length > 1 && others.length > 1);
  assert.deepEqual(await page.locator(".kid-head b:visible").allTextContents(), events.map(({ name }) => name));

  await page.click(".kid-others > summary");
  const rows = await page.locator(".kid-frame:visible").evaluateAll((all) =>
    all.map((each) => [...each.querySelectorAll(".kid-parts > span")].map((role) => role.textContent.replace(/\? \d+%/, ""))),
  );
  assert.deepEqual(rows, [...events, ...others].map(({ elements }) => elements.map(({ name, text }) => `${name} ${text}`)));
});

for (const [way, options, press] of [
  ["a mouse", {}, (summary) => summary.click()],
  ["touch", { hasTouch: true }, (summary) => summary.tap()],
  ["the keyboard", {}, (summary) => summary.press("Enter")],
  ["no script, as in a notebook", { javaScriptEnabled: false }, (summary) => summary.click()],
]) {
  test(`several rows open to their definitions, scores and status with ${way}`, async (t) => {
    const page = await open(t, [DENIED], 360, options);
    const attack = JSON.parse(run([DENIED], "jsonl")).frames.find(({ name }) => name === "Attack");
    const entry = JSON.parse(execFileSync(KID_INFER, ["inspect", "Attack", "--json"]));
    assert.ok(!(await page.innerText("main")).includes(entry.definition));
    for (const frame of ["Statement", "Attack"]) await press(row(page, frame).locator("summary"));
    assert.equal(await page.locator(".kid-frame > div:visible").count(), 2);

    const shown = await row(page, "Attack").innerText();
    const definitions = attack.elements.map(({ name }) => entry.elements.find((each) => each.name === name).definition);
    for (const wanted of [entry.definition, ...definitions.map((each) => each.replace("This FE", "")), "Negated", "Reported by Police"]) {
      assert.ok(shown.includes(wanted), `${wanted} is not in ${shown}`);
    }
    const percents = shown.match(/\d+(?=%)/g);
    for (const { score } of [attack, ...attack.elements]) assert.ok(percents.some((p) => Math.abs(p - 100 * score) < 0.51));
  });
}

test("a screen reader hears a row's frame, score, status and roles, and whether it is open", async (t) => {
  const page = await open(t, [DENIED]);
  await row(page, "Attack").locator("summary").click();
  const { nodes } = await (await page.context().newCDPSession(page)).send("Accessibility.getFullAXTree");
  const isOpen = ({ properties }) => properties?.some(({ name, value }) => name === "expanded" && value.value);
  const [heard, ...more] = nodes.filter(isOpen).map(({ name }) => name.value);
  assert.match(heard, /^Attack \d+% negated reported Assailant the rebels attack Victim the town/);
  assert.deepEqual(more, []);
});

test("a marked word opens and closes its row, even a folded one, and is lit meanwhile", async (t) => {
  const page = await open(t, [DENIED]);
  const word = page.locator("mark.kid-thing").last();
  const meaning = page.locator(`.kid-frame[data-index="${await word.getAttribute("data-index")}"] > div`);
  await word.click();
  await page.locator(".kid-lit", { hasText: await word.textContent() }).waitFor();
  assert.equal(await meaning.isVisible(), true);
  await word.click();
  await page.locator(".kid-lit").waitFor({ state: "detached" });
  assert.equal(await meaning.isVisible(), false);
});

test("a weak guess is drawn hollow and dashed", async (t) => {
  const page = await open(t, [PLAIN[0]]);
  const receiving = row(page, "Receiving");
  const looks = () =>
    receiving.locator(".kid-target, .kid-actor bdi").evaluateAll((all) =>
      all.map((each) => getComputedStyle(each)).map((s) => [s.borderStyle, s.backgroundColor === "rgba(0, 0, 0, 0)"]),
    );
  assert.deepEqual(await looks(), [["solid", false], ["solid", false]]);
  await receiving.evaluate((each) => [each, each.querySelector(".kid-actor")].forEach((e) => e.classList.add("kid-weak")));
  assert.deepEqual(await looks(), [["dashed", true], ["dashed", true]]);
});

test("the picture for the docs", { skip: !PICTURES }, async (t) => {
  const page = await open(t, [`${DENIED.slice(0, -1)}, but may return to steal horses.`], 800, { deviceScaleFactor: 1.5 });
  await page.addStyleTag({ content: "header, .kid-origin { display: none } body { padding-block: 0 }" });
  await row(page, "Attack").evaluate((attack) => (attack.open = true));
  await page.locator(".kid-lit").waitFor();
  await page.locator("body").screenshot({ path: `${PICTURES}/parse.png` });
});
