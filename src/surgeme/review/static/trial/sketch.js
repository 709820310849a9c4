// A tool in use, with the points that it has been given so far.

import { toast } from "../dom.js";
import { through } from "./overlay.js";

export class Sketch {
  points = [];

  /** `done` is called when the tool is put down. */
  constructor(tool, model, done) {
    Object.assign(this, { tool, model, done, closed: tool.closed, freehand: !tool.count });
  }

  /** A point in the picture of the frame that is `shown`. */
  add(point, shown) {
    const { tool, points } = this;
    if (tool.firstFrame ? shown.frame !== 0 : !shown.row) return;
    if (!tool.inScene && shown.frame !== this.frame) points.length = 0; // the wire has moved since
    const place = (tool.inScene ? through(shown.row.to_scene, point) : point).map((value) =>
      Number(value.toFixed(2)),
    );
    this.frame = shown.frame;
    if (String(place) !== String(points.at(-1))) points.push(place); // as by a double click
    if (points.length === tool.count) this.finish();
    else this.model.say("sketch");
  }

  back() {
    this.points.pop();
    this.model.say("sketch");
  }

  finish() {
    const { tool, points } = this;
    if (!points.length) return;
    if (points.length < (tool.count ?? tool.least))
      return toast(`This needs ${tool.count ?? `at least ${tool.least}`} points.`);
    this.points = [];
    if (!tool.stays) this.done();
    // After the click is over, or it would take the focus back from a dialog.
    setTimeout(() => tool.finish(this.model, points, this.frame));
  }

  inPicture({ frame, row }) {
    if (this.tool.inScene)
      return row ? this.points.map((point) => through(row.to_picture, point)) : [];
    return frame === this.frame ? this.points : [];
  }
}
