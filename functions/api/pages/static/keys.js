// Keyboard shortcuts. They can be turned off, as single keys get in the way of speech input.
const OFF = "newsvane-shortcuts-off";

const sheet = document.querySelector(".shortcuts");
const entries = [...document.querySelectorAll(".entry")];

const ACTIONS = {
  j: () => move(1),
  k: () => move(-1),
  o: () => use("[data-open]"),
  v: () => use("[data-original]"),
  u: () => use("[data-kind=like]"),
  d: () => use("[data-kind=dislike]"),
  s: () => use("[data-kind=bookmark]"),
  w: () => use("[data-why]"),
  n: () => document.querySelector("a[rel=next]")?.click(),
  "/": search,
  "?": () => sheet.showModal(),
};
document.querySelectorAll(".places a").forEach((place, index) => {
  ACTIONS[index + 1] = () => place.click();
});

export function listenForKeys() {
  const wanted = sheet.querySelector("input");
  wanted.checked = !localStorage.getItem(OFF);
  wanted.addEventListener("change", () => localStorage.setItem(OFF, wanted.checked ? "" : "yes"));

  const opener = document.querySelector("[data-shortcuts]");
  opener.hidden = false;
  opener.addEventListener("click", ACTIONS["?"]);

  document.addEventListener("keydown", (event) => {
    const isBusy = sheet.open || event.target.closest("input, textarea, select");
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (wanted.checked && !isBusy && !isChord && event.key in ACTIONS) {
      event.preventDefault();
      ACTIONS[event.key]();
    }
  });
}

function current() {
  return document.activeElement.closest(".entry") ?? document.querySelector(".piece");
}

function use(control) {
  current()?.querySelector(control)?.click();
}

/** Moves the browser's real focus, so that screen readers and the Enter key follow it. */
function move(step) {
  const at = entries.indexOf(current());
  const firstInView = () => entries.find((entry) => entry.getBoundingClientRect().top >= 0);
  const next = at < 0 ? firstInView() : entries[at + step];
  next?.querySelector("[data-open]").focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function search() {
  const box = [...document.querySelectorAll("input[type=search]")].findLast((input) => input.offsetParent);
  if (box) box.select();
  else document.querySelector(".finder-link").click();
}
