// Reports what the reader saw and opened, and for how long they read.
import { newEvent, send } from "./api.js";
import { recall, remember } from "./memory.js";
import { assume, react } from "./reactions.js";

// Half an article in view for a second is the advertising industry's measure of "seen".
const SEEN_SHARE = 0.5;
const SEEN_AFTER_MS = 1000;
// Well within a reader's 120 writes a minute, with many tabs open.
const REPORT_EVERY_MS = 15_000;
// After this long without a scroll, key or pointer move, the reader counts as away.
const IDLE_AFTER_MS = 90_000;
// Keeps a batch under the 64 kB that browsers allow a request that outlives its page.
const MOST_EVENTS = 200;

const waiting = [];
const piece = document.querySelector("[data-reading]");
let secondsRead = 0;

export function reportAttention() {
  noteSeen();
  noteOpens();
  if (piece) timeReading();
  setInterval(report, REPORT_EVERY_MS);
  addEventListener("pagehide", report);
  document.addEventListener("visibilitychange", () => document.hidden && report());
}

function note(article, kind, more) {
  waiting.push(newEvent(article.dataset.article, kind, more));
}

function report() {
  if (secondsRead) note(piece, "read", { seconds: secondsRead });
  secondsRead = 0;
  const events = waiting.splice(0, MOST_EVENTS);
  if (events.length) send("POST", "/events", { events }).catch(() => waiting.unshift(...events));
}

/** An entry is seen if it stays in view, if it is scrolled past, or if the keys move to it. */
function noteSeen() {
  const entries = new Set(document.querySelectorAll(".entry"));
  const timers = new Map();
  const observer = new IntersectionObserver(
    (changes) => {
      for (const { target, intersectionRatio, boundingClientRect } of changes) {
        clearTimeout(timers.get(target));
        if (intersectionRatio >= SEEN_SHARE) timers.set(target, setTimeout(seen, SEEN_AFTER_MS, target));
        else if (timers.has(target) && boundingClientRect.top < 0) seen(target);
      }
    },
    { threshold: SEEN_SHARE },
  );
  // A reload is answered before the page that it replaces has sent its last report.
  let lately = recall("seen") ?? [];
  function seen(entry) {
    if (!entries.delete(entry)) return;
    observer.unobserve(entry);
    note(entry, "seen");
    remember("seen", (lately = [...lately, entry.id].slice(-MOST_EVENTS)));
  }
  for (const entry of entries) {
    if (lately.includes(entry.id)) entry.classList.add("seen");
    observer.observe(entry);
    entry.addEventListener("focusin", () => seen(entry));
  }
}

function noteOpens() {
  function opened(event) {
    const link = event.target.closest(".entry :is([data-open], [data-original])");
    if (!link || event.button > 1) return;
    // An article's own page reports for itself.
    (link.origin === location.origin ? assume : react)(link.closest(".entry"), "open");
  }
  document.addEventListener("click", opened);
  document.addEventListener("auxclick", opened);
}

function timeReading() {
  let lastActive = Date.now();
  for (const sign of ["scroll", "keydown", "pointermove", "pointerdown", "focus"]) {
    addEventListener(sign, () => (lastActive = Date.now()), { passive: true });
  }
  setInterval(() => {
    if (!document.hidden && Date.now() - lastActive < IDLE_AFTER_MS) secondsRead += 1;
  }, 1000);
  react(piece, "open");
}
