const filter = document.getElementById("filter");

const counts = new Map();
for (const { dataset } of document.querySelectorAll("dl[data-frame]")) {
  counts.set(dataset.frame, (counts.get(dataset.frame) ?? 0) + 1);
}
for (const name of [...counts.keys()].sort()) {
  filter.add(new Option(`${name} (${counts.get(name)})`, name));
}

filter.hidden = false;
filter.addEventListener("change", () => {
  for (const sentence of document.querySelectorAll(".kid")) {
    const frames = [...sentence.querySelectorAll("[data-frame]")];
    for (const frame of frames) {
      frame.hidden = filter.value !== "" && frame.dataset.frame !== filter.value;
    }
    sentence.hidden = filter.value !== "" && frames.every((frame) => frame.hidden);
  }
});
