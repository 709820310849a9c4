// Labelling stages and gestures. Every command acts on the segment under the playhead.
//
// Suggestions are [start, end, label, confidence]. They fill the time that has no label, and
// count for nothing until they are accepted. Changes are announced as "labels".

import { toast } from "../dom.js";
import { get } from "../server.js";
import { natural } from "../words.js";
import { after, at, before, outside, placed, same, swapped, withEdge } from "./segments.js";

export const BREAK = "break";
export const KINDS = { stages: "stage", labels: "gesture" };
// Kept between trials: the lane in use, and the names, which must not change their digits.
const kept = { column: "labels", names: { stages: [], labels: [] } };

export class Labelling {
  editing = false;
  from = null; // where the next segment starts
  preview = null; // the lane's segments while an edge is dragged
  training = { stages: {}, labels: {} };
  #suggested = { stages: null, labels: null };
  #open = {};

  constructor(model, player) {
    Object.assign(this, { model, player });
    model.on("values news", () => this.#learnNames());
    this.loaded = Promise.all(Object.keys(KINDS).map((column) => this.load(column)));
  }

  get column() {
    return kept.column;
  }

  set column(column) {
    [kept.column, this.from] = [column, null];
    this.model.say("labels");
  }

  names(column = this.column) {
    return kept.names[column];
  }

  async load(column) {
    const { path, signal, info } = this.model;
    const found = (this.training[column] = await get(`${path}/labels/${column}`, signal));
    this.#remember(
      column,
      found.names.length || column === "stages" ? found.names : Object.keys(info.label_names),
    );
    this.#learnNames();
    this.suggest(column, found.segments.length ? found.segments : null);
  }

  suggest(column, segments) {
    this.#suggested[column] = segments;
    this.model.say("labels");
  }

  /** The labels that count. Stages that come from gates do, until a person sets their own. */
  own(column = this.column) {
    const { values, result } = this.model;
    if (column === this.column && this.preview) return this.preview;
    if (column !== "stages" || values.stages.length || !result?.gated) return values[column];
    if (this.gatedFrom !== result)
      [this.gatedFrom, this.gated] = [
        result,
        result.segments.stage.map((segment) => segment.slice(0, 3)),
      ];
    return this.gated;
  }

  suggestions(column = this.column) {
    const [own, { result }, given] = [this.own(column), this.model, this.#suggested[column]];
    const held = this.#open[column];
    if (held?.own !== own || held.given !== given || held.result !== result) {
      const predicted =
        result?.segments.predicted && column === "labels"
          ? result.segments.predicted
          : result?.segments[KINDS[column]];
      const all = given ?? predicted?.filter((segment) => segment[3] !== null) ?? [];
      const open = outside(all, own).filter(([start, end]) => end - start > 1.5 * this.model.step);
      this.#open[column] = { own, given, result, open };
    }
    return this.#open[column].open;
  }

  get current() {
    return at(this.own(), this.player.time) ?? at(this.suggestions(), this.player.time);
  }

  begin(time = this.player.time) {
    this.from = time;
    this.model.say("labels");
  }

  /** Names the marked stretch, or the segment here, or the time since the last one ended. */
  name(typed) {
    const [{ time }, own, { current, from }] = [this.player, this.own(), this];
    const label =
      [BREAK, ...this.names()].find((name) => name.toLowerCase() === typed.toLowerCase()) ?? typed;
    if (from === null && own.includes(current))
      return this.save(
        `Name a ${this.#kind} “${label}”`,
        swapped(own, current, current.with(2, label)),
      );
    if (from === null && current) return this.#accept(current.with(2, label));
    const start =
      from ??
      before(
        [...own, ...this.suggestions()].sort((a, b) => a[1] - b[1]),
        time,
      )?.[1] ??
      this.model.extent[0];
    if (same(start, time)) return toast(`First play or step to the end of the ${this.#kind}.`);
    this.from = null;
    this.save(
      `Label “${label}”`,
      placed(own, [Math.min(start, time), Math.max(start, time), label]),
    );
  }

  accept() {
    const next = at(this.suggestions(), this.player.time);
    if (next) this.#accept(next);
    else if (this.suggestions().length) this.#onward(this.player.time);
    else toast("There is no suggestion to accept.");
  }

  acceptAll() {
    const all = this.suggestions();
    if (all.length) this.save("Accept all suggestions", swapped(this.own(), null, ...all));
  }

  split() {
    const { time } = this.player;
    this.#change("Split", (all, here) =>
      same(here[0], time) ? all : swapped(all, here, here.with(1, time), here.with(0, time)),
    );
  }

  join() {
    this.#change("Join", (all, here) => {
      const next = after(all, here[0]);
      return next
        ? swapped(swapped(all, next), here, here.with(1, Math.max(here[1], next[1])))
        : all;
    });
  }

  remove() {
    this.#change("Delete", (all, here) => swapped(all, here));
  }

  /** Brings a start (0) or an end (1) to the playhead: this segment's, or else the nearest one's. */
  edge(edge) {
    const { time } = this.player;
    const segment = this.current ?? (edge ? before : after)(this.own(), time);
    this.#change(
      edge ? "Move the end of" : "Move the start of",
      (all, here) => withEdge(all, here, edge, time, this.model.step),
      segment,
    );
  }

  /** Moves the whole segment, and the playhead with it. */
  shift(steps) {
    const [seconds, { step }] = [steps * this.model.step, this.model];
    this.#change("Move", (all, here) => {
      const lead = Number(steps > 0);
      const pushed = withEdge(all, here, lead, here[lead] + seconds, step);
      const moved = pushed.find(
        (other) => other[2] === here[2] && other[1 - lead] === here[1 - lead],
      );
      const by = moved[lead] - here[lead];
      this.player.seek(this.player.time + by);
      return withEdge(pushed, moved, 1 - lead, here[1 - lead] + by, 0);
    });
  }

  jump(way) {
    const starts = [...this.own(), ...this.suggestions()]
      .map(([start]) => start)
      .sort((a, b) => way * (a - b));
    const start = starts.find((time) => way * (time - this.player.time) > 1e-5);
    if (start !== undefined) this.player.seek(start);
  }

  save(title, segments) {
    const stored = segments.map(([start, end, label]) => [
      Number(start.toFixed(6)),
      Number(end.toFixed(6)),
      label,
    ]);
    this.model.set(title, { [this.column]: stored });
  }

  get #kind() {
    return KINDS[this.column];
  }

  /** A suggestion that is mended stays a suggestion, until it is accepted or named. */
  #change(verb, change, segment = this.current) {
    if (!segment) return toast(`There is no ${this.#kind} at the playhead.`);
    if (this.own().includes(segment))
      this.save(`${verb} “${segment[2]}”`, change(this.own(), segment));
    else this.suggest(this.column, change(this.suggestions(), segment));
  }

  #accept(segment) {
    this.save(`Accept “${segment[2]}”`, placed(this.own(), segment));
    this.#onward(segment[0]);
  }

  #onward(time) {
    const next = after(this.suggestions(), time) ?? this.suggestions()[0];
    if (next && !this.player.playing) this.player.seek(next[0]);
  }

  #learnNames() {
    for (const column of Object.keys(KINDS)) {
      if (this.training[column].names)
        this.#remember(
          column,
          this.own(column).map(([, , label]) => label),
        );
    }
  }

  #remember(column, names) {
    const known = kept.names[column];
    known.push(
      ...[...new Set(names)]
        .filter((name) => name !== BREAK && !known.includes(name))
        .sort(natural),
    );
  }
}
