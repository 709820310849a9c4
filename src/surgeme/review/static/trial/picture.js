// The video's frame with its overlay. It can be zoomed and dragged, and tools draw on it.

import { dot, stroke, Surface } from "./canvas.js";
import { COLOURS, drawScene, drawWire, through } from "./overlay.js";

const FREEHAND = 7; // screen pixels between the points of a dragged line

export class Picture {
  overlay = true;
  sketch = null; // the tool in use
  #zoom = 1;
  #pan = [0, 0];
  #pointer = null;

  constructor(model, player) {
    Object.assign(this, { model, player });
    const surface = (this.surface = new Surface("Video", this.#draw.bind(this), model.signal));
    model.on("frame", () => surface.paint());
    model.on("values news sketch", surface.redraw);
    model.on("time", () => this.dimmed === player.filmed && surface.redraw());
    surface.onWheel((factor, point) => this.zoom(factor, point));
    surface.onDrag((point, event) =>
      this.sketch && !event.button && !event.shiftKey ? this.#mark(point) : this.#drag(),
    );
    surface.canvas.oncontextmenu = (event) => event.preventDefault();
    surface.canvas.ondblclick = () => (this.sketch ? this.sketch.finish() : this.zoom(0));
    surface.canvas.onpointermove = (event) => {
      this.#pointer = surface.at(event);
      if (this.sketch?.points.length) surface.redraw();
    };
  }

  /** About a point on the screen. A factor of 0 shows the whole picture. */
  zoom(factor, about = [0, 0]) {
    const { clientWidth, clientHeight } = this.surface.canvas;
    const zoom = Math.min(Math.max(this.#zoom * factor, 1), 24);
    const from = [about[0] - clientWidth / 2, about[1] - clientHeight / 2];
    this.#pan = this.#pan.map((pan, i) =>
      zoom === 1 ? 0 : from[i] - ((from[i] - pan) * zoom) / this.#zoom,
    );
    this.#zoom = zoom;
    this.surface.redraw();
  }

  #drag() {
    const move = (_, change) => {
      if (this.#zoom > 1) this.#pan = this.#pan.map((pan, i) => pan + change[i]);
      this.surface.redraw();
    };
    return { move };
  }

  #mark(first) {
    const {
      sketch,
      player: { shown },
    } = this;
    if (!shown) return null;
    const add = (point) =>
      sketch.add(
        point.map((value, i) => (value - this.corner[i]) / this.scale - 0.5),
        shown,
      );
    let last = first;
    add(first);
    const move = (point) => {
      if (Math.hypot(point[0] - last[0], point[1] - last[1]) > FREEHAND) add((last = point));
    };
    return sketch.freehand ? { move } : null;
  }

  #draw(context, width, height) {
    const {
      model,
      player: { shown, filmed },
      sketch,
    } = this;
    const { canvas } = this.surface;
    canvas.dataset.frame = shown?.frame ?? "";
    canvas.style.cursor = sketch ? "crosshair" : this.#zoom > 1 ? "grab" : "";
    this.dimmed = !filmed;
    if (!shown) return;
    const size = [shown.picture.width, shown.picture.height];
    this.scale = this.#zoom * Math.min(width / size[0], height / size[1]);
    this.corner = [width, height].map(
      (side, i) => (side - size[i] * this.scale) / 2 + this.#pan[i],
    );
    const show = (point) => point.map((value, i) => this.corner[i] + (value + 0.5) * this.scale);
    context.globalAlpha = filmed ? 1 : 0.25;
    context.drawImage(shown.picture, ...this.corner, size[0] * this.scale, size[1] * this.scale);
    if (this.overlay && shown.row && !model.blind) {
      drawScene(context, model, (point) => show(through(shown.row.to_picture, point)));
      drawWire(context, model, shown, show);
    }
    const line = sketch?.inPicture(shown).map(show) ?? [];
    if (!line.length) return;
    const loose = [line.at(-1), this.#pointer ?? line.at(-1), ...(sketch.closed ? [line[0]] : [])];
    stroke(context, line, COLOURS.manual, 2);
    stroke(context, loose, COLOURS.manual, 1, [4, 4]);
    for (const point of line) dot(context, point, 2.5, COLOURS.manual);
  }
}
