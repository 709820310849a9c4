// One zoomable time axis for every lane. It announces "view" when it is zoomed or moved.
//
// A lane has `title` and `draw(context, axis)`, which may return the top of its scale.
// It may have `height`, `reading`, `grab` and `cursor`.

import { h } from "../dom.js";
import { clock, number } from "../words.js";
import { INK, stroke, Surface, text } from "./canvas.js";

const [GUTTER, RIGHT, RULER] = [132, 48, 24];
const TICKS = [
  0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600,
];

export class Timeline {
  #zoomed = null;

  /** `lanes()` gives the lanes to show now. */
  constructor(model, player, lanes) {
    Object.assign(this, { model, player, wanted: lanes });
    const surface = (this.surface = new Surface("Timeline", this.#draw.bind(this), model.signal));
    this.element = h("section.timeline", {}, surface.canvas);
    model.on("time", () => this.#follow());
    model.on("time news values samples view labels", surface.redraw);
    surface.onWheel((factor, [x], event) => {
      const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
      if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
        this.#show(this.#timeAt(GUTTER + sideways), this.#span);
      else this.zoom(factor, this.#timeAt(x));
    });
    surface.onDrag((point) => this.#grab(point));
    surface.canvas.onpointermove = (event) => {
      const [x, y] = surface.at(event);
      surface.canvas.style.cursor = this.#laneAt(y)?.cursor?.(this.#timeAt(x), this.#pixel) ?? "";
    };
  }

  get view() {
    return this.#zoomed ?? this.model.extent;
  }

  /** Plots share the room that is left, so that a new lane never moves the picture under a tool. */
  lanes() {
    const lanes = this.wanted();
    const room = lanes.reduce(
      (left, lane) => left - (lane.height ?? 0),
      this.surface.canvas.clientHeight - RULER - 8,
    );
    const height = Math.floor(room / lanes.filter((lane) => !lane.height).length);
    return lanes.map((lane) => ({ height, ...lane }));
  }

  get #span() {
    return this.view[1] - this.view[0];
  }

  /** In seconds. */
  get #pixel() {
    return this.#span / (this.surface.canvas.clientWidth - GUTTER - RIGHT);
  }

  /** A factor of 0 shows the whole recording. */
  zoom(factor, about = this.player.time) {
    const span = Math.max(this.#span / factor, 12 * this.model.step);
    this.#show(about - ((about - this.view[0]) * span) / this.#span, span);
  }

  #show(start, span) {
    const [first, last] = this.model.extent;
    const from = Math.min(Math.max(start, first), last - span);
    this.#zoomed = span < last - first ? [from, from + span] : null;
    this.model.say("view");
  }

  #follow() {
    const [{ time }, [start, end]] = [this.player, this.view];
    if (time < start || time > end)
      this.#show(time - this.#span * (time > end ? 0.2 : 0.8), this.#span);
  }

  #timeAt(x) {
    return this.view[0] + (x - GUTTER) * this.#pixel;
  }

  #laneAt(y) {
    let bottom = RULER;
    return y < RULER ? null : this.lanes().find((lane) => y < (bottom += lane.height));
  }

  #grab([x, y]) {
    const within = (at) => Math.min(Math.max(this.#timeAt(at), this.view[0]), this.view[1]);
    const own = this.#laneAt(y)?.grab?.(x < GUTTER ? null : within(x), this.#pixel);
    if (x < GUTTER - 6) return null;
    const move = ([at]) => {
      this.player.seek(within(at));
      own?.move(within(at));
    };
    this.player.play(false);
    this.player.seek(within(x));
    return { move, end: own?.end };
  }

  #draw(context, width, height) {
    const { view, model, player } = this;
    const [right, pixel] = [width - RIGHT, this.#pixel];
    const x = (time) => GUTTER + (time - view[0]) / pixel;
    const tick = TICKS.find((seconds) => seconds / pixel > 80) ?? 86400;
    for (let i = Math.ceil(view[0] / tick); i * tick <= view[1]; i++) {
      const at = Math.round(x(i * tick)) + 0.5;
      stroke(
        context,
        [
          [at, RULER - 4],
          [at, height - 8],
        ],
        "#edf0f3",
        1,
      );
      if (at < right - 8)
        text(
          context,
          clock(i * tick, tick < 0.1 ? 2 : tick < 1 ? 1 : 0),
          at,
          12,
          INK.muted,
          "center",
        );
    }
    let top = RULER;
    for (const lane of this.lanes()) {
      stroke(
        context,
        [
          [16, top + 0.5],
          [right, top + 0.5],
        ],
        INK.rule,
        1,
      );
      if (lane.active)
        stroke(
          context,
          [
            [8, top + 6],
            [8, top + lane.height - 5],
          ],
          INK.accent,
          3,
        );
      text(
        context,
        lane.title,
        16,
        top + Math.min(lane.height / 2 + 1, 13),
        lane.active ? INK.accent : INK.text,
      );
      if (lane.reading && lane.height > 33)
        text(context, lane.reading(player.time), 16, top + 28, INK.muted);
      context.save();
      context.beginPath();
      context.rect(GUTTER, top, right - GUTTER, lane.height);
      context.clip();
      const most = lane.draw(context, { x, view, top, height: lane.height, left: GUTTER, right });
      context.restore();
      if (most) {
        text(context, number(most), right + 6, top + 9, INK.muted);
        text(context, "0", right + 6, top + lane.height - 7, INK.muted);
      }
      top += lane.height;
    }
    const [first, last] = model.extent;
    const { start, end } = model.values;
    context.fillStyle = "#5c687426"; // outside the task
    if (start > view[0])
      context.fillRect(GUTTER, RULER, Math.min(x(start), right) - GUTTER, top - RULER);
    if (end != null && end < view[1])
      context.fillRect(right, RULER, Math.max(x(end), GUTTER) - right, top - RULER);
    if (this.#zoomed) {
      const whole = (time) => [
        GUTTER + ((time - first) / (last - first)) * (right - GUTTER),
        height - 4,
      ];
      stroke(context, [first, last].map(whole), INK.rule, 3);
      stroke(context, view.map(whole), INK.accent, 3);
    }
    const at = x(player.time);
    if (at >= GUTTER - 1 && at <= right + 1)
      stroke(
        context,
        [
          [at, RULER - 5],
          [at, top],
        ],
        INK.alert,
        1.5,
      );
    this.surface.canvas.ariaLabel = `Timeline: ${this.lanes()
      .map((lane) => lane.title)
      .join(", ")}`;
  }
}
