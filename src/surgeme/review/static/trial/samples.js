// A trial's samples. The whole is thinned; a stretch is fetched in detail when it is looked at.

import { get, unpacked } from "../server.js";

const ARRAYS = ["time", "position", "speed", "force", "wall_distance"];
const NEAR = 20; // seconds on each side of the playhead

export function traces(data) {
  const arrays = (trace) => Object.fromEntries(ARRAYS.map((name) => [name, unpacked(trace[name])]));
  return Object.fromEntries(
    Object.entries(data).map(([tool, trace]) => [tool, { ...trace, ...arrays(trace) }]),
  );
}

/** The last index whose time is not after `time`, or 0. */
export function indexAt(times, time) {
  let [low, high] = [0, times.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= time + 1e-6) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The sample that stands for a time, or -1 in a gap and beyond the ends. */
export function rowAt({ time: times, speed, force }, time, step) {
  const row = indexAt(times, time);
  const unbroken = Number.isFinite((speed ?? force)[row + 1]) && time > times[0];
  return unbroken || Math.abs(time - times[row]) < 0.75 * step ? row : -1;
}

export class Samples {
  #held = {};
  #fetching = new Set();

  constructor(model) {
    this.model = model;
    model.on("news", () => Object.values(this.#held).forEach((held) => (held.stale = true)));
  }

  /** Traces by tool, as good as there are now. Better ones are announced as "samples". */
  between(start, end) {
    const [first, last] = this.model.extent;
    if (end - start > 0.6 * (last - first)) return this.model.result?.traces ?? {};
    return this.#stretch("view", start, end, (end - start) / 2);
  }

  near(time) {
    return this.#stretch("near", time - NEAR / 4, time + NEAR / 4, NEAR);
  }

  #stretch(purpose, start, end, margin) {
    const { result, offsets } = this.model;
    if (!result?.thinned || !offsets) return result?.traces ?? {};
    const held = this.#held[purpose];
    const covers = held && held.start <= start && held.end >= end;
    if (!covers || held.stale || held.end - held.start > 1.6 * (end - start + 2 * margin)) {
      this.#fetch(purpose, start - margin, end + margin);
    }
    return covers ? held.traces : result.traces;
  }

  async #fetch(purpose, start, end) {
    if (this.#fetching.has(purpose)) return;
    this.#fetching.add(purpose);
    const { path, signal, result } = this.model;
    const data = await get(`${path}/samples?start=${start}&end=${end}`, signal);
    this.#fetching.delete(purpose);
    this.#held[purpose] = { start, end, traces: traces(data), stale: result !== this.model.result };
    this.model.say("samples");
  }
}
