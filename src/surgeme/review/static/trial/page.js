// The trial page: the viewer, and beside it one of four panels.
//
// A panel has `title`, `key`, `keys` and `render()`, and may have `enter()` and `leave()`.

import { fill, h, place } from "../dom.js";
import { keyCaps, setKeys } from "../keys.js";
import { CorrectPanel } from "./correct.js";
import { LabelPanel } from "./label.js";
import { Labelling } from "./labelling.js";
import { trackingLane } from "./lanes.js";
import { measuresPanel } from "./measures.js";
import { TrialModel } from "./model.js";
import { ribbonLanes } from "./ribbons.js";
import { timingPanel } from "./timing.js";
import { Viewer } from "./viewer.js";

export async function trialPage(main, signal, id, first) {
  const model = new TrialModel(id, signal);
  await model.open();
  const viewer = new Viewer(model, () => [
    ...ribbonLanes(labelling),
    ...(model.video?.tracked ? [trackingLane(model)] : []),
  ]);
  const labelling = new Labelling(model, viewer.player);
  const panels = {
    measures: measuresPanel(model),
    ...(model.info.files.includes("video") && { correct: new CorrectPanel(model, viewer) }),
    label: new LabelPanel(model, labelling),
    timing: timingPanel(model, viewer.player),
  };
  const [tabs, body] = [h("div.tabs", { role: "tablist" }), h("div.panel", { role: "tabpanel" })];
  let current;

  const visit = (other) => other && (location.hash = `#/trial/${other}/${current}`);
  const around = [
    ...Object.entries(panels).map(([name, { key, title }]) => ({
      key,
      does: `${title} panel`,
      run: () => open(name),
    })),
    {
      key: "PageDown",
      shown: ["PgUp", "PgDn"],
      does: "Previous or next trial",
      run: () => visit(model.info.next),
    },
    { key: "PageUp", run: () => visit(model.info.previous) },
    ...model.edits.keys,
  ];

  function open(name) {
    panels[current]?.leave?.();
    const panel = panels[(current = name)];
    history.replaceState(null, "", `#/trial/${id}/${name}`);
    fill(
      tabs,
      Object.entries(panels).map(([other, own]) =>
        h(
          "button",
          { role: "tab", "aria-selected": other === name, onclick: () => open(other) },
          own.title,
          keyCaps(own),
        ),
      ),
    );
    setKeys({
      Playing: viewer.keys,
      ...(panel.keys.length && { [panel.title]: panel.keys }),
      "Getting around": around,
    });
    panel.enter?.();
    fill(body, panel.render());
    body.scrollTop = 0;
  }

  // Drawing again would take away a field that is being typed in, or a button that is held down.
  let due = false;
  function render() {
    due = body.matches(":has(input:not([type=checkbox]):focus, button:active, a:active)");
    if (!due) fill(body, panels[current].render());
  }
  for (const event of ["focusout", "pointerup"])
    body.addEventListener(event, () => setTimeout(() => due && render()));

  function showPlace() {
    const { study, name, surgeon, group, previous, next } = model.info;
    const arrow = (label, title, other) =>
      h(
        "button.icon",
        { title, "aria-label": title, disabled: !other, onclick: () => visit(other) },
        label,
      );
    place(
      name,
      h("a", { href: "#/" }, study),
      h("strong", { title: name }, name),
      h("span", {}, [surgeon, group].filter(Boolean).join(" · ")),
      arrow("‹", "Previous trial", previous),
      arrow("›", "Next trial", next),
    );
  }

  model.on("values news labels sketch", render);
  model.on("values", showPlace);
  fill(main, viewer.layout(h("aside", {}, tabs, body)));
  showPlace();
  open(Object.hasOwn(panels, first ?? "") ? first : "measures");
}
