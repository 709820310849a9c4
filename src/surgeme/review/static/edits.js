// Saving a page's edits, in order and at once, with undo and redo.

import { alarm, byId, toast } from "./dom.js";
import { get, post } from "./server.js";

const tab = crypto.randomUUID();
let queue = Promise.resolve();
let waiting = 0;

export const settled = () => queue;

addEventListener("beforeunload", (event) => waiting && event.preventDefault());

export class Edits {
  #seen = 0; // the revision that the page shows
  #behind = false; // an undo or a failure has made the page out of date
  #made = 0;
  #failures = 0;

  /** `path` gives the page's data and `show` draws it. `saved` follows each run of edits. */
  constructor({ page, path, signal, show, saved }) {
    Object.assign(this, { page, path, signal, show, saved });
    this.keys = [
      { key: "Mod+z", does: "Undo", run: () => this.step("undo"), typing: true },
      {
        key: "Mod+Shift+z",
        also: "Mod+y",
        does: "Redo",
        run: () => this.step("redo"),
        typing: true,
      },
    ];
    this.#showHistory({});
    status("");
    for (const way of ["undo", "redo"]) byId(way).onclick = () => this.step(way);
    addEventListener("focus", () => this.load({ onlyNewer: true }), { signal });
  }

  async load({ onlyNewer = false } = {}) {
    const made = this.#made;
    const data = await get(this.path, this.signal);
    // What was fetched before the latest edit was saved would take that edit off the screen.
    if (waiting || made !== this.#made || (onlyNewer && data.revision === this.#seen)) return;
    [this.#seen, this.#behind] = [data.revision, false];
    this.#showHistory(data.history ?? {});
    this.show(data);
  }

  /** Each change is { trials, key, value } or { trials, key, reset }. Resolves true if saved. */
  commit(title, changes) {
    return this.#send("edit", { title: title.slice(0, 500), changes });
  }

  step(way) {
    this.#behind = true;
    return this.#send(`history/${way}`, {}, ({ title }) => {
      toast(title ? `${way === "undo" ? "Undone" : "Redone"}: ${title}` : `Nothing to ${way}`);
    });
  }

  #send(path, body, answered) {
    const edit = { ...body, page: this.page, tab, seen: this.#seen };
    const failures = this.#failures;
    this.#made++;
    waiting++;
    status("Saving…");
    queue = queue.then(async () => {
      try {
        if (failures !== this.#failures) return false; // it was built on an edit that failed
        const answer = await post(path, edit);
        this.#showHistory(answer.history);
        answered?.(answer);
        return true;
      } catch (error) {
        this.#failures++;
        this.#behind = true;
        alarm(`Not saved. ${error.message}`);
        return false;
      } finally {
        if (!--waiting) this.#finish(failures === this.#failures);
      }
    });
    return queue;
  }

  #finish(saved) {
    status(saved ? "Saved" : "Not saved");
    if (!this.#behind) this.saved?.();
    else this.load();
  }

  #showHistory(history) {
    for (const [way, word] of [
      ["undo", "Undo"],
      ["redo", "Redo"],
    ]) {
      byId(way).disabled = !history[way];
      byId(way).title = history[way] ? `${word}: ${history[way]}` : "";
    }
  }
}

function status(words) {
  byId("saved").textContent = byId("saved").dataset.state = words;
}
