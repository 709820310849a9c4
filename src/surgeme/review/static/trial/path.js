// The instruments' paths, for a trial with no video: flat, or in 3-D and turned by dragging.

import { number } from "../words.js";
import { dot, round, stroke, Surface, text, TOOLS_ON_DARK } from "./canvas.js";
import { drawScene } from "./overlay.js";
import { indexAt, rowAt } from "./samples.js";

const TAIL = 2; // seconds of the path that are drawn in bold
const FAINT = "#8394a3";

const axes = (trace) => trace.position.length / trace.time.length;

/** The tools that move in the same space as the first. */
export const moving = (traces) =>
  Object.entries(traces)
    .filter(([, trace]) => trace.position)
    .filter(
      ([, trace], _, [[, first]]) => trace.unit === first.unit && axes(trace) === axes(first),
    );

export class Path {
  #turn = [-0.6, 0.45]; // about the vertical, and then towards the viewer
  #zoom = 1;

  constructor(model, player, timeline) {
    Object.assign(this, { model, player, timeline });
    const surface = (this.surface = new Surface(
      "Path of the instruments",
      this.#draw.bind(this),
      model.signal,
    ));
    model.on("time news samples view values", surface.redraw);
    surface.onWheel((factor) => {
      this.#zoom = Math.min(Math.max(this.#zoom * factor, 0.5), 12);
      surface.redraw();
    });
    const move = (_, [across, down]) => {
      this.#turn = [
        this.#turn[0] + across / 150,
        Math.min(Math.max(this.#turn[1] + down / 150, -1.57), 1.57),
      ];
      surface.redraw();
    };
    surface.onDrag(() => ({ move }));
  }

  #draw(context, width, height) {
    const {
      model,
      player: { time },
      timeline: { view },
    } = this;
    const tools = moving(model.samples.between(...view));
    const lines = tools.map(([, trace]) => points(trace, ...view));
    const box = bounds(lines.flat());
    if (!box) return;
    const [{ unit }, flat] = [tools[0][1], axes(tools[0][1]) === 2];
    const middle = box.low.map((low, i) => (low + box.high[i]) / 2);
    const size = box.low.map((low, i) => box.high[i] - low || 1e-3);
    const fit = flat
      ? 0.8 * Math.min(width / size[0], height / size[1])
      : (1.1 * Math.min(width, height)) / Math.hypot(...size);
    const scale = this.#zoom * fit;
    const [[cosA, sinA], [cosB, sinB]] = this.#turn.map((angle) => [
      Math.cos(angle),
      Math.sin(angle),
    ]);
    const turned = (x, y, z) =>
      flat ? [x, y] : [x * cosA - y * sinA, -(z * cosB + (x * sinA + y * cosA) * sinB)];
    const show = ([x, y, z = middle[2]]) => {
      const [across, down] = turned(x - middle[0], y - middle[1], z - middle[2]);
      return [width / 2 + across * scale, height / 2 + down * scale];
    };
    this.surface.canvas.style.cursor = flat ? "" : "grab";
    if (flat && !model.blind) {
      const pixel = (unit === "mm" && model.result.pixel_size) || 1;
      drawScene(context, model, (point) => show(point.map((value) => value * pixel)));
    } else if (!flat) {
      drawFloor(context, box, show);
      [..."xyz"].forEach((name, axis) => {
        const [across, down] = turned(...[0, 1, 2].map((i) => Number(i === axis)));
        stroke(
          context,
          [
            [48, height - 48],
            [48 + 24 * across, height - 48 + 24 * down],
          ],
          FAINT,
          1,
        );
        text(context, name, 48 + 33 * across, height - 48 + 33 * down, FAINT, "center");
      });
    }
    const near = model.samples.near(time);
    tools.forEach(([tool, whole], i) => {
      const colour = TOOLS_ON_DARK[i % TOOLS_ON_DARK.length];
      const own = near[tool] ?? whole;
      stroke(context, lines[i].map(show), `${colour}70`, 1);
      const tail = points(own, time - TAIL, time).map(show);
      stroke(context, tail, colour, 2.5);
      if (rowAt(own, time, model.step) >= 0) dot(context, tail.at(-1), 5.5, colour);
      dot(context, [width - 18, 20 + 20 * i], 4, colour);
      text(context, tool, width - 28, 20 + 20 * i, "#dfe6ec", "right");
    });
    const bar = round(60 / scale);
    stroke(
      context,
      [
        [width - 16 - bar * scale, height - 16],
        [width - 16, height - 16],
      ],
      FAINT,
      2,
    );
    text(
      context,
      `${number(bar)} ${unit === "unknown" ? "(unit unknown)" : unit}`,
      width - 16,
      height - 29,
      FAINT,
      "right",
    );
  }
}

function points(trace, start, end) {
  const [first, last, width] = [indexAt(trace.time, start), indexAt(trace.time, end), axes(trace)];
  return Array.from({ length: last - first + 1 }, (_, i) =>
    trace.position.subarray((first + i) * width, (first + i + 1) * width),
  );
}

function bounds(places) {
  const seen = places.filter(([x]) => !Number.isNaN(x));
  const ends = (pick) =>
    [0, 1, 2].map((axis) =>
      seen.reduce((end, place) => pick(end, place[axis] ?? 0), seen[0][axis] ?? 0),
    );
  return seen.length ? { low: ends(Math.min), high: ends(Math.max) } : null;
}

function drawFloor(context, { low, high }, show) {
  for (let i = 0; i <= 6; i++) {
    const [x, y] = [0, 1].map((axis) => low[axis] + ((high[axis] - low[axis]) * i) / 6);
    stroke(
      context,
      [
        [x, low[1], low[2]],
        [x, high[1], low[2]],
      ].map(show),
      "#ffffff14",
      1,
    );
    stroke(
      context,
      [
        [low[0], y, low[2]],
        [high[0], y, low[2]],
      ].map(show),
      "#ffffff14",
      1,
    );
  }
}
