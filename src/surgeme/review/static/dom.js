// Building elements, messages and dialogs. Strings only ever become text, never markup.

/** An element, as in h("a.button", { href }, "Open"). Empty children are left out. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  fill(element, ...children);
  for (const [key, value] of Object.entries(properties)) {
    if (value == null) continue;
    if (key === "style") Object.assign(element.style, value);
    else if (key.includes("-") || key === "list") element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

export const byId = (id) => document.getElementById(id);

/** Says where the user is, in the header and in the tab's title. */
export function place(title, ...parts) {
  document.title = `${title} · Surgeme`;
  fill(byId("place"), ...parts);
}

let toastTimer;

export function toast(words) {
  Object.assign(byId("toast"), { textContent: words, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 3500);
}

/** A problem stays on the screen until it is dismissed. */
export function alarm(words) {
  const bar = byId("alert");
  if (!bar.hidden && bar.textContent.includes(words)) return;
  fill(bar, h("span", {}, words), h("button", { onclick: () => (bar.hidden = true) }, "Dismiss"));
  bar.hidden = false;
}

/** Resolves with the form's data, or with null if it is cancelled. */
export function ask(title, body, action = "Save") {
  const cancel = h("button", { type: "button" }, action ? "Cancel" : "Close");
  const buttons = h("div.actions", {}, cancel, action && h("button.primary", {}, action));
  const form = h("form", { method: "dialog" }, h("h2", {}, title), body, buttons);
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input:not([type=checkbox])")?.select();
  return new Promise((resolve) => {
    const end = (answer) => {
      dialog.close();
      dialog.remove();
      resolve(answer);
    };
    cancel.onclick = dialog.onclose = () => end(null);
    form.onsubmit = (event) => {
      event.preventDefault();
      end(new FormData(form));
    };
  });
}

export function field(label, properties, help) {
  const input = h("input", { autocomplete: "off", maxLength: 200, ...properties });
  return h("label.field", {}, h("span", {}, label), input, help && h("small", {}, help));
}

export function choices(id, words) {
  return h(
    "datalist",
    { id },
    [...words].map((value) => h("option", { value })),
  );
}

export function progressBar(job) {
  const bar = h("progress", job.total ? { max: job.total, value: job.done } : {});
  const count = job.total
    ? ` ${job.done.toLocaleString("en")} of ${job.total.toLocaleString("en")}`
    : "…";
  return h(
    "span.working",
    {},
    bar,
    job.cancelling ? "Stopping after the work in hand…" : job.task + count,
  );
}
