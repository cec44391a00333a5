// What one page leaves for the next in the same tab. It is forgotten on signing out.
import { signedIn } from "./api.js";

const KEY = "newsvane";

if (!signedIn) attempt(() => sessionStorage.removeItem(KEY));

export function recall(name) {
  return everything()[name];
}

export function remember(name, value) {
  attempt(() => sessionStorage.setItem(KEY, JSON.stringify({ ...everything(), [name]: value })));
}

function everything() {
  return attempt(() => JSON.parse(sessionStorage.getItem(KEY))) ?? {};
}

/** A browser may have its storage turned off. */
function attempt(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}
