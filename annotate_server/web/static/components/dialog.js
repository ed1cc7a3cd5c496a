// Modal dialogs. The browser traps the focus, closes them on Escape and gives the focus back.

import { h, newId } from "../core/dom.js";
import { sceneChanged } from "../core/gestures.js";
import { button, form, submit } from "./controls.js";

export function openDialog(title, ...content) {
  const heading = h("h2", { id: newId() }, title);
  const dismiss = button("×", () => dialog.close(), "quiet.dismiss", { "aria-label": "Close" });
  const onclose = () => {
    dialog.remove();
    sceneChanged();
  };
  const dialog = h("dialog", { "aria-labelledby": heading.id, onclose });
  dialog.append(h("div.stack", heading, content), dismiss);
  document.body.append(dialog);
  dialog.showModal();
  sceneChanged();
  return dialog;
}

/** A dialog with a paragraph of `text`, then `content`. It closes once `action` succeeds, or shows why that failed. */
export function ask({ title, text, content, confirm, danger = false, action }) {
  const cancel = button("Cancel", () => dialog.close());
  const buttons = h("div.row.end", cancel, submit(confirm, danger ? "danger" : "primary"));
  const act = async () => {
    await action();
    dialog.close();
  };
  const dialog = openDialog(title, form(act, text && h("p", text), content, buttons));
  return dialog;
}
