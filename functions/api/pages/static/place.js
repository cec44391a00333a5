// Brings the reader back to their place in a list. Back loads a signed-in page anew, and by then
// the list may have lost the article that they read.

// Safari allows a page only so many changes to its history.
const SETTLED_AFTER_MS = 150;

const entries = [...document.querySelectorAll(".entry")];

export function keepPlace() {
  if (entries.length) {
    returnToPlace();
    let timer;
    for (const move of ["scroll", "focusin"]) {
      addEventListener(move, (event) => {
        clearTimeout(timer);
        timer = setTimeout(notePlace, SETTLED_AFTER_MS, event);
      });
    }
    document.addEventListener("click", notePlace);
  }
  hideOrigin();
  // A page that the browser kept whole would show votes and marks as they were.
  addEventListener("pageshow", ({ persisted }) => persisted && document.body.dataset.csrf && location.reload());
}

/** Moves the browser's real focus, so that screen readers and the Enter key follow it. */
export function focusOn(entry) {
  entry.querySelector("[data-open]").focus({ preventScroll: true });
}

function isInView(entry) {
  const { top, bottom } = entry.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function notePlace({ target }) {
  const used = target.closest?.(".entry") ?? document.activeElement.closest(".entry");
  const isFocused = Boolean(used && isInView(used));
  const entry = isFocused ? used : entries.find(isInView);
  if (!entry) return;
  const onward = entries.slice(entries.indexOf(entry)).map(({ id }) => id);
  history.replaceState({ onward, top: entry.getBoundingClientRect().top, isFocused, isAtTop: !scrollY }, "");
}

function returnToPlace() {
  const { onward, top, isFocused, isAtTop } = history.state ?? {};
  const named = entries.find(({ id }) => `#${id}` === location.hash);
  const entry = onward?.map((id) => document.getElementById(id)).find(Boolean);
  history.scrollRestoration = "manual";
  if (entry && !isAtTop) scrollBy(0, entry.getBoundingClientRect().top - top);
  if (entry && isFocused) {
    if (!isInView(entry)) entry.scrollIntoView({ block: "nearest" });
    focusOn(entry);
  } else if (named && !onward) {
    // The browser moves the focus to a fragment once the page has loaded.
    addEventListener("load", () => focusOn(named));
  }
}

/** An article's address says which list it was opened from, which is not for sharing. */
function hideOrigin() {
  const piece = document.querySelector(".piece");
  if (!piece) return;
  const [first, last] = [...piece.querySelectorAll(":scope > .pager")].map((pager) => pager.outerHTML);
  if (first) {
    history.replaceState({ first, last }, "", location.pathname + location.hash);
  } else if (history.state?.first) {
    piece.insertAdjacentHTML("afterbegin", history.state.first);
    piece.insertAdjacentHTML("beforeend", history.state.last ?? "");
  }
}
