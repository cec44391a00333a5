// Votes, saves, hides and marks in place. An article shows what the site has confirmed, with the
// changes that are still on their way laid over it, so a change that fails simply drops out.
import { newEvent, send } from "./api.js";
import { recall, remember } from "./memory.js";
import { say } from "./toast.js";

const UNDOING = { like: "unvote", dislike: "unvote", bookmark: "unbookmark", hide: "unhide", mark_read: "mark_unread" };
// Which buttons each kind of event leaves pressed, and which not.
const EFFECTS = {
  like: { like: true, dislike: false, mark_read: true },
  dislike: { like: false, dislike: true, mark_read: true },
  unvote: { like: false, dislike: false },
  bookmark: { bookmark: true },
  unbookmark: { bookmark: false },
  hide: { hide: true },
  unhide: { hide: false },
  open: { mark_read: true },
  mark_read: { mark_read: true },
  mark_unread: { mark_read: false },
};
// Sent later than this, a change could undo one that was made since in another tab.
const RESENT_WITHIN_MS = 30_000;

const confirmed = new Map();
const unconfirmed = new Set();
// One request at a time, so that the last click is the one that stands.
let queue = Promise.resolve();

export function reactInPlace() {
  document.getElementById("react")?.addEventListener("submit", (event) => {
    event.preventDefault();
    const article = event.submitter.closest("[data-article]");
    const { kind } = event.submitter.dataset;
    react(article, pressed(article)[kind] ? UNDOING[kind] : kind);
  });
  // The second half of a double click would undo the first.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("[data-kind]")) event.preventDefault();
  });
  // A quick Back loads the next page before a change is saved. Events are safe to send twice.
  const { events = [], left = 0 } = recall("unconfirmed") ?? {};
  if (Date.now() - left < RESENT_WITHIN_MS) events.forEach(submit);
  addEventListener("pagehide", () => remember("unconfirmed", { events: [...unconfirmed], left: Date.now() }));
}

export function react(article, kind) {
  submit(newEvent(article.dataset.article, kind));
}

/** Shows an event that another page reports. */
export function assume(article, kind) {
  const id = article.dataset.article;
  confirmed.set(id, { ...(confirmed.get(id) ?? pressed(article)), ...EFFECTS[kind] });
  show(id);
}

function submit(event) {
  const id = event.article;
  const article = document.getElementById(`a-${id}`);
  if (!confirmed.has(id)) confirmed.set(id, article ? pressed(article) : {});
  unconfirmed.add(event);
  show(id);
  queue = queue
    .then(() => save(event))
    .then(
      () => Object.assign(confirmed.get(id), EFFECTS[event.kind]),
      (error) => say(error.message),
    )
    .finally(() => {
      unconfirmed.delete(event);
      show(id);
    });
}

async function save(event) {
  const response = await send("POST", "/events", { events: [event] });
  const { accepted } = await response.json();
  if (!accepted) throw new Error("That article is no longer on the site.");
}

function show(id) {
  const article = document.getElementById(`a-${id}`);
  if (!article) return;
  const changes = [...unconfirmed].filter((event) => event.article === id).map(({ kind }) => EFFECTS[kind]);
  const [before, after] = [pressed(article), Object.assign({}, confirmed.get(id), ...changes)];
  const vote = ({ like = false, dislike = false }) => like - dislike;
  const unread = ({ mark_read, hide }) => Number(!mark_read && !hide);

  for (const button of article.querySelectorAll("[data-kind]")) {
    button.setAttribute("aria-pressed", after[button.dataset.kind]);
  }
  article.classList.toggle("read", Boolean(after.mark_read));
  for (const votes of article.querySelectorAll("[data-votes]")) add(votes, vote(after) - vote(before));
  const keys = article.dataset.countedIn?.split(" ") ?? [];
  for (const count of document.querySelectorAll("[data-count]")) {
    if (keys.includes(count.dataset.count)) count.hidden = add(count.firstChild, unread(after) - unread(before)) <= 0;
  }
}

function pressed(article) {
  const buttons = [...article.querySelectorAll("[data-kind]")];
  return Object.fromEntries(buttons.map((button) => [button.dataset.kind, button.getAttribute("aria-pressed") === "true"]));
}

function add(element, change) {
  return (element.textContent = Number(element.textContent) + change);
}
