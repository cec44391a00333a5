// Every page works without this. It makes them quicker to use, and reports what was read.
import { signedIn } from "./api.js";
import { reportAttention } from "./attention.js";
import { listenForKeys } from "./keys.js";
import { keepPlace } from "./place.js";
import { reactInPlace } from "./reactions.js";
import { say } from "./toast.js";

if (signedIn) {
  reactInPlace();
  reportAttention();
}
unfoldReasons();
offerCopying();
closeMenus();
dropBrokenImages();
revealSection();
revealStream();
chooseOwnTimeZone();
listenForKeys();
keepPlace();

function unfoldReasons() {
  for (const link of document.querySelectorAll(".scored [data-why]")) {
    const tools = link.closest(".tools");
    let loading;
    link.setAttribute("aria-expanded", false);
    link.addEventListener("click", async (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      loading ??= fetch(`${link.pathname}/why`, { redirect: "error" }).then(async (response) => {
        if (!response.ok) throw new Error(response.statusText);
        tools.insertAdjacentHTML("afterend", await response.text());
        return tools.nextElementSibling;
      });
      const reasons = await loading.catch(() => location.assign(link.href));
      if (!reasons) return;
      reasons.hidden = link.getAttribute("aria-expanded") === "true";
      link.setAttribute("aria-expanded", !reasons.hidden);
    });
  }
}

function offerCopying() {
  // Browsers have no clipboard for a site on plain HTTP.
  if (!navigator.clipboard) return;
  for (const button of document.querySelectorAll("[data-copy]")) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(button.previousElementSibling.value);
      say("Copied.");
    });
  }
}

function closeMenus() {
  for (const menu of document.querySelectorAll(".menu")) {
    document.addEventListener("click", (event) => (menu.open &&= menu.contains(event.target)));
    document.addEventListener("keydown", (event) => (menu.open &&= event.key !== "Escape"));
  }
}

function dropBrokenImages() {
  for (const image of document.querySelectorAll(".prose img, .thumbnail")) {
    if (image.complete && !image.naturalWidth) image.remove();
    else image.addEventListener("error", () => image.remove());
  }
}

function chooseOwnTimeZone() {
  const select = document.querySelector("[data-own-zone]");
  if (!select) return;
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...select.options].some((option) => option.value === own)) select.value = own;
}

/** On a phone the sections scroll sideways, and the current one may be out of sight. */
function revealSection() {
  const current = document.querySelector(".sections [aria-current]");
  current?.parentElement.scrollTo(current.offsetLeft - innerWidth / 3, 0);
}

/** A long sidebar scrolls by itself, and the current feed may be out of sight. */
function revealStream() {
  const sidebar = document.querySelector(".streams");
  const current = sidebar?.querySelector(".stream:has([aria-current])");
  if (!current) return;
  function reveal() {
    const { bottom } = current.getBoundingClientRect();
    if (bottom > innerHeight) sidebar.scrollBy(0, bottom - innerHeight / 2);
  }
  reveal();
  sidebar.addEventListener("toggle", reveal);
}
