// Running the analysis, with its progress, and the way to the report.

import { alarm, fill, h, progressBar } from "../dom.js";
import { settled } from "../edits.js";
import { follow, get, post } from "../server.js";
import { counted } from "../words.js";

export class Analysis {
  #following = false;

  /** `changed` is told whether there is a report, whenever the trials' states may be new. */
  constructor(signal, changed) {
    Object.assign(this, {
      signal,
      changed,
      element: h("section.analysis", { "aria-label": "Analysis" }),
    });
  }

  async refresh() {
    const { job, report, counts } = await get("analysis", this.signal);
    this.changed(report);
    if (job?.state === "running") return this.#follow(job);
    if (this.#following) return;
    const link = (name, label) => h("a", { href: `results/${name}`, download: name }, label);
    const run = h(
      counts ? "button" : "button.primary",
      { onclick: () => this.#run() },
      report ? "Run again" : "Run the analysis",
    );
    const open = h(
      counts ? "a.button.primary" : "a.button",
      { href: "results/report.html", target: "_blank" },
      "Open the report",
    );
    fill(
      this.element,
      h(
        "div",
        {},
        h(
          "strong",
          {},
          !report
            ? "No report yet"
            : counts
              ? "The report is up to date"
              : "The report may be out of date",
        ),
        h(
          "p.muted",
          {},
          summary(job, report, counts),
          report && [
            " Tables: ",
            link("metrics.csv", "metrics"),
            ", ",
            link("comparisons.csv", "comparisons"),
          ],
        ),
      ),
      run,
      report && open,
    );
  }

  async #run() {
    await settled();
    await this.#follow(await post("analysis"));
  }

  async #follow(started) {
    if (this.#following) return;
    this.#following = true;
    const status = h("div");
    const cancel = h("button", { onclick: () => post("jobs/analysis/cancel") }, "Cancel");
    fill(this.element, status, cancel);
    try {
      const job = await follow(
        "analysis",
        started,
        (now) => fill(status, progressBar(now)),
        this.signal,
      );
      if (job.state === "failed") alarm(`The analysis stopped. ${job.error}`);
    } finally {
      this.#following = false;
    }
    await this.refresh();
  }
}

function summary(job, report, counts) {
  if (job?.state === "cancelled") return "Cancelled. Finished trials are kept.";
  if (counts)
    return `${counted(counts.measured, "trial")} measured${counts.failed ? `, ${counts.failed} could not be` : ""}.`;
  return report
    ? "Run again to include the latest changes."
    : "Measures every trial, and compares the groups.";
}
