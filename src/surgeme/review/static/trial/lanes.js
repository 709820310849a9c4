// The timeline's lanes of measurements: speed, force, wall distance, and how the tracking went.

import { number } from "../words.js";
import { INK, round, stroke, text, TOOLS } from "./canvas.js";
import { indexAt, rowAt } from "./samples.js";

const length = ({ unit }) => (unit === "unknown" ? "units" : unit);
const PLOTS = [
  { channel: "speed", title: "Speed", unit: (trace) => `${length(trace)}/s` },
  {
    channel: "force",
    title: "Force",
    unit: (trace) => trace.force_unit.replace("unknown", "units"),
  },
  { channel: "wall_distance", title: "Wall distance", unit: length },
];

export function plotLanes(model) {
  const all = Object.values(model.result?.traces ?? {});
  const shown = PLOTS.filter(({ channel }) => all.some((trace) => trace[channel]));
  return shown.map((plot) => plotLane(model, plot));
}

function plotLane(model, { channel, title, unit }) {
  // Pixels and millimetres cannot share a scale, so the first tool's unit decides.
  const having = (traces) =>
    Object.values(traces)
      .filter((trace) => trace[channel])
      .filter((trace, _, [first]) => unit(trace) === unit(first));

  function reading(time) {
    const traces = having(model.samples.near(time));
    const value = (trace) => {
      const row = rowAt(trace, time, model.step);
      return number(row < 0 ? null : Number(trace[channel][row].toFixed(3)));
    };
    return traces.length ? `${traces.slice(0, 2).map(value).join(" | ")} ${unit(traces[0])}` : "";
  }

  function draw(context, { x, view, top, height }) {
    const parts = having(model.samples.between(...view)).map((trace) => {
      const rows = [indexAt(trace.time, view[0]), indexAt(trace.time, view[1]) + 2];
      return [trace.time.subarray(...rows), trace[channel].subarray(...rows)];
    });
    const highest = Math.max(
      1e-3,
      ...parts.map(([, values]) => values.reduce((a, b) => (b > a ? b : a), 0)),
    );
    const notch = round(highest / 12);
    const most = notch * Math.ceil(highest / notch);
    const y = (value) => top + height - 2 - (value / most) * (height - 7);
    const collisions = channel === "wall_distance" ? model.result.segments?.collision : null;
    bands(context, collisions ?? [], x, top, height, `${INK.alert}30`);
    parts.forEach(([times, values], i) => {
      stroke(
        context,
        Array.from(times, (time, row) => [x(time), y(values[row])]),
        TOOLS[i % TOOLS.length],
        1,
      );
    });
    for (const [start, end] of collisions ?? []) {
      const words = x(end) - x(start) > 48 ? "collision" : "!";
      text(context, words, (x(start) + x(end)) / 2, top + 11, INK.alert, "center");
    }
    return most;
  }

  return { title, reading, draw };
}

/** Green where the tip was tracked, amber where that is doubtful, and a tick at each correction. */
export function trackingLane(model) {
  const { times, videoOffset, step, video, values } = model;
  const span = (first, end) => [
    times[first] + videoOffset,
    (times[end] ?? times.at(-1) + step) + videoOffset,
  ];

  function draw(context, { x, top }) {
    bands(context, [span(0, times.length)], x, top + 8, 5, "#b9dcc6");
    bands(
      context,
      video.doubts.map((run) => span(...run)),
      x,
      top + 5,
      11,
      INK.warn,
    );
    bands(
      context,
      Object.keys(values.points).map((frame) => span(+frame, +frame + 1)),
      x,
      top + 3,
      15,
      "#1d7a4a",
    );
  }

  return { title: "Tracking", height: 20, draw };
}

function bands(context, spans, x, top, height, colour) {
  context.fillStyle = colour;
  for (const [start, end] of spans)
    context.fillRect(x(start), top, Math.max(x(end) - x(start), 2), height);
}
