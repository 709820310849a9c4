// All that a page knows of one trial. It announces "values" (an edit) and "news" (a result).

import { Edits } from "../edits.js";
import { get, request } from "../server.js";
import { Samples, traces } from "./samples.js";

export class TrialModel extends EventTarget {
  result = null;
  video = null;
  offsets = null;
  times = null; // of the video's frames, on its own clock
  job = { state: "running", task: "Opening", done: 0 };
  #version = -1;
  #listening = 0;

  constructor(id, signal, blind = false) {
    super();
    Object.assign(this, { id, signal, blind, path: `trials/${id}` });
    this.samples = new Samples(this);
    if (blind) return;
    const show = (data) => this.#show(data);
    this.edits = new Edits({
      page: id,
      path: this.path,
      signal,
      show,
      saved: () => this.edits.load(),
    });
  }

  async open() {
    if (this.blind) this.#show(await get(`${this.path}?blind=true`, this.signal));
    else await this.edits.load();
  }

  on(events, listener) {
    for (const event of events.split(" "))
      this.addEventListener(event, listener, { signal: this.signal });
  }

  say(event) {
    this.dispatchEvent(new Event(event));
  }

  /** Shows the values at once, and saves them as one edit. */
  set(title, values) {
    Object.assign(this.values, values);
    this.say("values");
    return this.edits.commit(
      title,
      Object.entries(values).map(([key, value]) => ({ trials: [this.id], key, value })),
    );
  }

  /** Gives a value back to the study's own files. */
  reset(title, key) {
    return this.edits.commit(title, [{ trials: [this.id], key, reset: true }]);
  }

  get lumen() {
    return this.values.lumen === "auto" ? (this.result?.lumen ?? null) : this.values.lumen;
  }

  get videoOffset() {
    return this.offsets?.video ?? 0;
  }

  /** The time from one frame, or sample, to the next. */
  get step() {
    const { times } = this;
    return times?.length > 1
      ? (times.at(-1) - times[0]) / (times.length - 1)
      : 1 / (this.result?.rate ?? 30);
  }

  /** From the first sample or frame until just past the last. */
  get extent() {
    const ends = Object.values(this.result?.traces ?? {}).flatMap(({ time }) => [
      time[0],
      time.at(-1),
    ]);
    if (this.times)
      ends.push(this.times[0] + this.videoOffset, this.times.at(-1) + this.videoOffset);
    return ends.length ? [Math.min(...ends), Math.max(...ends) + this.step] : [0, 1];
  }

  #show(data) {
    [this.info, this.values] = [data, data.values];
    this.say("values");
    this.#listen();
  }

  async #listen() {
    const turn = ++this.#listening;
    do {
      const news = await get(
        `${this.path}/news?version=${this.#version}&blind=${this.blind}`,
        this.signal,
      );
      const times = "version" in news ? await this.#times(news.video) : null;
      if (turn !== this.#listening) return;
      this.job = news.job;
      if ("version" in news) {
        const result = news.result && { ...news.result, traces: traces(news.result.traces) };
        Object.assign(this, { video: news.video, offsets: news.offsets, result, times });
        this.#version = news.version;
        this.say("news");
      }
      this.say("job");
    } while (this.job.state === "running");
  }

  async #times(video) {
    if (!video?.count) return null;
    if (this.video?.clock === video.clock) return this.times;
    return new Float64Array(
      (await request(`${this.path}/times`, { signal: this.signal })).body,
    );
  }
}
