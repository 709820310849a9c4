// What the picture, the path and the timeline share: a sharp canvas, dragging, and colours.

import { h } from "../dom.js";

export const FONT = '12px system-ui, "Segoe UI", "Liberation Sans", sans-serif';
export const INK = {
  text: "#1f2933",
  muted: "#5c6874",
  rule: "#dfe4e9",
  accent: "#1f6f8b",
  alert: "#b4472a",
  warn: "#e0a030",
};
export const TOOLS = ["#1f6f8b", "#d9822b", "#5b9e6f", "#a05195"];
export const TOOLS_ON_DARK = ["#6cc4e4", "#f5a95c", "#8fd3a3", "#d995d0"];

export class Surface {
  #due = false;

  /** `draw(context, width, height)` works in CSS pixels, and runs at most once a screen refresh. */
  constructor(label, draw, signal) {
    Object.assign(this, { draw, canvas: h("canvas", { role: "img", "aria-label": label }) });
    const observer = new ResizeObserver(() => this.paint());
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  redraw = () => {
    if (!this.#due) requestAnimationFrame(() => this.paint());
    this.#due = true;
  };

  paint() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
    this.#due = false;
    if (!width || !height) return;
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(size[0] / width, size[1] / height);
    Object.assign(context, {
      font: FONT,
      lineJoin: "round",
      lineCap: "round",
      textBaseline: "middle",
    });
    this.draw(context, width, height);
  }

  at(event) {
    const box = this.canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** `begin(point, event)` may return { move(point, change), end() } to follow the drag. */
  onDrag(begin) {
    this.canvas.addEventListener("pointerdown", (event) => {
      let before = this.at(event);
      const drag = begin(before, event);
      if (!drag) return;
      const over = new AbortController();
      const listen = (name, listener) =>
        this.canvas.addEventListener(name, listener, { signal: over.signal });
      this.canvas.setPointerCapture(event.pointerId);
      listen("pointermove", (moved) => {
        const point = this.at(moved);
        drag.move(point, [point[0] - before[0], point[1] - before[1]]);
        before = point;
      });
      listen("lostpointercapture", () => {
        over.abort();
        drag.end?.();
      });
    });
  }

  /** `turn(factor, point, event)`, with a factor above 1 for zooming in. */
  onWheel(turn) {
    this.canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        turn(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), this.at(event), event);
      },
      { passive: false },
    );
  }
}

/** Adds a line to the path, and lifts the pen at each missing point. */
export function trace(context, points) {
  let down = false;
  for (const [x, y] of points) {
    const present = !Number.isNaN(x + y);
    if (present) context[down ? "lineTo" : "moveTo"](x, y);
    down = present;
  }
}

export function stroke(context, points, colour, width = 1.5, dash = []) {
  context.beginPath();
  trace(context, points);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dash);
  context.stroke();
  context.setLineDash([]);
}

export function dot(context, [x, y], radius, colour) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = colour;
  context.fill();
}

export function text(context, words, x, y, colour, align = "left") {
  Object.assign(context, { fillStyle: colour, textAlign: align });
  context.fillText(words, x, y);
}

/** The first of 1, 2, 5, 10, 20 and so on that is at least `least`. */
export function round(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((step) => step * power >= least);
}
