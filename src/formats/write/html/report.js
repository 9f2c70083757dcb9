// The report's menu, which leaves one frame and its sentences. The choice is kept in the tab's history.

const [filter, count] = ["filter", "count"].map((id) => document.getElementById(id));
const figures = [...document.querySelectorAll(".kid")];
const errors = document.querySelectorAll(".kid-error").length;

/** For each frame, the figures that have it. */
const having = new Map();
for (const figure of figures) {
  for (const name of framesOf(figure)) having.set(name, (having.get(name) ?? new Set()).add(figure));
}

function filterRows(figure) {
  if (figure.querySelector("noscript")) return;
  for (const row of figure.querySelectorAll(".kid-frame")) {
    row.hidden = filter.value !== "" && row.dataset.frame !== filter.value;
  }
  for (const mark of figure.querySelectorAll("mark")) {
    mark.classList.toggle("plain", rowsOf(mark).every((row) => row.hidden));
  }
  const fold = figure.querySelector(".kid-others");
  if (fold) fold.open = fold.firstElementChild.hidden = filter.value !== "";
}

function filterFigures() {
  const chosen = having.get(filter.value);
  for (const figure of figures) figure.toggleAttribute("hidden", chosen?.has(figure) === false);
  const shown = chosen ? [...chosen] : figures;
  shown.forEach(filterRows);
  drawFirst(shown);
  count.textContent = (chosen ? `${chosen.size.toLocaleString("en")} of ` : "") + counted(figures.length - errors, "sentence");
  if (errors) count.textContent += `, and ${counted(errors, "record")} that could not be parsed`;
}

for (const name of [...having.keys()].sort()) filter.add(new Option(`${name} (${having.get(name).size})`, name));
filter.hidden = having.size === 0;
filter.value = having.has(history.state) ? history.state : "";
filter.addEventListener("change", () => {
  filterFigures();
  history.replaceState(filter.value, "");
});
addEventListener("drawn", ({ target }) => filterRows(target));
filterFigures();
