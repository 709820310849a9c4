// The timeline's ribbons of stages and gestures. Labels are solid, and suggestions are pale.

import { INK, stroke, text } from "./canvas.js";
import { BREAK } from "./labelling.js";
import { withEdge } from "./segments.js";

const TITLES = { stages: "Stages", labels: "Gestures" };
const PALETTE = [
  "#8cc4dc",
  "#f2b774",
  "#9fd0ab",
  "#d3a3cc",
  "#e3d478",
  "#b0b9e8",
  "#eda596",
  "#7fcfc8",
  "#cdb596",
  "#c3dd8c",
  "#f3b9d0",
  "#a9bccb",
  "#e8c9a0",
  "#b8a2d9",
  "#8fbf9a",
  "#d9a0a8",
];
const REACH = 5; // pixels within which an edge can be grabbed

export function colour(label, names) {
  if (label === BREAK) return "#c4cad0";
  const index = names.includes(label)
    ? names.indexOf(label)
    : names.length + Number(label.match(/\d{1,6}$/)?.[0] ?? 0);
  return PALETTE[index % PALETTE.length];
}

export function ribbonLanes(labelling) {
  const shown = (column) =>
    labelling.editing || labelling.own(column).length || labelling.suggestions(column).length;
  return Object.keys(TITLES)
    .filter(shown)
    .map((column) => ribbon(labelling, column));
}

function ribbon(labelling, column) {
  const { model, player, editing } = labelling;
  const active = editing && labelling.column === column;

  function draw(context, { x, view, top, height, left, right }) {
    const current = active && labelling.from === null && labelling.current;
    const box = (start, end) => {
      const from = Math.max(x(start), left - 4);
      return [
        from + 0.5,
        top + 3.5,
        Math.max(Math.min(x(end), right + 4) - from - 1, 1.5),
        height - 6,
      ];
    };
    for (const [segments, pale] of [
      [labelling.suggestions(column), true],
      [labelling.own(column), false],
    ]) {
      for (const segment of segments.filter(([start, end]) => end >= view[0] && start <= view[1])) {
        const [start, end, label] = segment;
        const [own, place] = [colour(label, labelling.names(column)), box(start, end)];
        context.fillStyle = pale ? `${own}48` : own;
        context.fillRect(...place);
        if (place[2] > 4 && (pale || segment === current)) {
          Object.assign(context, {
            strokeStyle: segment === current ? INK.text : INK.muted,
            lineWidth: segment === current ? 1.5 : 0.6,
          });
          context.setLineDash(pale ? [3, 3] : []);
          context.strokeRect(...place);
          context.setLineDash([]);
        }
        const words = place[2] > 16 && fitted(context, pale ? `${label}?` : label, place[2] - 7);
        if (words)
          text(
            context,
            words,
            Math.max(place[0], left) + 4,
            top + height / 2 + 1,
            pale ? INK.muted : INK.text,
          );
      }
    }
    if (!active || labelling.from === null) return;
    context.fillStyle = `${INK.accent}60`;
    context.fillRect(
      ...box(Math.min(labelling.from, player.time), Math.max(labelling.from, player.time)),
    );
    stroke(
      context,
      [
        [x(labelling.from), top],
        [x(labelling.from), top + height],
      ],
      INK.accent,
      2,
    );
  }

  function edgeAt(time, pixel) {
    const edges = labelling
      .own(column)
      .flatMap((segment) =>
        [0, 1].map((edge) => ({ segment, edge, off: Math.abs(segment[edge] - time) })),
      );
    return edges.filter(({ off }) => off < REACH * pixel).sort((a, b) => a.off - b.off)[0];
  }

  /** Dragging an edge moves it. Dragging elsewhere marks a stretch to be named. */
  function grab(time, pixel) {
    labelling.column = column;
    if (time === null) return null;
    const [found, segments] = [edgeAt(time, pixel), labelling.own()];
    const move = (to) => {
      if (found) labelling.preview = withEdge(segments, found.segment, found.edge, to, model.step);
      else if (labelling.from === null && Math.abs(to - time) > REACH * pixel)
        labelling.begin(time);
    };
    const end = () => {
      const moved = labelling.preview;
      labelling.preview = null;
      if (moved) labelling.save(`Move an edge of “${found.segment[2]}”`, moved);
    };
    return { move, end };
  }

  const cursor = (time, pixel) => (edgeAt(time, pixel) ? "ew-resize" : "text");
  return { title: TITLES[column], height: 26, active, draw, ...(editing && { grab, cursor }) };
}

function fitted(context, words, room) {
  const { width } = context.measureText(words);
  const letters = Math.floor((words.length * room) / width) - 2;
  return width <= room ? words : letters > 2 && `${words.slice(0, letters)}…`;
}
