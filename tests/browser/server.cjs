// The server's page, with a server that works, one that hangs, and one that fails.

const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { createInterface } = require("node:readline");
const { test } = require("node:test");
const axe = require("axe-core");
const { KID_INFER, LONG, MARKUP, PLAIN, newPage, overflows, row, save } = require("./common.cjs");

/** A new server, and a tab in which its page has finished with the example. */
async function start(t, ...flags) {
  const server = spawn(KID_INFER, ["serve", "--port", "0", ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => server.kill("SIGKILL"));
  const [line] = await once(createInterface(server.stderr), "line");
  const [page, address] = [await newPage(t), line.replace("listening on ", "")];
  await page.goto(address);
  await says(page, "example");
  return { server, page, address };
}

const says = (page, hasText) => page.locator("#status", { hasText }).waitFor({ timeout: 120_000 });
const sentences = (page) => page.locator(".kid-text").allTextContents();

async function assertFails(page, message) {
  await says(page, message);
  assert.deepEqual([await page.locator(".kid").count(), await page.isVisible("#retry")], [0, true]);
}

test("the page shows an example, which the first key replaces, and then what is typed", async (t) => {
  const { page } = await start(t);
  assert.equal(await row(page, "Receiving").locator("dl").isVisible(), true);
  await page.evaluate(axe.source);
  assert.deepEqual((await page.evaluate(() => axe.run())).violations.map(({ id }) => id), []);
  await save(page, "server-wide");

  await page.keyboard.type(PLAIN[2]);
  await says(page, /^\d+ frames in 1 sentence$/);
  assert.deepEqual(await sentences(page), [PLAIN[2]]);
  await page.click("#details > summary");
  await page.locator("#json", { hasText: '"name": "Commerce_sell"' }).waitFor();
  await page.setViewportSize({ width: 320, height: 800 });
  assert.equal(await overflows(page), false);
  await page.click("#details > summary");
  await save(page, "server-narrow");

  await page.fill("#text", MARKUP);
  await page.locator(".kid-text", { hasText: "<img" }).waitFor();
  assert.deepEqual([await page.title(), await page.locator("img").count()], ["kid-infer", 0]);
  await page.fill("#text", " ");
  await says(page, "no words");
});

test("typed text and its figure survive a reload and Back, and a new tab starts afresh", async (t) => {
  const { page, address } = await start(t);
  await page.fill("#text", PLAIN[1]);
  const leaveAndReturn = () => page.goto(`${address}/healthz`).then(() => page.goBack());
  for (const step of [() => page.reload(), leaveAndReturn]) {
    await step();
    await says(page, "in 1 sentence");
    assert.deepEqual([await page.inputValue("#text"), await sentences(page)], [PLAIN[1], [PLAIN[1]]]);
  }
  const other = await newPage(t);
  await other.goto(address);
  await says(other, "example");
});

test("of a paste of 300 KB, every sentence is there, and rows are drawn where they are needed", async (t) => {
  const { page } = await start(t, "--timeout", "120");
  await page.fill("#text", `${LONG} `.repeat(1399) + PLAIN[2]);
  await says(page, "in 1,400 sentences");
  assert.ok((await page.locator(".kid:not(:has(noscript))").count()) < 100);
  await page.locator(".kid").last().evaluate((figure) => figure.scrollIntoView());
  await row(page, "Commerce_sell").waitFor();
});

test("while the server hangs, the old answer fades and the page says so, and a late answer still comes", async (t) => {
  const { page, server } = await start(t);
  server.kill("SIGSTOP");
  await page.fill("#text", PLAIN[1]);
  assert.equal(await page.getAttribute("#drawing", "aria-busy"), "true");
  await says(page, "No answer yet");
  assert.ok(await page.locator("#drawing").evaluate((drawing) => getComputedStyle(drawing).opacity < 0.5));
  await save(page, "server-hung");
  await page.click("#retry");
  await says(page, "Parsing");

  await page.fill("#text", PLAIN[2]);
  server.kill("SIGCONT");
  await says(page, "in 1 sentence");
  assert.deepEqual([await sentences(page), await page.getAttribute("#drawing", "aria-busy")], [[PLAIN[2]], "false"]);
  assert.equal(await page.isVisible("#retry"), false);
});

test("a slow answer to an earlier text never replaces a later one", async (t) => {
  const { page, address } = await start(t);
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route(`${address}/`, hold, { times: 1 });
  await page.fill("#text", PLAIN[1]);
  const route = await held;
  const response = await route.fetch();
  await page.fill("#text", PLAIN[2]);
  await says(page, "in 1 sentence");
  await route.fulfill({ response });
  await page.waitForTimeout(300);
  assert.deepEqual(await sentences(page), [PLAIN[2]]);
});

test("each failure is named, leaves no figure, and can be tried again", async (t) => {
  const { page, server, address } = await start(t, "--max-body", "1000");
  for (const [answer, message] of [
    [{ status: 503, json: { error: "the queue is full" } }, /cannot take this just now.*queue is full/],
    [{ status: 408, json: { error: "too slow" } }, "ran out of time"],
    [{ status: 500, json: { error: "<b>a bug</b>" } }, "could not parse this text. (<b>a bug</b>)"],
    [{ status: 502, body: "<h1>Bad gateway</h1>" }, "status 502"],
    [{ status: 200, body: "<h1>Please log in</h1>" }, "other than the parser"],
  ]) {
    await page.route(`${address}/`, (route) => route.fulfill(answer), { times: 1 });
    await page.fill("#text", `She sold ${answer.status} cars.`);
    await assertFails(page, message);
    await page.click("#retry");
    await row(page, "Commerce_sell").waitFor();
  }

  await page.route(`${address}/`, (route) => route.continue({ postData: '{"text": 5}' }), { times: 1 });
  await page.fill("#text", PLAIN[1]);
  await assertFails(page, /could not be parsed: "text" must be a string/);
  await page.fill("#text", "word ".repeat(300));
  await assertFails(page, /too long.*1000 bytes/);
  await save(page, "server-failed");
  server.kill();
  await once(server, "exit");
  await page.click("#retry");
  await assertFails(page, "cannot be reached");
});

test("a server that keeps only some frames says so when a text has none of them", async (t) => {
  const { page } = await start(t, "--only", "Receiving");
  await page.fill("#text", PLAIN[1]);
  await says(page, "this server is set to keep");
});
