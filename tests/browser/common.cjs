// What the checks of the HTML report and the server's page share. `.ci/checks/browser` runs them, in a real browser.

const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const { after, before } = require("node:test");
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
const MARKUP = `She sold </noscript><img src=x onerror="document.title='ran'"> & </textarea><script>document.title='ran'</script>.`;

let browser;
before(async () => {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath: CHROMIUM, args });
});
after(() => browser.close());

/** The command line's output for lines of input, whether or not some are bad. */
function run(lines, format, ...flags) {
  const args = ["--format", format, ...(flags.includes("--input-format") ? [] : ["--input-format", "lines"]), ...flags];
  const { stdout, stderr, status } = spawnSync(KID_INFER, args, { input: lines.join("\n"), encoding: "utf8" });
  assert.ok(status === 0 || status === 1, stderr);
  return stdout;
}

/** A tab, in which no script may fail. */
async function newPage(t, width = 1100, options = {}) {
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

/** Whether anything is wider than the window, or than its figure. */
const overflows = (page) =>
  page.locator("html, .kid").evaluateAll((all) => all.some((each) => each.scrollWidth > each.clientWidth));

const row = (within, frame) => within.locator(`.kid-frame[data-frame="${frame}"]`);

module.exports = { KID_INFER, LONG, MARKUP, PICTURES, PLAIN, newPage, overflows, row, run, save };
