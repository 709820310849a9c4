// The panel for correcting the track, and for drawing what stands still around it.

import { fill, h, toast } from "../dom.js";
import { keyButton, keyCaps } from "../keys.js";
import { capital, counted, number } from "../words.js";
import { doubtAt } from "./overlay.js";
import { share } from "./share.js";
import { Sketch } from "./sketch.js";
import { TOOLS } from "./tools.js";

const without = (values, key) =>
  Object.fromEntries(Object.entries(values).filter(([other]) => other !== String(key)));

export class CorrectPanel {
  title = "Correct";
  key = "c";
  #status = h("p.status");

  constructor(model, viewer) {
    Object.assign(this, { model, viewer, player: viewer.player, picture: viewer.picture });
    const tools = Object.entries(TOOLS).map(([name, tool]) => [
      name,
      {
        key: tool.key,
        does: tool.does ?? tool.label,
        run: () => this.#take(this.picture.sketch?.tool === tool ? null : tool),
      },
    ]);
    this.bindings = {
      next: {
        key: "n",
        does: "Next doubtful frame",
        hint: "next doubtful",
        run: () => this.#doubt(1),
      },
      previous: { key: "Shift+n", does: "Previous doubtful frame", run: () => this.#doubt(-1) },
      ...Object.fromEntries(tools),
      hidden: {
        key: "h",
        does: "The tip is hidden in this frame",
        hint: "tip hidden",
        run: () => this.#hide(),
      },
      stretch: {
        key: "Shift+h",
        does: "It is hidden all through this doubtful stretch",
        run: () => this.#hide(true),
      },
      remove: {
        key: "Delete",
        also: "Backspace",
        does: "Remove the last point, or this frame’s corrections",
        hint: "remove",
        run: () => this.#remove(),
      },
      finish: {
        key: "Enter",
        does: "Finish the drawing",
        hint: "finish",
        run: () => this.picture.sketch?.finish(),
      },
      cancel: {
        key: "Escape",
        does: "Put the tool down",
        hint: "cancel",
        run: () => this.#take(null),
      },
      overlay: {
        key: "d",
        does: "Hide or show the drawings",
        hint: "drawings on/off",
        run: () => this.#toggleOverlay(),
      },
      pan: { shown: ["Shift", "Drag"], does: "Move the zoomed picture" },
    };
    this.bindings.tip.hint = "click the tip";
    this.keys = Object.values(this.bindings);
    model.on("frame values news", () => this.#showStatus());
  }

  enter() {
    this.viewer.showVideo(true);
  }

  leave() {
    this.#take(null);
  }

  render() {
    const { model, bindings } = this;
    const { values, video, result } = model;
    const tracking = h("input", { type: "checkbox", checked: !values.view_only });
    tracking.onchange = () =>
      model.set(tracking.checked ? "Track the video" : "Only show the video", {
        view_only: !tracking.checked,
      });
    const choice =
      model.info.files.length > 1 &&
      (values.view_only || model.info.files.includes("motion")) &&
      h("label.check", {}, tracking, "Track a wire in this video");
    if (values.view_only)
      return [
        choice,
        h(
          "p.muted",
          {},
          "This video is only for viewing. To line it up with the motion, use the Timing panel.",
        ),
      ];
    const tool = (name) =>
      keyButton(bindings[name], TOOLS[name].label, {
        "aria-pressed": this.picture.sketch?.tool === TOOLS[name],
        disabled: !this.#ready(TOOLS[name]),
      });
    const disabled = !video?.tracked;
    const doubts = video?.doubts?.reduce((sum, [first, end]) => sum + end - first, 0);
    const action = (label, title, lumen, off) =>
      h("button", { disabled: off, onclick: () => model.set(title, { lumen }) }, label);
    return [
      choice,
      h(
        "h3",
        {},
        "Tip and wire",
        !disabled &&
          h("small", {}, doubts ? counted(doubts, "doubtful frame") : "no doubtful frame"),
      ),
      this.#status,
      h(
        "div.pair",
        {},
        keyButton(bindings.next, "Next doubtful", { disabled }),
        tool("tip"),
        keyButton(bindings.hidden, "Tip is hidden", { disabled }),
        tool("wire"),
      ),
      h("h3", {}, "Lumen", h("small", {}, model.lumen ? "" : "none")),
      result?.why_no_lumen && h("p.remark", {}, `${capital(result.why_no_lumen)}.`),
      h(
        "div.pair",
        {},
        tool("add"),
        tool("cut"),
        action("Find it for me", "Find the lumen", "auto", disabled),
        action("Clear", "Clear the lumen", null, !values.lumen),
      ),
      h(
        "h3",
        {},
        "Landmarks",
        h(
          "small",
          {},
          result &&
            (result.pixel_size
              ? `${number(result.pixel_size)} mm a pixel`
              : "no scale: lengths are in pixels"),
        ),
      ),
      h("div.pair", {}, ["gate", "target", "scale", "corners"].map(tool)),
      h("button.wide", { onclick: () => share(model) }, "Share with this camera’s other trials…"),
      h("div.chips", {}, this.#landmarks()),
    ];
  }

  #landmarks() {
    const { model } = this;
    const { gates, targets } = model.values;
    const chip = (kind, name, remove) =>
      h(
        "span.chip",
        { title: name },
        h("span", {}, h("small", {}, kind), " ", name),
        h("button.link", { "aria-label": `Remove ${kind} ${name}`.trim(), onclick: remove }, "×"),
      );
    const unplaced = (name) => {
      const rest = without(targets[name], "point");
      return Object.keys(rest).length ? { ...targets, [name]: rest } : without(targets, name);
    };
    return [
      Object.keys(gates).map((name) =>
        chip("gate", name, () =>
          model.set(`Remove the gate “${name}”`, { gates: without(gates, name) }),
        ),
      ),
      Object.keys(targets)
        .filter((name) => targets[name].point)
        .map((name) =>
          chip("target", name, () =>
            model.set(`Remove the target “${name}”`, { targets: unplaced(name) }),
          ),
        ),
      ["scale", "corners"]
        .filter((key) => model.info.marked.includes(key))
        .map((key) =>
          chip("", TOOLS[key].label, () =>
            model.reset(`Remove the ${TOOLS[key].label.toLowerCase()}`, key),
          ),
        ),
    ];
  }

  /** Until the video is tracked its frames have no certain numbers, and its scene no place. */
  #ready(tool) {
    const { video, values } = this.model;
    return !values.view_only && Boolean(tool.firstFrame ? video?.count : video?.tracked);
  }

  #take(tool) {
    if (tool && !this.#ready(tool)) return toast("This needs the video to be tracked first.");
    this.player.play(false);
    if (tool?.firstFrame) this.player.seekFrame(0);
    this.picture.sketch = tool && new Sketch(tool, this.model, () => this.#take(null));
    if (tool) this.picture.overlay = true;
    fill(this.viewer.prompt, tool && [tool.prompt, keyCaps(this.bindings.cancel)]);
    this.model.say("sketch");
  }

  #toggleOverlay() {
    this.picture.overlay = !this.picture.overlay;
    this.model.say("sketch");
  }

  /** To the start of the next doubtful stretch. One that a person has just mended is passed. */
  #doubt(way) {
    const { video, values } = this.model;
    if (!video?.tracked) return;
    const here = this.player.frame;
    const starts = video.doubts
      .map(([first]) => first)
      .filter((frame) => !(frame in values.points));
    const frame =
      way > 0
        ? (starts.find((first) => first > here) ?? starts[0])
        : (starts.findLast((first) => first < here) ?? starts.at(-1));
    if (frame === undefined) return toast("No frame is doubtful.");
    this.player.seekFrame(frame);
    this.#take(TOOLS.tip);
  }

  #hide(whole = false) {
    const {
      model,
      player: { shown },
    } = this;
    if (!shown?.row) return;
    const [first, end] = (whole && doubtAt(model.video, shown.frame)) || [
      shown.frame,
      shown.frame + 1,
    ];
    const hidden = Array.from({ length: end - first }, (_, i) => [first + i, null]);
    const where = end - first > 1 ? `frames ${first} to ${end - 1}` : `frame ${first}`;
    model.set(`Mark the tip hidden in ${where}`, {
      points: { ...model.values.points, ...Object.fromEntries(hidden) },
    });
  }

  #remove() {
    const {
      model,
      player: { shown },
      picture: { sketch },
    } = this;
    if (sketch?.points.length) return sketch.back();
    const marked = ["points", "shapes"].filter((key) => shown?.frame in model.values[key]);
    if (!marked.length) return toast("This frame has no correction.");
    model.set(
      `Remove the corrections in frame ${shown.frame}`,
      Object.fromEntries(marked.map((key) => [key, without(model.values[key], shown.frame)])),
    );
  }

  #showStatus() {
    const {
      model: { values, video },
      player: { shown },
    } = this;
    if (!shown?.row) return fill(this.#status, h("span.muted", {}, "Not tracked yet"));
    const { frame, row } = shown;
    const sure = `confidence ${row.confidence.toFixed(2)}`;
    const [tone, words] =
      frame in values.points
        ? ["good", values.points[frame] ? "Corrected by hand" : "Marked as hidden"]
        : !row.tip
          ? ["warn", "Tip lost"]
          : doubtAt(video, frame)
            ? ["warn", `Doubtful, ${sure}`]
            : ["", `Tracked, ${sure}`];
    fill(this.#status, `Frame ${frame}`, h(`span.pill.${tone}`, {}, words));
  }
}
