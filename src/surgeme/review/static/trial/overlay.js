// What is drawn over a picture. `show` takes a point to the screen.

import { number } from "../words.js";
import { dot, stroke, text, trace } from "./canvas.js";
import { outline } from "./mask.js";

export const COLOURS = {
  tip: "#ffd166",
  manual: "#5ef0a0",
  doubt: "#ff8064",
  wire: "#ffe9ae",
  lumen: "#4cc3ee",
  mark: "#e2b8ff",
};

const HALO = "#0009"; // so that marks show on a light picture too

export function through(matrix, [x, y]) {
  const [u, v, w] = [0, 3, 6].map((row) => matrix[row] * x + matrix[row + 1] * y + matrix[row + 2]);
  return [u / w, v / w];
}

/** The lumen, gates, targets and scale bar, which stand still in the scene. */
export function drawScene(context, model, show) {
  const {
    lumen,
    values: { gates = {}, targets = {}, scale },
  } = model;
  if (lumen) {
    context.beginPath();
    for (const wall of outline(lumen)) trace(context, wall.map(show));
    Object.assign(context, {
      fillStyle: `${COLOURS.lumen}1c`,
      strokeStyle: COLOURS.lumen,
      lineWidth: 1.25,
    });
    context.fill("evenodd");
    context.stroke();
  }
  for (const [name, ends] of Object.entries(gates)) {
    const line = ends.map(show);
    stroke(context, line, HALO, 4.5);
    stroke(context, line, COLOURS.mark, 2);
    caption(context, name, line[0][0] > line[1][0] ? line[0] : line[1], COLOURS.mark);
  }
  for (const [name, { point }] of Object.entries(targets)) {
    if (!point) continue;
    dot(context, show(point), 5.5, HALO);
    dot(context, show(point), 4, COLOURS.mark);
    if (name === model.info.target || !model.info.target)
      caption(context, name, show(point), COLOURS.mark);
  }
  if (scale) {
    stroke(context, scale.ends.map(show), HALO, 5);
    stroke(context, scale.ends.map(show), "#fff", 2.5);
    caption(context, `${number(scale.mm)} mm`, show(scale.ends[1]), "#fff");
  }
}

/** The wire and its tip in one frame. A person's marks show before they are tracked again. */
export function drawWire(context, { values, video }, { frame, row }, show) {
  const manual = frame in values.points;
  const tip = manual ? values.points[frame] : row.tip;
  const drawn = values.shapes[frame];
  stroke(
    context,
    (drawn ?? row.shape).map(show),
    drawn ? COLOURS.manual : `${COLOURS.wire}d0`,
    1.5,
  );
  if (values.corners && frame === 0)
    stroke(context, [...values.corners, values.corners[0]].map(show), "#fff", 1, [3, 4]);
  if (!tip) return;
  const colour = manual ? COLOURS.manual : doubtAt(video, frame) ? COLOURS.doubt : COLOURS.tip;
  for (const [strokeStyle, lineWidth] of [
    [HALO, 4.5],
    [colour, 2],
  ]) {
    context.beginPath();
    context.arc(...show(tip), 9, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
  dot(context, show(tip), 1.5, colour);
}

export function doubtAt(video, frame) {
  return video.doubts?.find(([first, end]) => first <= frame && frame < end);
}

function caption(context, words, [x, y], colour) {
  context.fillStyle = "#11181fc8";
  context.beginPath();
  context.roundRect(x + 7, y - 9, context.measureText(words).width + 10, 18, 4);
  context.fill();
  text(context, words, x + 12, y + 0.5, colour);
}
