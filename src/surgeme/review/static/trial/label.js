// The panel for labelling: the names and their digits, suggestions, and retraining.

import { alarm, ask, choices, field, fill, h, progressBar, toast } from "../dom.js";
import { settled } from "../edits.js";
import { keyButton } from "../keys.js";
import { follow, get, post } from "../server.js";
import { clock, counted, tidy } from "../words.js";
import { BREAK, KINDS } from "./labelling.js";
import { colour } from "./ribbons.js";

const DIGITS = "1234567890";

export class LabelPanel {
  title = "Label";
  key = "l";
  #here = h("p.here");
  #working = h("div");

  constructor(model, labelling) {
    Object.assign(this, { model, labelling });
    const named = (digit, i) => ({
      key: digit,
      run: () => labelling.names()[i] && labelling.name(labelling.names()[i]),
    });
    this.bindings = {
      digits: {
        shown: ["1–9"],
        does: "Name this segment, or label the time since the last",
        hint: "name",
      },
      type: {
        key: "n",
        does: "The same, with a name that you type",
        hint: "new name",
        run: () => this.#type(),
      },
      pause: {
        key: "b",
        does: "The same, as a break, which is not measured",
        run: () => labelling.name(BREAK),
      },
      begin: {
        key: "i",
        does: "Start a new segment here; a name ends it",
        hint: "start here",
        run: () => labelling.begin(),
      },
      cancel: { key: "Escape", run: () => labelling.begin(null) },
      split: {
        key: "s",
        does: "Split at the playhead",
        hint: "split",
        run: () => labelling.split(),
      },
      join: { key: "j", does: "Join with the next segment", run: () => labelling.join() },
      start: {
        key: "[",
        shown: ["[", "]"],
        does: "Bring the start or the end to the playhead",
        hint: "move start, end",
        run: () => labelling.edge(0),
      },
      end: { key: "]", run: () => labelling.edge(1) },
      earlier: {
        key: ",",
        shown: [",", "."],
        does: "Move the whole segment",
        run: () => labelling.shift(-1),
      },
      later: { key: ".", run: () => labelling.shift(1) },
      previous: {
        key: "ArrowUp",
        shown: ["↑", "↓"],
        does: "Previous or next segment",
        hint: "segments",
        run: () => labelling.jump(-1),
      },
      next: { key: "ArrowDown", run: () => labelling.jump(1) },
      remove: {
        key: "Delete",
        also: "Backspace",
        does: "Delete the segment",
        hint: "delete",
        run: () => labelling.remove(),
      },
      accept: {
        key: "Enter",
        does: "Accept the suggestion, and go to the next",
        hint: "accept",
        run: () => labelling.accept(),
      },
      all: { key: "a", does: "Accept all suggestions", run: () => labelling.acceptAll() },
      lane: {
        key: "k",
        does: "Switch between gestures and stages",
        run: () => (labelling.column = labelling.column === "labels" ? "stages" : "labels"),
      },
      propose: {
        key: "p",
        does: "Propose boundaries from the motion alone",
        run: () => this.#propose(),
      },
      retrain: {
        key: "r",
        does: "Learn from the labelled trials, and suggest the rest",
        run: () => this.#retrain(),
      },
      unsure: { key: "u", does: "Go to the least certain trial", run: () => this.#onward() },
    };
    this.keys = [...Object.values(this.bindings), ...[...DIGITS].map(named)];
    model.on("time labels values", () => labelling.editing && this.#showHere());
  }

  enter() {
    this.labelling.editing = true;
    this.model.say("labels");
  }

  leave() {
    this.labelling.editing = false;
    this.labelling.begin(null);
  }

  render() {
    const { labelling, bindings, model } = this;
    const [names, open, training] = [
      labelling.names(),
      labelling.suggestions().length,
      labelling.training[labelling.column],
    ];
    const lane = (column, label) =>
      h(
        "button",
        { "aria-pressed": labelling.column === column, onclick: () => (labelling.column = column) },
        label,
      );
    const name = (label, i) => {
      const words = Object.hasOwn(model.info.label_names, label)
        ? model.info.label_names[label]
        : "";
      return h(
        "button.name",
        { title: `${label} ${words}`, onclick: () => labelling.name(label) },
        h("kbd", { style: { background: colour(label, names) } }, DIGITS[i] ?? ""),
        h("span", {}, label, " ", h("small", {}, words)),
      );
    };
    return [
      h("div.switch", {}, lane("labels", "Gestures"), lane("stages", "Stages")),
      this.#here,
      h("div.names", {}, names.map(name)),
      h("div.pair", {}, keyButton(bindings.type, "New name…"), keyButton(bindings.pause, "Break")),
      h(
        "h3",
        {},
        "Suggestions",
        h(
          "small",
          {},
          [
            open && `${open} to check`,
            training.learned_from && `trained on ${counted(training.learned_from, "trial")}`,
          ]
            .filter(Boolean)
            .join(" · "),
        ),
      ),
      this.#working,
      h(
        "div.pair",
        {},
        keyButton(bindings.propose, "Find boundaries"),
        keyButton(bindings.all, "Accept all", { disabled: !open }),
        keyButton(bindings.retrain, training.learned_from ? "Retrain" : "Train"),
        keyButton(bindings.unsure, "Least certain", { disabled: !training.least_certain }),
      ),
    ];
  }

  #showHere() {
    const { current, from, column } = this.labelling;
    if (from !== null)
      return fill(this.#here, `From ${clock(from)}. Go to its end, and choose a name.`);
    if (!current)
      return fill(this.#here, `Play to the end of a ${KINDS[column]}, and choose its name.`);
    const [start, end, label, sure] = current;
    const suggested =
      current.length > 3 &&
      h("span.pill.warn", {}, sure === null ? "Suggested" : `Confidence ${sure.toFixed(2)}`);
    fill(
      this.#here,
      h("strong", {}, label),
      h("span", {}, `${clock(start)} – ${clock(end)}`),
      suggested,
    );
  }

  async #type() {
    const { labelling } = this;
    labelling.player.play(false);
    const name = field("Name", { name: "name", required: true, list: "names" });
    const form = await ask(`Name this ${KINDS[labelling.column]}`, [
      name,
      choices("names", labelling.names()),
    ]);
    if (form && tidy(form.get("name"))) labelling.name(tidy(form.get("name")));
  }

  async #busy(task, work) {
    if (this.#working.hasChildNodes()) return;
    fill(this.#working, progressBar({ task }));
    try {
      await settled();
      await work(this.labelling.column);
    } finally {
      fill(this.#working);
    }
  }

  #propose() {
    return this.#busy("Finding boundaries", async (column) => {
      this.labelling.suggest(column, await get(`${this.model.path}/boundaries`, this.model.signal));
      this.#announce(column);
    });
  }

  #retrain() {
    return this.#busy("Training", async (column) => {
      const status = h("span");
      fill(
        this.#working,
        h(
          "div.row",
          {},
          status,
          h("button.link", { onclick: () => post(`jobs/${column}/cancel`) }, "Cancel"),
        ),
      );
      const show = (now) => fill(status, progressBar(now));
      const job = await follow(
        column,
        await post(`labels/${column}/retrain`),
        show,
        this.model.signal,
      );
      if (job.state === "failed") alarm(job.error);
      if (job.state !== "done") return;
      await this.labelling.load(column);
      this.#announce(column);
    });
  }

  #announce(column) {
    const count = this.labelling.suggestions(column).length;
    toast(
      count
        ? `${counted(count, "suggestion")}. Enter accepts one, and a digit names it.`
        : "Done. This trial has no unlabelled time to suggest for.",
    );
  }

  #onward() {
    const { least_certain: id, learned_from: trained } =
      this.labelling.training[this.labelling.column];
    if (id) location.hash = `#/trial/${id}/label`;
    else
      toast(
        trained
          ? "Every other trial has labels."
          : "Train first, to learn which trial is least certain.",
      );
  }
}
