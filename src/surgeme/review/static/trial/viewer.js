// Watching a trial: its picture or path, the controls under that, and the timeline.

import { fill, h, progressBar } from "../dom.js";
import { clock } from "../words.js";
import { plotLanes } from "./lanes.js";
import { moving, Path } from "./path.js";
import { Picture } from "./picture.js";
import { Player } from "./player.js";
import { Timeline } from "./timeline.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];

/** Messages name the command line's options, some of which have a place in the app. */
function remedy(error) {
  if (/--fps|--rate/.test(error)) return " Here, use the Timing panel.";
  return error.includes("--tip") ? " Here, click the tip in the Correct panel." : "";
}

export class Viewer {
  #pathWanted = false;

  /** `lanes()` gives the lanes to show above the plots. */
  constructor(model, lanes = () => []) {
    this.model = model;
    const player = (this.player = new Player(model));
    const timeline = (this.timeline = new Timeline(model, player, () => [
      ...lanes(),
      ...plotLanes(model),
    ]));
    this.picture = new Picture(model, player);
    this.path = new Path(model, player, timeline);
    [this.note, this.prompt] = [h("div.note", { role: "status" }), h("div.prompt")];
    this.stage = h(
      "div.stage",
      {},
      this.picture.surface.canvas,
      this.path.surface.canvas,
      this.note,
    );
    this.controls = this.#controls();
    model.on("news job frame", () => this.#showState());
    this.keys = [
      { key: "Space", does: "Play or pause", hint: "play", run: () => player.play() },
      {
        key: "ArrowLeft",
        shown: ["←", "→"],
        does: "One frame back or on",
        hint: "step",
        run: () => player.step(-1),
      },
      { key: "ArrowRight", run: () => player.step(1) },
      {
        key: "Shift+ArrowLeft",
        shown: ["Shift", "←", "→"],
        does: "Ten frames",
        run: () => player.step(-10),
      },
      { key: "Shift+ArrowRight", run: () => player.step(10) },
      {
        key: "Home",
        shown: ["Home", "End"],
        does: "The start or the end",
        run: () => player.seek(-Infinity),
      },
      { key: "End", run: () => player.seek(Infinity) },
      {
        key: "+",
        also: "=",
        shown: ["+", "−"],
        does: "Zoom the timeline",
        hint: "zoom",
        run: () => timeline.zoom(2),
      },
      { key: "-", run: () => timeline.zoom(0.5) },
      { key: "f", does: "Fit the timeline and the picture", run: () => this.#fit() },
      { shown: ["Wheel"], does: "Zoom the picture or the timeline" },
      { shown: ["Shift", "Wheel"], does: "Move along the timeline" },
    ];
    this.#showState();
  }

  layout(aside) {
    return h(
      "div.trial",
      {},
      h("section.screen", {}, this.stage, this.controls),
      aside,
      this.timeline.element,
    );
  }

  showVideo(wanted) {
    this.#pathWanted = !wanted;
    this.#showState();
  }

  #fit() {
    this.timeline.zoom(0);
    this.picture.zoom(0);
  }

  #controls() {
    const { model, player, timeline } = this;
    const button = (name, label, onclick, kind = "") =>
      h(`button.icon.${kind}`, { title: name, "aria-label": name, onclick }, label);
    const play = button("Play or pause", "", () => player.play(), "play");
    const [time, frame] = [h("span.clock"), h("span.frame.muted")];
    const speed = h(
      "select",
      { "aria-label": "Speed of play" },
      SPEEDS.map((value) => h("option", { value, selected: value === 1 }, `${value}×`)),
    );
    speed.onchange = () => {
      player.speed = Number(speed.value);
      speed.blur();
    };
    this.swap = h("button", { onclick: () => this.showVideo(this.#pathWanted) });
    model.on("time frame news", () => {
      play.classList.toggle("playing", player.playing);
      time.textContent = `${clock(player.time)} / ${clock(model.extent[1])}`;
      frame.textContent = !player.shown
        ? ""
        : player.filmed
          ? `Frame ${player.shown.frame}`
          : "No video at this time";
    });
    return h(
      "div.controls",
      {},
      button("One frame back", "‹", () => player.step(-1)),
      play,
      button("One frame on", "›", () => player.step(1)),
      speed,
      time,
      frame,
      this.prompt,
      this.swap,
      button("Zoom the timeline out", "−", () => timeline.zoom(0.5)),
      button("Zoom the timeline in", "+", () => timeline.zoom(2)),
      h("button", { onclick: () => this.#fit() }, "Fit"),
    );
  }

  #showState() {
    const { job, result, times, video } = this.model;
    const hasPath = moving(result?.traces ?? {}).length > 0;
    const filmed = Boolean(times) && !(this.#pathWanted && hasPath);
    this.picture.surface.canvas.hidden = !filmed;
    this.path.surface.canvas.hidden = filmed;
    Object.assign(this.swap, {
      hidden: !(times && hasPath),
      textContent: filmed ? "Show the path" : "Show the video",
    });
    const bare = result && !times && !hasPath && "This trial has no video or path to show.";
    const trouble =
      (job.error && job.error + remedy(job.error)) ||
      this.player.trouble ||
      (video?.unreadable && "The video cannot be read.") ||
      bare;
    const working = job.state === "running";
    this.stage.ariaBusy = working;
    this.note.className = working ? "note busy" : "note";
    fill(this.note, working ? progressBar(job) : trouble);
  }
}
