// The study page: a folder of recordings becomes a table of trials, and then a report.

import { alarm, ask, fill, h, place, progressBar, toast } from "../dom.js";
import { Edits } from "../edits.js";
import { setKeys } from "../keys.js";
import { follow, get, post } from "../server.js";
import { counted } from "../words.js";
import { Analysis } from "./analysis.js";
import { Table } from "./table.js";

const FILES = [
  "video",
  "motion",
  "force",
  "master",
  "labels",
  "stages",
  "lumen",
  "points",
  "shapes",
];

export async function studyPage(main, signal) {
  const heading = h("div.heading");
  const edits = new Edits({ page: "study", path: "study", signal, show, saved: refresh });
  const table = new Table(edits, signal, summarise);
  const analysis = new Analysis(signal, (report) => table.showStates(report));
  let study;

  function show(data) {
    study = data;
    place(study.name, h("strong", {}, study.name));
    if (!study.trials) return welcome(main, study, edits, signal);
    if (!main.contains(heading)) {
      fill(main, h("div.study", {}, h("div.top", {}, heading, analysis.element), table.element));
    }
    setKeys({ "The table": table.keys, Everywhere: edits.keys });
    table.show(study.trials, [
      !study.fixed && h("button", { onclick: () => addRecordings(edits) }, "Find new recordings"),
      h("a.button", { href: "exports/trials.csv", download: "" }, "Download"),
      h("a.button", { href: "#/rate" }, "Rate blind"),
    ]);
    refresh();
  }

  function refresh() {
    analysis.refresh();
  }

  function summarise() {
    const used = study.trials.filter((trial) => !trial.left_out);
    const distinct = (key) => new Set(used.map((t) => t[key]?.toLowerCase()).filter(Boolean)).size;
    const facts = [counted(used.length, "trial"), counted(distinct("surgeon"), "surgeon")];
    if (distinct("group")) facts.push(counted(distinct("group"), "group"));
    const unnamed = used.filter((trial) => !trial.surgeon).length;
    const notes = () =>
      ask(
        "Notes on this study",
        study.notes.map((note) => h("p", {}, note)),
        null,
      );
    fill(
      heading,
      h("h1", { title: study.folder }, study.name),
      h(
        "p.muted",
        {},
        facts.join(" · "),
        study.notes.length > 0 && [
          " · ",
          h("button.link", { onclick: notes }, counted(study.notes.length, "note")),
        ],
        unnamed > 0 && [
          " · ",
          h("span.caution", {}, `Fill in the surgeon of ${counted(unnamed, "trial")}`),
        ],
      ),
    );
  }

  setKeys({});
  await edits.load();
}

function welcome(main, study, edits, signal) {
  const start = h("button.primary.large", { onclick: draft }, "Find the recordings");
  const action = h("div", {}, start);

  async function draft() {
    const show = (job) => fill(action, progressBar(job));
    const job = await follow("draft", await post("study"), show, signal);
    if (job.state === "done") {
      await edits.load();
      toast("Any surgeon or group shown is a guess from the file’s name. Please check.");
    } else {
      fill(action, start);
      alarm(job.error);
    }
  }

  const step = (title, words) => h("li", {}, h("strong", {}, title), words);
  fill(
    main,
    h(
      "div.empty",
      {},
      h("h1", {}, "Start a study in this folder"),
      h("p.path", {}, study.folder),
      h(
        "ol.steps",
        {},
        step("Find the recordings", "Videos, motion files and force logs are paired into trials."),
        step(
          "Say whose they are",
          "Fill in each trial’s surgeon, and a group or rating if you have one.",
        ),
        step("Run the analysis", "You get a report, and a feedback sheet for each trial."),
      ),
      action,
      h("p.muted", {}, "Your recordings are never changed, and nothing leaves this computer."),
    ),
  );
}

async function addRecordings(edits) {
  toast("Looking through the folder…");
  const rows = await get("unlisted", edits.signal);
  if (!rows.length) return toast("Every recording in the folder is already listed.");
  const boxes = rows.map((row, i) =>
    h(
      "label.check",
      {},
      h("input", { type: "checkbox", name: "row", value: i, checked: true }),
      row.trial,
    ),
  );
  const form = await ask(
    `Found ${counted(rows.length, "new trial")}`,
    h("div.list", {}, boxes),
    "Add",
  );
  const chosen = form?.getAll("row").map((i) => rows[i]) ?? [];
  if (!chosen.length) return;
  const changes = chosen.flatMap((row) => {
    const files = Object.fromEntries(FILES.filter((key) => row[key]).map((key) => [key, row[key]]));
    const guesses = ["surgeon", "group", "order"]
      .filter((key) => row[key])
      .map((key) => [key, row[key]]);
    return [["added", files], ...guesses].map(([key, value]) => ({ new: row.trial, key, value }));
  });
  if (await edits.commit(`Add ${counted(chosen.length, "trial")}`, changes)) await edits.load();
}
