// The drawing tools. Each takes points on the picture and makes one edit of them.
//
// `count` points finish a tool by themselves; others need `least`, and Enter. A tool `inScene`
// stores its points without the camera's shake, or on the rectified screen.

import { ask, choices, field, h, toast } from "../dom.js";
import { tidy, typedNumber } from "../words.js";
import { painted } from "./mask.js";

const NUMBER = {
  inputMode: "decimal",
  pattern: "\\s*(\\d+[.,]?\\d*|[.,]\\d+)\\s*",
  title: "A number, such as 12.5",
};

const lumenTool = (add) => ({
  inScene: true,
  closed: true,
  least: 3,
  prompt: `Click or drag around ${add ? "the inside of the vessel" : "the part to cut out"}, then press Enter`,
  finish(model, points) {
    if (model.values.lumen === "auto" && model.job.state === "running")
      return toast("Wait for the automatic lumen, then mend it.");
    return model.set(add ? "Add to the lumen" : "Cut from the lumen", {
      lumen: painted(model.lumen, model.video.scene, points, add),
    });
  },
});

export const TOOLS = {
  tip: {
    key: "t",
    label: "Click the tip",
    count: 1,
    stays: true,
    prompt: "Click the tip. The frames around it are tracked again",
    finish(model, [point], frame) {
      if (point.some((value, i) => value < -0.5 || value > model.video.size[i] - 0.5))
        return toast("Click inside the picture.");
      return model.set(`Correct the tip in frame ${frame}`, {
        points: { ...model.values.points, [frame]: point },
      });
    },
  },
  wire: {
    key: "w",
    label: "Draw the wire",
    least: 2,
    prompt: "Click or drag along the wire in this frame, then press Enter",
    finish: (model, points, frame) =>
      model.set(`Draw the wire in frame ${frame}`, {
        shapes: { ...model.values.shapes, [frame]: points },
      }),
  },
  add: { key: "v", label: "Draw or add", does: "Draw the lumen, or add to it", ...lumenTool(true) },
  cut: { key: "x", label: "Cut out", does: "Cut a part out of the lumen", ...lumenTool(false) },
  gate: {
    key: "g",
    label: "Stage gate",
    does: "Draw a gate that starts a stage",
    inScene: true,
    count: 2,
    prompt: "Click the two ends of a line across the vessel",
    async finish(model, ends) {
      const help =
        "It starts when the tip crosses this line. A gate named “end” only ends a stage.";
      const name = field(
        "Name of the stage",
        { name: "name", required: true, list: "names" },
        help,
      );
      const form = await ask("Stage gate", [
        name,
        choices("names", Object.keys(model.values.gates)),
      ]);
      const stage = form && tidy(form.get("name"));
      if (stage)
        model.set(`Draw the gate “${stage}”`, { gates: { ...model.values.gates, [stage]: ends } });
    },
  },
  target: {
    key: "a",
    label: "Target",
    does: "Place a target",
    inScene: true,
    count: 1,
    prompt: "Click the target",
    async finish(model, [point]) {
      const sizes = { diameter: "Diameter (mm)", distance: "Distance (mm)", angle: "Turn (°)" };
      const form = await ask("Target", [
        field(
          "Name",
          { name: "name", required: true, list: "names", value: model.info.target },
          "As in the study’s Target column.",
        ),
        choices("names", Object.keys(model.values.targets)),
        h(
          "p.muted",
          {},
          "For its difficulty, give all three. Leave them empty to keep what it has.",
        ),
        h(
          "div.row",
          {},
          Object.entries(sizes).map(([name, label]) => field(label, { name, ...NUMBER })),
        ),
      ]);
      const name = form && tidy(form.get("name"));
      if (!name) return;
      const given = Object.keys(sizes)
        .map((key) => [key, typedNumber(form.get(key))])
        .filter(([, value]) => value !== null);
      const { targets } = model.values;
      model.set(`Place the target “${name}”`, {
        targets: { ...targets, [name]: { ...targets[name], ...Object.fromEntries(given), point } },
      });
    },
  },
  scale: {
    key: "s",
    label: "Scale bar",
    does: "Draw a scale bar",
    inScene: true,
    count: 2,
    prompt: "Click the two ends of something whose length you know",
    async finish(model, ends) {
      const form = await ask(
        "Scale bar",
        field("Its length in millimetres", { name: "mm", required: true, ...NUMBER }),
      );
      if (form)
        model.set("Draw the scale bar", { scale: { ends, mm: typedNumber(form.get("mm")) } });
    },
  },
  corners: {
    key: "r",
    label: "Screen corners",
    does: "Mark the corners of a filmed screen",
    count: 4,
    closed: true,
    firstFrame: true,
    prompt: "Click the four corners of the filmed screen",
    finish: (model, points) =>
      model.set("Mark the screen’s corners", { corners: clockwise(points) }),
  },
};

/** From the top left, in whatever order they were clicked. */
function clockwise(points) {
  const [x, y] = [0, 1].map(
    (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length,
  );
  const angle = (point) => Math.atan2(point[1] - y, point[0] - x);
  return points.toSorted((a, b) => angle(a) - angle(b));
}
