// The panel for clocks: where the task starts and ends, each file's offset, and missing rates.

import { h, toast } from "../dom.js";
import { keyButton } from "../keys.js";
import { typedNumber } from "../words.js";

const rounded = (seconds) => Number(seconds.toFixed(6));

export function timingPanel(model, player) {
  const bound = (key) => model.set(`Set the task’s ${key}`, { [key]: rounded(player.time) });
  const keys = [
    { key: "[", does: "The task starts here", hint: "task starts", run: () => bound("start") },
    { key: "]", does: "The task ends here", hint: "task ends", run: () => bound("end") },
  ];

  /** An empty field gives the value back to the study's own files. */
  function numberField(key, label, placeholder) {
    const onchange = ({ target }) => {
      const value = typedNumber(target.value);
      if (Number.isNaN(value)) toast(`“${target.value}” is not a number.`);
      else if (value !== null || ["start", "end"].includes(key))
        model.set(`Set the ${label.toLowerCase()}`, { [key]: value });
      else model.reset(`Clear the ${label.toLowerCase()}`, key);
      target.blur();
    };
    return h("input.number", {
      defaultValue: model.values[key] ?? "",
      placeholder,
      inputMode: "decimal",
      "aria-label": label,
      onchange,
    });
  }

  function offsetRow(file) {
    const [key, label] = [`${file}_offset`, `Offset of the ${file}`];
    const now = () => model.values[key] ?? model.offsets?.[key] ?? 0;
    const nudge = (seconds, title, sign) =>
      h(
        "button.icon",
        {
          title,
          "aria-label": `${label}: ${title}`,
          onclick: () => model.set(`Move the ${file}’s clock`, { [key]: rounded(now() + seconds) }),
        },
        sign,
      );
    return row(
      label,
      nudge(-model.step, "earlier", "−"),
      numberField(key, label, now().toFixed(3)),
      nudge(model.step, "later", "+"),
    );
  }

  function render() {
    const { files } = model.info;
    const lead = files.includes("motion") || model.values.view_only ? "motion" : "video";
    const others = ["video", "force", "master"].filter(
      (file) => file !== lead && files.includes(file),
    );
    const rates = [
      ["video", "fps", "Frames a second"],
      ["motion", "rate", "Motion rows a second"],
      ["force", "force_rate", "Force rows a second"],
    ];
    return [
      h("h3", {}, "The task within the recording"),
      row(
        "Starts at (s)",
        keyButton(keys[0], "Here"),
        numberField("start", "Task’s start", "start"),
      ),
      row("Ends at (s)", keyButton(keys[1], "Here"), numberField("end", "Task’s end", "end")),
      files.includes(lead) &&
        others.length > 0 && [
          h("h3", {}, "Clock offsets"),
          h(
            "p.muted",
            {},
            "Seconds added to a file’s clock. Find a moment that both show, such as a touch, and move the file until they line up.",
          ),
          others.map(offsetRow),
          model.result?.segments.tap &&
            h(
              "p.remark",
              {},
              "These clocks were matched by taps. If you set an offset, start the task after the taps, or label them as a break.",
            ),
        ],
      h("h3", {}, "For a file with no clock"),
      rates
        .filter(([file]) => files.includes(file))
        .map(([, key, label]) => row(label, numberField(key, label, "its own"))),
    ];
  }

  return { title: "Timing", key: "o", keys, render };
}

function row(label, ...controls) {
  return h("div.setting", {}, h("span", {}, label), controls);
}
