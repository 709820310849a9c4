// Shows the page that the address names.

import { alarm, byId, fill, h } from "./dom.js";
import { settled } from "./edits.js";
import { ratingPage } from "./rating.js";
import { Refusal } from "./server.js";
import { studyPage } from "./study/page.js";
import { trialPage } from "./trial/page.js";

let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, page, id, panel] = location.hash.split("/");
  const main = h("main");
  await settled();
  if (signal.aborted) return;
  byId("toast").hidden = true;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.querySelector("main").replaceWith(main);
  try {
    if (page === "trial") await trialPage(main, signal, id, panel);
    else if (page === "rate") await ratingPage(main, signal, id);
    else await studyPage(main, signal);
  } catch (error) {
    if (signal.aborted) return;
    const again = h("button", { onclick: route }, "Try again");
    fill(
      main,
      h("div.empty", {}, h("h1", {}, "This cannot be opened"), h("p", {}, error.message), again),
    );
  }
}

addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => {
  const left = event.reason.name === "AbortError"; // the user has gone to another page
  if (left || event.reason instanceof Refusal) event.preventDefault();
  if (!left) alarm(event.reason.message);
});
// A button that kept the focus after a click would take Space and Enter from the player.
addEventListener("mousedown", (event) => {
  if (!event.target.closest?.("button") || event.target.closest("dialog")) return;
  event.preventDefault();
  document.activeElement.blur();
});
route();
