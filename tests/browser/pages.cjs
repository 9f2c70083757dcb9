// The HTML output and the server's page, in a real browser. `.ci/checks/browser` runs this.

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const { createInterface } = require("node:readline");
const { after, before, test } = require("node:test");
const { chromium } = require("playwright-core");

const { KID_INFER, CHROMIUM, PICTURES } = process.env;
const PLAIN = [
  "He received the book as a gift from his uncle.",
  "Rebels attacked the village at dawn and stole forty horses.",
  "She sold her old bicycle to a neighbour because she needed the money.",
];
const LONG =
  "After the meeting ended, several investors told reporters that they expected prices to fall again before the " +
  "summer, although the company had hired forty engineers and still hoped to open a second factory near the coast.";
const MARKUP = `She sold <img src=x onerror="document.title='ran'"> & </textarea><script>document.title='ran'</script>.`;
const UNBROKEN = `They visited ${"w".repeat(300)} today.`;

let browser;
before(async () => {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath: CHROMIUM, args });
});
after(() => browser.close());

function parse(lines, format) {
  return execFileSync(KID_INFER, ["--input-format", "lines", "--format", format], { input: lines.join("\n") }).toString();
}

async function newPage(t, width, options = {}) {
  const page = await browser.newPage({ viewport: { width, height: 800 }, ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  return page;
}

async function save(page, name) {
  if (PICTURES) await page.screenshot({ path: `${PICTURES}/${name}.png`, fullPage: true });
}

const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

for (const [size, width] of [["narrow", 360], ["wide", 1100]]) {
  for (const colorScheme of ["light", "dark"]) {
    test(`the output fits a ${size}, ${colorScheme} window, and its text stays text`, async (t) => {
      const page = await newPage(t, width, { colorScheme });
      const requests = [];
      page.on("request", (request) => requests.push(request.url()));
      await page.setContent(parse([...PLAIN, LONG, MARKUP, UNBROKEN], "html"));
      await save(page, `${size}-${colorScheme}`);

      assert.equal(await overflows(page), false);
      assert.equal(await page.locator(".kid-figure").first().isVisible(), size === "wide");
      const background = await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
      assert.equal(background === "rgb(255, 255, 255)", colorScheme === "light");
      assert.equal(await page.locator(".kid-list p").nth(4).textContent(), MARKUP);
      assert.deepEqual([await page.title(), await page.locator("img").count(), requests], ["Frames", 0, []]);
    });
  }
}

test("each label is under its words, and no two labels meet", async (t) => {
  const page = await newPage(t, 1100);
  await page.setContent(parse([PLAIN[0], LONG], "html"));
  const boxes = (locator) => locator.evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));

  const first = page.locator(".kid-figure").first();
  const words = await boxes(first.locator(".kid-word"));
  const receiving = JSON.parse(parse([PLAIN[0]], "jsonl")).frames.find(({ name }) => name === "Receiving");
  const roles = await boxes(first.locator('[data-frame="Receiving"] .kid-role'));
  assert.ok(roles.length > 0);
  assert.deepEqual(
    roles.map(({ left, right }) => [left, right]),
    receiving.elements.map(({ span }) => [words[span[0]].left, words[span[1] - 1].right]),
  );

  const labels = await boxes(page.locator(".kid-figure :is(.kid-target, .kid-role)"));
  const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  assert.ok(!labels.some((a) => labels.some((b) => meet(a, b))));
});

test("the filter leaves one frame, and only its sentences", async (t) => {
  const page = await newPage(t, 1100);
  await page.setContent(parse(PLAIN, "html"));
  await page.selectOption("#filter", "Receiving");
  assert.equal(await page.locator(".kid:visible").count(), 1);
  assert.deepEqual(await page.locator(".kid-figure .kid-target:visible").allTextContents(), ["Receiving"]);
  await page.selectOption("#filter", "");
  assert.equal(await page.locator(".kid:visible").count(), PLAIN.length);
});

test("the server's page draws what is typed, and says what goes wrong", async (t) => {
  const server = spawn(KID_INFER, ["serve", "--port", "0", "--max-body", "1000"], { stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => server.kill());
  const [line] = await once(createInterface(server.stderr), "line");
  const page = await newPage(t, 1100);
  await page.goto(line.replace("listening on ", ""));
  await page.locator(".kid-figure .kid-target", { hasText: "Receiving" }).waitFor();

  await page.fill("#text", PLAIN[2]);
  await page.locator(".kid-figure .kid-target", { hasText: "Commerce_sell" }).waitFor();
  await page.click("summary");
  await page.locator("#json", { hasText: '"name": "Commerce_sell"' }).waitFor();
  await page.click("summary");
  await save(page, "server-wide");
  await page.setViewportSize({ width: 360, height: 800 });
  await save(page, "server-narrow");
  assert.equal(await overflows(page), false);

  await page.fill("#text", MARKUP);
  await page.locator(".kid-list p", { hasText: "<img" }).waitFor({ state: "attached" });
  assert.deepEqual([await page.title(), await page.locator("img").count()], ["kid-infer", 0]);

  await page.fill("#text", "word ".repeat(300));
  await page.locator("#status.error", { hasText: "1000 bytes" }).waitFor();
  server.kill();
  await once(server, "exit");
  await page.fill("#text", "Hello.");
  await page.locator("#status.error", { hasText: "does not answer" }).waitFor();
});

test("the picture for the docs", { skip: !PICTURES }, async (t) => {
  const page = await newPage(t, 940, { deviceScaleFactor: 1.5 });
  await page.setContent(parse(PLAIN.slice(0, 2), "html"));
  await page.addStyleTag({ content: "header, .kid-origin { display: none } body { padding-block: 0 }" });
  const { height } = await page.locator("main").boundingBox();
  await page.screenshot({ path: `${PICTURES}/parse.png`, clip: { x: 0, y: 0, width: 720, height } });
});
