// The playhead, and the frame that belongs to it. It announces "time" and "frame" on the model.
//
// The browser decodes no video: each frame comes as a picture, by its number in the track.

import { request } from "../server.js";
import { indexAt } from "./samples.js";

export class Player {
  time = 0;
  speed = 1;
  playing = false;
  shown = null; // { frame, picture, row }: what is on the screen, and what a click refers to
  trouble = null;
  #fetching = false;
  #stale = false;
  #animation = 0;

  constructor(model) {
    this.model = model;
    model.on("news", () => {
      this.#stale = true;
      this.seek(this.time);
    });
    model.signal.addEventListener("abort", () => cancelAnimationFrame(this.#animation));
  }

  get frame() {
    return indexAt(this.model.times, this.time - this.model.videoOffset);
  }

  /** Whether the video was running at the playhead's time. */
  get filmed() {
    const { times, videoOffset, step } = this.model;
    const own = this.time - videoOffset;
    return Boolean(times) && own > times[0] - step && own < times.at(-1) + 2 * step;
  }

  seek(time) {
    const [first, last] = this.model.extent;
    this.time = Math.min(Math.max(time, first), last);
    this.model.say("time");
    this.#fetch();
  }

  seekFrame(frame) {
    const { times, videoOffset } = this.model;
    this.play(false);
    this.seek(times[Math.min(Math.max(frame, 0), times.length - 1)] + videoOffset);
  }

  /** By whole frames, or by samples where there is no picture. */
  step(count) {
    const { step, times } = this.model;
    const wanted = this.filmed ? this.frame + count : -1;
    this.play(false);
    if (wanted >= 0 && wanted < times.length) this.seekFrame(wanted);
    else this.seek((Math.round(this.time / step) + count) * step);
  }

  play(on = !this.playing) {
    if (on === this.playing) return;
    this.playing = on;
    cancelAnimationFrame(this.#animation);
    const [first, last] = this.model.extent;
    let before = performance.now();
    const tick = () => {
      const now = performance.now();
      this.seek(this.time + ((now - before) / 1000) * this.speed);
      before = now;
      if (this.time >= this.model.extent[1]) this.play(false);
      else this.#animation = requestAnimationFrame(tick);
    };
    if (on && this.time >= last) this.time = first;
    if (on) tick();
    else this.model.say("time");
  }

  /** One request at a time, and always for the newest frame wanted. */
  async #fetch() {
    const { model } = this;
    if (this.#fetching) return;
    this.#fetching = true;
    while (model.times && !model.signal.aborted && (this.#stale || this.frame !== this.asked)) {
      const frame = (this.asked = this.frame);
      this.#stale = false;
      try {
        const response = await request(`${model.path}/frames/${frame}`, { signal: model.signal });
        const picture = await createImageBitmap(new Blob([response.body]));
        this.shown?.picture.close();
        [this.shown, this.trouble] = [
          { frame, picture, row: JSON.parse(response.headers.get("Track-Row")) },
          null,
        ];
      } catch (error) {
        [this.shown, this.trouble] = [
          null,
          model.blind ? "This frame cannot be shown." : error.message,
        ];
      }
      model.say("frame");
    }
    this.#fetching = false;
  }
}
