// Buttons, fields and forms.

import { fill, h, newId } from "../core/dom.js";
import { notice } from "./surfaces.js";
import { toast } from "./toast.js";

/** Runs `action` unless it is running already. A failure goes to `onError` as a message. */
async function whileBusy(element, action, onError) {
  if (element.ariaBusy) return;
  try {
    const result = action();
    if (result instanceof Promise) {
      element.ariaBusy = "true";
      await result;
    }
  } catch (error) {
    if (error.status === undefined) reportError(error);
    onError(error.message);
  }
  element.ariaBusy = null;
}

/** `kind` is any of "primary", "danger", "quiet" and "small", joined by dots. */
export function button(content, action, kind = "", attributes = {}) {
  const onclick = (event) =>
    whileBusy(
      element,
      () => action(event),
      (message) => toast(message, "bad"),
    );
  const element = h(`button.button${kind && `.${kind}`}`, { type: "button", onclick, ...attributes }, content);
  return element;
}

/** A key, as drawn on its control. Screen readers get it from the control's `aria-keyshortcuts`. */
export const keyCap = (key) => h("kbd", { "aria-hidden": true }, key);

export const submit = (text, kind = "primary") => h(`button.button.${kind}`, { type: "submit" }, text);

/** A failure of `action` is shown above the last child, which holds the buttons. What was typed stays. */
export function form(action, ...children) {
  const problem = h("div.problem", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(
      element,
      () => action(event),
      (message) => fill(problem, notice(message, "bad")),
    );
  };
  const element = h("form.stack", { onsubmit }, children.slice(0, -1), problem, children.at(-1));
  return element;
}

export function field(label, control, hint) {
  control.id ||= newId();
  return h("div.field", h("label", { for: control.id }, label), control, hint && described(control, hint));
}

export const input = (attributes = {}) => h("input", { type: "text", dir: "auto", autocomplete: "off", ...attributes });

export const numeric = (value, min, max, more) => input({ type: "number", value, min, max, required: true, ...more });

export const textarea = (attributes = {}) => h("textarea", { dir: "auto", rows: 4, ...attributes });

/** `options` is `{ value: text }`, or a list in which each is a value or `[value, text]`. */
export function select(options, value, attributes = {}) {
  const pair = (each) => (Array.isArray(each) ? each : [each, each]);
  const pairs = Array.isArray(options) ? options.map(pair) : Object.entries(options);
  const entries = pairs.map(([each, text]) => h("option", { value: each }, text));
  return h("select", { value, ...attributes }, entries);
}

export const checkbox = (checked, attributes = {}) => h("input", { type: "checkbox", checked, ...attributes });

export function option(label, box, hint) {
  return h("div.option", h("label", box, h("span", label)), hint && described(box, hint));
}

function described(control, hint) {
  const element = h("p.hint", { id: newId() }, hint);
  control.setAttribute("aria-describedby", element.id);
  return element;
}
