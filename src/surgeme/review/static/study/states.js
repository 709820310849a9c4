// A trial's state and the quality of its data, in a few words.

import { h } from "../dom.js";
import { capital, clock, counted, number } from "../words.js";

const TONES = { measured: "good", failed: "bad", "file missing": "bad", "needs a surgeon": "warn" };

/** Rounded down, so that only a whole recording is called 100% seen. */
export function qualityWords({ duration, rate, observed, gaps }) {
  const seen = `${Math.floor(observed * 100 + 1e-6)}% seen`;
  return [clock(duration, 0), rate && `${number(rate)} Hz`, seen, gaps && counted(gaps, "gap")]
    .filter(Boolean)
    .join(" · ");
}

/** The contents of the columns State, Data quality and Feedback. */
export function stateCells(trial, { state, reason, quality }, report) {
  const broken = TONES[state] === "bad";
  const notes = quality?.notes ?? [];
  return [
    h(`span.pill.${TONES[state] ?? ""}`, {}, capital(state)),
    broken
      ? h("span.error", { title: reason }, reason)
      : quality &&
        h(
          quality.poor ? "span.caution" : "span",
          { title: notes.join("\n") },
          qualityWords(quality),
          notes.length > 0 && ` · ${counted(notes.length, "note")}`,
        ),
    report &&
      state === "measured" &&
      h("a", { href: `feedback/${trial.id}`, target: "_blank" }, "Open"),
  ];
}
