// The row of commands under an item, their keys, and the help that lists them.
// No command's key is a letter, so they also work where classes are typed.

import { h } from "../core/dom.js";
import { storageKey } from "../core/storage.js";
import { button, checkbox, keyCap, option } from "./controls.js";
import { openDialog } from "./dialog.js";
import { guidance } from "./guidance.js";

const KEYS_OFF = storageKey("keys-off");
const CAPS = { ArrowLeft: "←", ArrowRight: "→" };

/**
 * Each command is `{ title, key, can(), run() }`, and Ctrl+Z runs the first. `otherKey(event)` gets the keys that
 * are no command, and returns whether it used one.
 */
export function commandBar(commands, otherKey, signal) {
  const buttons = commands.map(({ title, key, run }) =>
    button([keyCap(CAPS[key] ?? key), title], run, "quiet", { "aria-keyshortcuts": key }),
  );

  function onKey(event) {
    const { key, target } = event;
    const isTyping = target.matches("select") || (target.matches("input[type=text]") && target.value);
    if (event.defaultPrevented || event.repeat || event.isComposing || isTyping) return;
    if (localStorage.getItem(KEYS_OFF) || document.querySelector("dialog[open], :popover-open")) return;
    const isUndo = (event.ctrlKey || event.metaKey) && key === "z";
    if (!isUndo && (event.ctrlKey || event.metaKey || event.altKey)) return;
    // Shift with an arrow selects text.
    if (event.shiftKey && key.startsWith("Arrow")) return;
    const isPressing = key === "Enter" && target.closest("a, button, summary");
    const command = isUndo ? commands[0] : !isPressing && commands.find((each) => each.key === key);
    if (command && command.can()) command.run();
    if (command || otherKey(event)) event.preventDefault();
  }

  document.addEventListener("keydown", onKey, { signal });
  return {
    element: h("div.commands", buttons),
    update: () => commands.forEach(({ can }, at) => (buttons[at].disabled = !can())),
  };
}

/** `lines` explain the keys. Each is `[keys, meaning]`, or false to leave it out. */
export function openHelp(project, lines) {
  const onchange = ({ target }) => localStorage.setItem(KEYS_OFF, target.checked ? "" : "yes");
  const guide = guidance(project);
  const cap = (text) => h("kbd", text);
  const keys = lines.filter(Boolean).map(([caps, meaning]) => [h("dt", caps.map(cap)), h("dd", meaning)]);
  const dialog = openDialog(
    "Help",
    guide.length > 0 && [h("h3", "Guidelines"), guide],
    h("h3", "Keys"),
    h("dl.keys", keys),
    option("Use these keys", checkbox(!localStorage.getItem(KEYS_OFF), { onchange })),
  );
  dialog.querySelector(".dismiss").focus();
}
