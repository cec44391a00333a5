// Keyboard shortcuts. They can be turned off, as single keys get in the way of speech input.
import { focusOn } from "./place.js";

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
  m: () => use("[data-kind=mark_read]"),
  x: () => use("[data-kind=hide]"),
  w: () => use("[data-why]"),
  n: () => click("a[rel=next]"),
  b: () => click("[data-back]"),
  a: () => click("[data-unread-only]"),
  c: () => click("[data-compact]"),
  A: () => click("[data-mark-page]"),
  z: () => click("[data-undo]"),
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

function click(control) {
  document.querySelector(control)?.click();
}

function move(step) {
  if (!entries.length) return click(`.pager [rel=${step > 0 ? "next" : "prev"}]`);
  const at = entries.indexOf(current());
  const firstInView = () => entries.find((entry) => entry.getBoundingClientRect().top >= 0);
  const next = at < 0 ? firstInView() : entries[at + step];
  next?.scrollIntoView({ block: "nearest" });
  if (next) focusOn(next);
}

function search() {
  const box = [...document.querySelectorAll("input[type=search]")].findLast((input) => input.offsetParent);
  if (box) box.select();
  else document.querySelector(".finder-link").click();
}
