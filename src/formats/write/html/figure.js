// What a script adds to the figures: their rows are drawn as they come near, and are tied to their marked words.

/** So many figures at the top of a page are drawn at once. */
const FIRST_FIGURES = 50;

/** The names of a figure's frames, drawn or not. */
const framesOf = ({ dataset }) => (dataset.frames ? dataset.frames.split("\t") : []);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function rowsOf(mark) {
  const figure = mark.closest(".kid");
  return mark.dataset.index.split(" ").map((index) => figure.querySelector(`.kid-frame[data-index="${index}"]`));
}

function drawRows(figure) {
  const rows = figure.querySelector("noscript");
  if (!rows) return;
  // This is the writer's own markup, in which the user's text is escaped.
  rows.outerHTML = rows.textContent;
  figure.dispatchEvent(new Event("drawn", { bubbles: true }));
}

/** Draws the first of a page's figures, or all of them in a browser that does not say when one comes near. */
function drawFirst(figures) {
  figures.slice(0, window.ContentVisibilityAutoStateChangeEvent && FIRST_FIGURES).forEach(drawRows);
}

/** Lights the words of the rows that are open, pointed at or in focus. */
function light({ target }) {
  const figure = target.closest?.(".kid");
  if (!figure || figure.querySelector("noscript")) return;
  for (const mark of figure.querySelectorAll("mark")) {
    const isActive = (row) => !row.hidden && row.matches("[open], :hover, :has(:focus-visible)");
    mark.classList.toggle("kid-lit", rowsOf(mark).some(isActive));
  }
}

function toggleRows({ target }) {
  const mark = target.closest(".kid mark");
  if (!mark || !getSelection().isCollapsed) return;
  drawRows(mark.closest(".kid"));
  for (const row of rowsOf(mark).filter((row) => !row.hidden)) {
    const fold = row.closest(".kid-others");
    row.open = !row.open || fold?.open === false;
    if (!row.open) continue;
    if (fold) fold.open = true;
    row.scrollIntoView({ block: "nearest" });
  }
}

addEventListener("contentvisibilityautostatechange", ({ target, skipped }) => skipped || drawRows(target), true);
addEventListener("beforeprint", () => document.querySelectorAll(".kid:not([hidden])").forEach(drawRows));
addEventListener("click", toggleRows);
for (const type of ["toggle", "pointerover", "pointerout", "focusin", "focusout"]) addEventListener(type, light, true);
