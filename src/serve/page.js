// Sends what is typed to the server, shows the figures that come back, and says at all times how that stands.

const [text, status, retry, drawing, details, json] =
  ["text", "status", "retry", "drawing", "details", "json"].map((id) => document.getElementById(id));

/** After so many milliseconds without an answer, the page says so. It goes on waiting. */
const PATIENCE = 4000;
/** So many figures are added before the browser gets a turn. */
const FIGURES_AT_A_TIME = 100;
const SENTENCES_AS_JSON = 20;
const REFUSALS = {
  408: "The server ran out of time. Try again, or try a shorter text.",
  413: "This text is too long for the server. Try a part of it.",
  503: "The server cannot take this just now.",
};

/** Ends all work on the text as it was. */
let current = new AbortController();

function say(message, { failed = false, canRetry = failed } = {}) {
  if (!canRetry && document.activeElement === retry) text.focus();
  status.textContent = message;
  status.classList.toggle("error", failed);
  retry.hidden = !canRetry;
}

async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

/** The body of the server's answer. An error's message is fit to be shown. */
async function post(route, signal) {
  let response, body;
  try {
    response = await fetch(route, { method: "POST", body: JSON.stringify({ text: text.value || text.placeholder }), signal });
    body = await response.text();
  } catch {
    throw new Error("The server cannot be reached. Check that it is still running.");
  }
  signal.throwIfAborted();
  if (response.ok) return body;
  let detail = `status ${response.status}`;
  try {
    detail = JSON.parse(body).error ?? detail;
  } catch {
    // A proxy's errors are not JSON.
  }
  throw new Error(`${REFUSALS[response.status] ?? "The server could not parse this text."} (${detail})`);
}

/** Shows the server's figures, which are a line each and have the user's text escaped. */
async function show(answer, signal) {
  const lines = answer.split("\n").filter(Boolean);
  if (!lines.every((line) => line.startsWith('<section class="kid'))) {
    throw new Error("Something other than the parser answered, such as a proxy. Try reloading the page.");
  }
  drawing.innerHTML = lines.splice(0, FIGURES_AT_A_TIME).join("");
  const failure = drawing.querySelector(".kid-error");
  if (failure) throw new Error(failure.textContent);
  drawFirst([...drawing.children]);
  while (lines.length > 0) {
    await pause(0, signal);
    drawing.insertAdjacentHTML("beforeend", lines.splice(0, FIGURES_AT_A_TIME).join(""));
  }
  drawFirst([...drawing.children]);
}

function summary() {
  const figures = [...drawing.children];
  if (text.value === "") return "This is an example. Your own text will replace it.";
  if (text.value.trim() === "") return "There are no words to parse.";
  if (figures.length === 0) return "Nothing to show: no sentence here has a frame that this server is set to keep.";
  return `${counted(figures.flatMap(framesOf).length, "frame")} in ${counted(figures.length, "sentence")}`;
}

async function showJson() {
  const { signal } = current;
  if (!details.open || drawing.ariaBusy === "true") return;
  json.textContent = "Loading…";
  try {
    const answer = JSON.parse(await post("v1/parse", signal));
    const rest = answer.sentences.splice(SENTENCES_AS_JSON).length;
    json.textContent = JSON.stringify(answer, null, 2) + (rest ? `\n… and ${counted(rest, "more sentence")}` : "");
  } catch (error) {
    if (!signal.aborted) json.textContent = error.message;
  }
}

async function parse(delay = 0) {
  current.abort();
  const { signal } = (current = new AbortController());
  drawing.ariaBusy = "true";
  json.textContent = "";
  say("Parsing…");
  const waiting = "No answer yet. A long text takes a while, or the server may be busy or stuck.";
  const impatience = setTimeout(() => signal.aborted || say(waiting, { canRetry: true }), delay + PATIENCE);
  try {
    await pause(delay, signal);
    const answer = await post(".", signal).finally(() => clearTimeout(impatience));
    await show(answer, signal);
    if (text.value === "") drawing.querySelector(".kid-frame")?.toggleAttribute("open");
    say(summary());
  } catch (error) {
    if (signal.aborted) return;
    drawing.replaceChildren();
    say(error.message, { failed: true });
  }
  drawing.ariaBusy = "false";
  showJson();
}

/** The tab's own storage may be switched off, or too small for the text. */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // The page works without it.
  }
}

text.addEventListener("input", () => {
  withStorage((storage) => {
    storage.removeItem("kid-text");
    storage.setItem("kid-text", text.value);
  });
  parse(text.value.length < 5000 ? 80 : 500);
});
retry.addEventListener("click", () => parse());
details.addEventListener("toggle", showJson);
// Going back may bring the page out of the browser's cache, without the request that it was waiting for.
addEventListener("pageshow", ({ persisted }) => persisted && drawing.ariaBusy === "true" && parse());
withStorage((storage) => (text.value ||= storage.getItem("kid-text") ?? ""));
parse();
