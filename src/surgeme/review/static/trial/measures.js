// The panel of what was measured: data quality, notes, metrics and downloads.

import { fill, h } from "../dom.js";
import { qualityWords } from "../study/states.js";
import { capital, number } from "../words.js";

export function measuresPanel(model) {
  const element = h("div");
  // Numbers from before an edit are pale until the new ones arrive.
  model.on("values", () => element.classList.add("stale"));
  model.on("job", () => element.classList.toggle("stale", model.job.state === "running"));

  function render() {
    fill(element, contents());
    return element;
  }

  function contents() {
    const { result, video, id, job } = model;
    if (!result)
      return h(
        "p.muted",
        {},
        job.error ? "This trial could not be measured." : "The measurements will appear here.",
      );
    const downloads = [
      ["track", video?.tracked],
      ["labels", result.segments.gesture],
      ["stages", result.segments.stage],
    ]
      .filter(([, present]) => present)
      .map(([kind]) =>
        h("a", { href: `exports/${id}/${kind}`, download: "" }, `${capital(kind)} (CSV)`),
      );
    const quality = (own) =>
      h("tr", {}, h("th", {}, capital(own.tool)), h("td", {}, qualityWords(own)));
    return [
      h(
        "div.links",
        {},
        h("a", { href: `feedback/${id}`, target: "_blank" }, "Feedback sheet"),
        downloads,
      ),
      h("h3", {}, "Data quality"),
      h("table.facts", {}, result.quality.filter((own) => own.role === "tool").map(quality)),
      result.notes.map((note) => h("p.remark", {}, note)),
      [...Map.groupBy(result.metrics, (row) => row.tool)].map(([tool, rows]) => [
        h("h3", {}, tool === "both" ? "Both hands" : capital(tool.replaceAll("_", " "))),
        h("table.facts", {}, rows.map(metricRow)),
      ]),
      h(
        "p.muted",
        {},
        result.cutoff ? `Smoothed at ${number(result.cutoff)} Hz. ` : "",
        "The report also measures each stage and gesture.",
      ),
    ];
  }

  return { title: "Measures", key: "m", keys: [], render };
}

function metricRow({ tool, metric, title, value, unit, reason }) {
  const figure =
    value == null
      ? h("td.muted", { title: capital(reason ?? "") }, "not measured")
      : h(
          "td",
          { title: String(value) },
          number(value),
          " ",
          h("small", {}, unit === "1" ? "" : unit),
        );
  return h("tr", { "data-metric": `${tool}:${metric}` }, h("th", {}, capital(title)), figure);
}
