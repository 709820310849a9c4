// A lumen: { width, height, runs }, where runs count pixels outside and inside by turns.

import { trace } from "./canvas.js";

const outlines = new WeakMap();

function pixels({ width, height, runs }) {
  const inside = new Uint8Array(width * height);
  runs.reduce((start, run, i) => (inside.fill(i % 2, start, start + run), start + run), 0);
  return inside;
}

/** With a polygon added or cut out, or null if nothing is left. A mask of another size is dropped. */
export function painted(mask, [width, height], polygon, add) {
  const fits = mask?.width === width && mask.height === height;
  const inside = fits ? pixels(mask) : new Uint8Array(width * height);
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.translate(0.5, 0.5); // (0, 0) is the centre of the first pixel
  trace(context, polygon);
  context.fill();
  const { data } = context.getImageData(0, 0, width, height);
  const runs = [0];
  for (let i = 0; i < inside.length; i++) {
    const value = data[4 * i + 3] > 127 ? Number(add) : inside[i];
    if (value === runs.length % 2) runs.push(0);
    runs[runs.length - 1]++;
  }
  return runs.length > 1 ? { width, height, runs } : null;
}

/** The walls, as closed lines of points. */
export function outline(mask) {
  if (!outlines.has(mask)) outlines.set(mask, walls(mask));
  return outlines.get(mask);
}

function walls(mask) {
  const { width, height } = mask;
  const inside = pixels(mask);
  const at = (x, y) => x >= 0 && y >= 0 && x < width && y < height && inside[y * width + x];
  // Each side of a pixel that faces outwards is a step from corner to corner, clockwise.
  const steps = new Map();
  const corner = (x, y) => y * (width + 1) + x;
  const add = (from, to) => steps.set(from, [...(steps.get(from) ?? []), to]);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (!inside[y * width + x]) continue;
      if (!at(x, y - 1)) add(corner(x, y), corner(x + 1, y));
      if (!at(x + 1, y)) add(corner(x + 1, y), corner(x + 1, y + 1));
      if (!at(x, y + 1)) add(corner(x + 1, y + 1), corner(x, y + 1));
      if (!at(x - 1, y)) add(corner(x, y + 1), corner(x, y));
    }
  }
  const place = (index) => [(index % (width + 1)) - 0.5, Math.floor(index / (width + 1)) - 0.5];
  const lines = [];
  for (const [start, onward] of steps) {
    while (onward.length) {
      const line = [];
      for (let from = start, to; (to = steps.get(from).pop()) !== undefined; from = to) {
        const [a, b] = [place(from), place(to)];
        line.push([(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);
      }
      lines.push([...line, line[0]]);
    }
  }
  return lines;
}
