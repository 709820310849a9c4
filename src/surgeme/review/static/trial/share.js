// Copying a trial's drawings to other trials that were filmed from the same place.

import { ask, h, toast } from "../dom.js";
import { get } from "../server.js";
import { counted } from "../words.js";

const KINDS = {
  lumen: "Lumen",
  gates: "Gates",
  targets: "Targets",
  scale: "Scale bar",
  corners: "Screen corners",
};

export async function share(model) {
  const values = { ...model.values, lumen: model.lumen };
  const kinds = Object.keys(KINDS).filter((key) => Object.keys(values[key] ?? {}).length);
  if (!kinds.length) return toast("Draw a lumen or a landmark first.");
  const others = await get(`${model.path}/alike`, model.signal);
  if (!others.length) return toast("No other trial has a video of this size.");
  const box = (name, value, ...label) =>
    h("label.check", {}, h("input", { type: "checkbox", name, value, checked: true }), label);
  const trials = others.map(({ id, name, marked }) =>
    box(
      "trial",
      id,
      name,
      marked.some((key) => key in KINDS) && h("small.caution", {}, "has drawings"),
    ),
  );
  const tick = (checked) => () => trials.forEach((label) => (label.control.checked = checked));
  const form = await ask(
    "Share with this camera’s other trials",
    [
      h(
        "div.row",
        {},
        kinds.map((key) => box("kind", key, KINDS[key])),
      ),
      h(
        "p.muted",
        {},
        "These videos have the same size. Tick only those for which the camera and the phantom did not move. What you share replaces their own; Undo takes it back.",
      ),
      h(
        "div.row",
        {},
        h("button.link", { type: "button", onclick: tick(true) }, "All"),
        h("button.link", { type: "button", onclick: tick(false) }, "None"),
      ),
      h("div.list", {}, trials),
    ],
    "Share",
  );
  const [ids, keys] = [form?.getAll("trial"), form?.getAll("kind")];
  if (!ids?.length || !keys.length) return;
  const whom = counted(ids.length, "trial");
  if (
    await model.edits.commit(
      `Share with ${whom}`,
      keys.map((key) => ({ trials: ids, key, value: values[key] })),
    )
  )
    toast(`Shared with ${whom}.`);
}
