// The review queue by keyboard. The place in it outlasts the reload after each label.
const rows = [...document.querySelectorAll(".queue li")];
const current = () => rows.findIndex((row) => row.contains(document.activeElement));
const go = (place) => rows[Math.max(0, Math.min(place, rows.length - 1))].focus();

go(Number(sessionStorage.place ?? 0));
sessionStorage.removeItem("place");
document.addEventListener("submit", () => {
  const row = rows[current()];
  const stays = row?.querySelector("[value=ham]").textContent === "Release" && row.dataset.last === "s";
  sessionStorage.place = current() + stays; // held spam stays in the queue
});
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  const target = { h: "[value=ham]", s: "[value=spam]", o: "a" }[event.key];
  const row = rows[current()];
  if (step) go(current() + step);
  else if (target && row && !event.repeat) {
    row.dataset.last = event.key;
    row.querySelector(target).click();
  }
});
