// Rating with the trainee's name and group hidden. The server does not send them to this page.

import { ask, field, fill, h, place, toast } from "./dom.js";
import { Edits } from "./edits.js";
import { setKeys } from "./keys.js";
import { TrialModel } from "./trial/model.js";
import { Viewer } from "./trial/viewer.js";
import { capital, tidy, typedNumber } from "./words.js";

// Only the chosen columns are shown, so that one rater does not see another's scores.
const chosen = new Set(JSON.parse(sessionStorage.getItem("scores")) ?? ["rating"]);
const title = (key) =>
  key === "rating" ? "Overall rating" : capital(key.slice(7).replaceAll("_", " "));

export async function ratingPage(main, signal, id) {
  const panel = h("div.panel");
  const edits = new Edits({ page: "ratings", path: "ratings", signal, show });
  const rated = (row) => [...chosen].every((key) => row[key] != null);
  let rows, row, tally;

  function show({ trials }) {
    rows = trials;
    row =
      rows.find((other) => other.id === (row?.id ?? id)) ??
      rows.find((other) => !rated(other)) ??
      rows[0];
    if (!row) throw new Error("The study has no trial to rate.");
    history.replaceState(null, "", `#/rate/${row.id}`);
    const name = `Recording ${rows.indexOf(row) + 1} of ${rows.length}`;
    place(
      name,
      h("a", { href: "#/" }, "Trials"),
      h("strong", {}, "Blind rating"),
      h("span", {}, name),
    );
    draw();
  }

  function go(step, wanted = () => true) {
    const order = rows.map((_, i) => rows.at((rows.indexOf(row) + step * (i + 1)) % rows.length));
    const next = order.find((other) => other !== row && wanted(other));
    if (next) location.hash = `#/rate/${next.id}`;
    else toast(rated(row) ? "Every recording is rated." : "This is the last one to rate.");
  }

  function save(input, key) {
    const value = typedNumber(input.value);
    if (Number.isNaN(value)) toast(`“${input.value}” is not a number.`);
    else if (value !== (row[key] ?? null)) {
      row[key] = value;
      edits.commit(`Rate recording ${rows.indexOf(row) + 1}`, [{ trials: [row.id], key, value }]);
    }
    input.value = input.defaultValue = row[key] ?? "";
    count();
    return !Number.isNaN(value);
  }

  function count() {
    const done = rows.filter(rated).length;
    fill(
      tally,
      h("progress", { max: rows.length, value: done }),
      `${done} of ${rows.length} rated`,
    );
  }

  function choose(key, on) {
    if (on) chosen.add(key);
    else if (chosen.size > 1) chosen.delete(key);
    sessionStorage.setItem("scores", JSON.stringify([...chosen]));
    draw();
  }

  async function addColumn() {
    const name = field(
      "Name",
      { name: "name", required: true, maxLength: 60 },
      "Such as your initials, or “tissue handling”.",
    );
    const form = await ask("Add a rater or an item", name, "Add");
    const key = tidy(form?.get("name") ?? "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "_")
      .replace(/^_|_$/g, "");
    if (key) choose(`rating_${key}`, true);
  }

  function draw() {
    const known = new Set([
      "rating",
      ...rows.flatMap(Object.keys).filter((key) => key !== "id"),
      ...chosen,
    ]);
    const scores = [...known]
      .filter((key) => chosen.has(key))
      .map((key, i, all) =>
        field(title(key), {
          defaultValue: row[key] ?? "",
          inputMode: "decimal",
          onchange: ({ target }) => save(target, key),
          onkeydown: (event) => {
            if (event.key !== "Enter" || !save(event.target, key)) return;
            if (i + 1 < all.length) scores[i + 1].control.select();
            else go(1, (other) => !rated(other));
          },
        }),
      );
    const boxes = [...known].map((key) =>
      h(
        "label.check",
        {},
        h("input", {
          type: "checkbox",
          checked: chosen.has(key),
          onchange: ({ target }) => choose(key, target.checked),
        }),
        title(key),
      ),
    );
    tally = h("p.working");
    fill(
      panel,
      h("h2", {}, "Your rating"),
      h("p.muted", {}, "Names, groups and metrics are hidden, and the order is shuffled."),
      h("div.scores", {}, scores),
      h(
        "div.pair",
        {},
        h("button", { onclick: () => go(-1) }, "Previous"),
        h(
          "button.primary",
          { onclick: () => go(1, (other) => !rated(other) || rows.every(rated)) },
          "Next to rate",
        ),
      ),
      tally,
      h("h3", {}, "What you are scoring"),
      boxes,
      h("button.link", { onclick: addColumn }, "Add a rater or an item…"),
    );
    count();
  }

  await edits.load();
  const model = new TrialModel(row.id, signal, true);
  await model.open();
  const viewer = new Viewer(model);
  fill(main, viewer.layout(h("aside", {}, panel)));
  const enter = () => panel.querySelector(".scores input").select();
  const typed = (digit) => ({
    key: digit,
    run: () => {
      enter();
      document.execCommand("insertText", false, digit);
    },
  });
  setKeys({
    Rating: [
      { shown: ["0–9"], does: "Type the score", hint: "type the score" },
      ...[..."0123456789"].map(typed),
      {
        key: "Enter",
        does: "Save, and go to the next one to rate",
        hint: "save and next",
        run: enter,
      },
      { key: "PageDown", does: "Next recording", run: () => go(1) },
      { key: "PageUp", does: "Previous recording", run: () => go(-1) },
      ...edits.keys,
    ],
    Playing: viewer.keys,
  });
}
