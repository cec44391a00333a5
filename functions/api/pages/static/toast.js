// A brief notification, which screen readers also announce.
const SHOWN_MS = 5000;

const toast = document.querySelector(".toast");
let timer;

export function say(message) {
  toast.textContent = message;
  clearTimeout(timer);
  timer = setTimeout(() => (toast.textContent = ""), SHOWN_MS);
}
