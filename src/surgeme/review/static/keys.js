// The keyboard. One list of bindings drives the keys, the strip of hints and the help.
//
// A binding has `key` (and `also`), `does` and `run`. `hint` puts it in the strip under those
// words, `shown` replaces the key's name, and `typing` lets it work in a cell that is saved.

import { ask, byId, fill, h } from "./dom.js";

const MAC = /Mac|iPad/.test(navigator.platform);
const NAMES = {
  Mod: MAC ? "⌘" : "Ctrl",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDn",
};
let groups = {};

/** `bindings` are lists by heading. Where two share a key, the first has it. */
export function setKeys(bindings) {
  groups = bindings;
  const hinted = Object.values(groups)
    .flat()
    .filter((binding) => binding.hint);
  fill(
    byId("hints"),
    hinted.map((binding) => h("span", {}, keyCaps(binding), binding.hint)),
  );
}

export function keyCaps({ key, shown }) {
  const parts =
    shown ??
    key.split(/\+(?=.)/).map((part) => NAMES[part] ?? part.replace(/^.$/, (c) => c.toUpperCase()));
  return parts.map((part) => h("kbd", {}, part));
}

/** A button that does what a binding does, and teaches its key. */
export function keyButton(binding, label, properties = {}) {
  return h(
    "button",
    { onclick: () => binding.run(), title: binding.does, ...properties },
    h("span", {}, label),
    keyCaps(binding),
  );
}

function pressed(event) {
  // By position, so that digits need no Shift on any layout.
  const digit = !event.shiftKey && !event.altKey && event.code.match(/^Digit(\d)$/)?.[1];
  const key =
    digit && !"-+[]?,.".includes(event.key) ? digit : event.key === " " ? "Space" : event.key;
  const shift = event.shiftKey && /^[a-z]/i.test(key); // a symbol has its Shift in it
  const mod = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  return `${mod ? "Mod+" : ""}${shift ? "Shift+" : ""}${key.length === 1 ? key.toLowerCase() : key}`;
}

function help() {
  const row = (binding) => h("tr", {}, h("td", {}, keyCaps(binding)), h("td", {}, binding.does));
  const tables = Object.entries(groups).map(([heading, bindings]) =>
    h("section", {}, h("h3", {}, heading), h("table", {}, bindings.filter((b) => b.does).map(row))),
  );
  ask("Keys on this page", h("div.keys", {}, tables), null);
}

byId("help").onclick = help;
addEventListener("keydown", (event) => {
  const { target } = event;
  if (!event.key || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const key = pressed(event);
  const typing = target.matches("input:not([type=checkbox]), select");
  const native = target.matches("button, a, summary, input") && ["Space", "Enter"].includes(key);
  if (typing && key === "Escape") return target.blur();
  if (key === "?" && !typing) return help();
  const binding = Object.values(groups)
    .flat()
    .find((b) => b.run && [b.key, b.also].includes(key));
  const unsaved = target.value !== target.defaultValue;
  if (!binding || native || (typing && (!binding.typing || unsaved))) return;
  if (event.altKey && /^[A-Za-z]/.test(key)) return; // the browser's own, such as Alt+←
  event.preventDefault();
  binding.run();
});
