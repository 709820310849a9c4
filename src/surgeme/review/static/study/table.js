// The table of trials, a page at a time, which is filled in like a spreadsheet.

import { choices, fill, h, toast } from "../dom.js";
import { get } from "../server.js";
import { capital, counted, natural, tidy, typedNumber } from "../words.js";
import { stateCells } from "./states.js";

const PAGE = 50;
const BATCH = 10; // states are asked for in small lots, since a new video must be read through
const COLUMNS = ["surgeon", "group", "rating"];
const MORE = ["task", "target", "condition", "order"];
const NUMBERS = ["rating", "order"];
// Kept between visits, so that coming back from a trial finds the same rows.
const view = { page: 0, filter: "", more: false };

export class Table {
  #trials = [];
  #rows = [];
  #asked = 0;

  constructor(edits, signal, changed) {
    Object.assign(this, { edits, signal, changed });
    this.search = h("input", {
      type: "search",
      placeholder: "Find a trial, surgeon or group",
      "aria-label": "Find a trial",
      value: view.filter,
      oninput: () => this.#turn({ filter: this.search.value, page: 0 }),
    });
    const more = h("input", {
      type: "checkbox",
      checked: view.more,
      onchange: () => this.#turn({ more: more.checked }),
    });
    [this.actions, this.pager, this.sheet, this.lists] = [
      h("div.row"),
      h("div.row.pager"),
      h("div.sheet"),
      h("div"),
    ];
    const tools = h(
      "div.row.tools",
      {},
      this.search,
      h("label.check", {}, more, "More columns"),
      this.pager,
      this.actions,
    );
    this.element = h("section.trials", {}, tools, this.sheet, this.lists);
    this.keys = [
      { key: "Enter", does: "Save the cell, and go down", hint: "next row" },
      { key: "Tab", does: "Save the cell, and go across", hint: "next cell" },
      { key: "Mod+d", does: "Copy the cell above", hint: "copy from above" },
      { key: "Mod+v", does: "Paste a block of cells from a spreadsheet", hint: "paste a column" },
      { key: "/", does: "Find a trial", hint: "find", run: () => this.search.select() },
    ];
  }

  get #columns() {
    return view.more ? [...COLUMNS, ...MORE] : COLUMNS;
  }

  show(trials, actions) {
    this.#trials = trials;
    fill(this.actions, actions);
    this.#draw();
  }

  async showStates(report = this.report) {
    const [asked, rows] = [++this.#asked, this.#rows];
    this.report = report;
    for (let first = 0; first < rows.length && asked === this.#asked; first += BATCH) {
      const lot = rows.slice(first, first + BATCH);
      const states = await get(
        `states?${lot.map(({ trial }) => `id=${trial.id}`).join("&")}`,
        this.signal,
      );
      for (const { trial, cells } of asked === this.#asked ? lot : []) {
        stateCells(trial, states[trial.id], report).forEach((content, i) =>
          fill(cells[i], content),
        );
      }
    }
  }

  #turn(change) {
    Object.assign(view, change);
    this.#draw();
    this.sheet.scrollTop = 0;
    this.showStates();
  }

  #draw() {
    const [focus, filter] = [document.activeElement.ariaLabel, view.filter.trim().toLowerCase()];
    this.found = this.#trials.filter((t) =>
      [t.name, t.surgeon, t.group, t.task].join("\n").toLowerCase().includes(filter),
    );
    view.page = Math.min(view.page, Math.max(0, Math.ceil(this.found.length / PAGE) - 1));
    const first = view.page * PAGE;
    this.#rows = this.found.slice(first, first + PAGE).map((trial, i) => this.#row(trial, i));
    const titles = [
      "Use",
      "Trial",
      ...this.#columns.map(capital),
      view.more && "Finished",
      "Files",
      "State",
      "Data quality",
      "Feedback",
    ];
    const head = h(
      "thead",
      {},
      h(
        "tr",
        {},
        titles.filter(Boolean).map((title) => h("th", { scope: "col" }, title)),
      ),
    );
    const table = h(
      "table",
      {},
      head,
      h(
        "tbody",
        {},
        this.#rows.map((row) => row.element),
      ),
    );
    fill(this.sheet, table, !this.found.length && h("p.muted.none", {}, "No trial matches."));
    const turn = (label, by, disabled) =>
      h("button", { disabled, onclick: () => this.#turn({ page: view.page + by }) }, label);
    fill(
      this.pager,
      this.found.length > PAGE && [
        h(
          "span.muted",
          {},
          `${first + 1}–${first + this.#rows.length} of ${this.found.length.toLocaleString("en")}`,
        ),
        turn("Previous", -1, !first),
        turn("Next", 1, first + PAGE >= this.found.length),
      ],
    );
    [...table.querySelectorAll("input")].find((input) => input.ariaLabel === focus)?.focus();
    this.#suggest();
  }

  #suggest() {
    const words = (key) =>
      [...new Set(this.#trials.map((trial) => trial[key]).filter(Boolean))].sort(natural);
    fill(
      this.lists,
      this.#columns
        .filter((key) => !NUMBERS.includes(key))
        .map((key) => choices(`all-${key}`, words(key))),
    );
    this.changed();
  }

  #row(trial, row) {
    const inputs = this.#columns.map((key, column) =>
      h(NUMBERS.includes(key) ? "input.number" : "input", {
        defaultValue: trial[key] ?? "",
        list: `all-${key}`,
        autocomplete: "off",
        maxLength: 200,
        spellcheck: false,
        title: trial.marked.includes(key)
          ? "Entered here. It takes the place of the cell in the study’s own sheet."
          : null,
        required: key === "surgeon",
        "aria-label": `${capital(key)} of ${trial.name}`,
        onchange: ({ target }) => this.#enter(row, column, [[target.value]]),
        onkeydown: (event) => this.#move(event, row, column),
        onpaste: (event) => this.#paste(event, row, column),
      }),
    );
    const box = (label, key, on, titles) =>
      h(
        "td",
        {},
        h("input", {
          type: "checkbox",
          checked: trial[key] === on,
          "aria-label": `${label} ${trial.name}`,
          onchange: ({ target }) => {
            trial[key] = target.checked === on;
            element.classList.toggle("out", trial.left_out);
            this.edits.commit(`${titles[+target.checked]} ${trial.name}`, [
              { trials: [trial.id], key, value: trial[key] },
            ]);
            this.changed();
          },
        }),
      );
    const has = trial.files.filter((file) => !["points", "shapes"].includes(file)).join(", ");
    const cells = [h("td"), h("td.quality"), h("td")];
    const element = h(
      trial.left_out ? "tr.out" : "tr",
      {},
      box("Use", "left_out", false, ["Leave out", "Use"]),
      h(
        "th",
        { scope: "row", title: trial.name },
        h("a", { href: `#/trial/${trial.id}`, tabIndex: 0 }, trial.name),
      ),
      inputs.map((input) => h("td.cell", {}, input)),
      view.more && box("Finished", "completed", true, ["Mark as unfinished", "Mark as finished"]),
      h("td.muted", {}, capital(has)),
      cells,
    );
    return { trial, element, inputs, cells };
  }

  /** Saves a block of texts as one edit, from a cell down and across, and on past this page. */
  #enter(row, column, block) {
    const cells = block
      .flatMap((line, down) =>
        line.map((text, across) => {
          const [trial, key] = [
            this.found[view.page * PAGE + row + down],
            this.#columns[column + across],
          ];
          const value = NUMBERS.includes(key) ? typedNumber(text) : tidy(text) || null;
          return {
            trial,
            key,
            text,
            value,
            input: this.#rows[row + down]?.inputs[column + across],
          };
        }),
      )
      .filter(({ trial, key }) => trial && key);
    const wrong = cells.find(({ value }) => Number.isNaN(value));
    const changed = wrong
      ? []
      : cells.filter(({ trial, key, value }) => (trial[key] === "" ? null : trial[key]) !== value);
    for (const { trial, key, value } of changed) trial[key] = value;
    for (const { trial, key, input } of cells)
      if (input) input.value = input.defaultValue = trial[key] ?? "";
    if (wrong) toast(`“${wrong.text}” is not a number, so nothing was changed.`);
    if (!changed.length) return;
    const title =
      changed.length > 1
        ? `Paste ${counted(changed.length, "cell")}`
        : `Set the ${changed[0].key} of ${changed[0].trial.name}`;
    this.edits.commit(
      title,
      changed.map(({ trial, key, value }) => ({ trials: [trial.id], key, value })),
    );
    this.#suggest();
  }

  #move(event, row, column) {
    const copy = (event.ctrlKey || event.metaKey) && event.key === "d";
    if (!copy && event.key !== "Enter") return;
    event.preventDefault();
    const source = this.#rows[copy ? row - 1 : row];
    if (source) this.#enter(row, column, [[source.inputs[column].value]]);
    this.#rows[row + (event.shiftKey ? -1 : 1)]?.inputs[column].select();
  }

  #paste(event, row, column) {
    const text = event.clipboardData.getData("text").replace(/\r?\n$/, "");
    if (!/[\n\t]/.test(text)) return;
    event.preventDefault();
    this.#enter(
      row,
      column,
      text.split(/\r?\n/).map((line) => line.split("\t")),
    );
  }
}
