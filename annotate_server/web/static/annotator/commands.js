// Skip, undo, flag and help. Their keys are no letters, so they also work where classes are typed.

import { button, checkbox, field, option, textarea } from "../components/controls.js";
import { ask, openDialog } from "../components/dialog.js";
import { toast } from "../components/toast.js";
import { h } from "../core/dom.js";
import { guidance } from "./sidebar.js";

const KEYS_OFF = "annotate:keys-off";

/** `otherKey(event)` gets the keys that are no command, and returns whether it used one. */
export function commands(desk, otherKey, signal) {
  const all = [
    {
      title: "Undo",
      key: "ArrowLeft",
      cap: "←",
      can: () => desk.recent.length && !desk.project.archived,
      run: () => undo(desk),
    },
    { title: "Skip", key: "ArrowRight", cap: "→", can: () => desk.item, run: () => desk.answer(null) },
    { title: "Flag", key: "!", cap: "!", can: () => desk.item, run: () => flag(desk) },
    { title: "Help", key: "?", cap: "?", can: () => true, run: () => help(desk.project) },
  ];
  const buttons = all.map(({ title, key, cap, run }) =>
    button([h("kbd", { "aria-hidden": true }, cap), title], run, "quiet", { "aria-keyshortcuts": key }),
  );

  function onKey(event) {
    const isTyping = event.target.matches("input") && event.target.value !== "";
    if (event.defaultPrevented || event.repeat || event.isComposing || isTyping) return;
    if (localStorage.getItem(KEYS_OFF) || document.querySelector("dialog[open], :popover-open")) return;
    const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
    if (!isUndo && (event.ctrlKey || event.metaKey || event.altKey)) return;
    // Shift with an arrow selects text.
    if (event.shiftKey && event.key.startsWith("Arrow")) return;
    const command = isUndo ? all[0] : all.find(({ key }) => key === event.key);
    if (event.key === "Escape") desk.correct(null);
    if (command?.can()) command.run();
    if (command || otherKey(event)) event.preventDefault();
  }

  document.addEventListener("keydown", onKey, { signal });
  return {
    element: h("div.commands", buttons),
    update: () => all.forEach(({ can }, at) => (buttons[at].disabled = !can())),
  };
}

function undo(desk) {
  const { label, before } = desk.undo();
  if (before)
    toast(
      `Correction undone. The item is ${before.label === null ? "skipped" : `“${[before.label].flat().join(", ") || "No class"}”`} again.`,
    );
}

function flag(desk) {
  const { item } = desk;
  const [comment, alsoSkip] = [textarea({ maxlength: 5000, rows: 3 }), checkbox(false)];
  comment.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    comment.form.requestSubmit();
  });
  ask({
    title: "Flag this item",
    content: [
      field("Comment", comment, "Admins see it in the item's history. Enter sends it; Shift+Enter starts a new line."),
      option("Skip the item too", alsoSkip),
    ],
    confirm: "Flag",
    action() {
      desk.flag(item, comment.value.trim());
      if (alsoSkip.checked && desk.item === item) desk.answer(null);
      toast("Flagged.");
    },
  });
}

function help(project) {
  const onchange = ({ target }) => localStorage.setItem(KEYS_OFF, target.checked ? "" : "yes");
  const guide = guidance(project);
  const keys = [
    [
      ["1", "2", "…"],
      `${project.multi_label ? "Add or remove a class" : "Label"}, by the key on the class. Among many classes, type a few letters and press Enter.`,
    ],
    project.multi_label && [["Enter"], "Confirm the chosen classes. With none chosen, it says that no class applies."],
    project.suggestions && [["Enter"], "Accept the suggestion. Some items come without one, on purpose."],
    [["←", "Ctrl+Z"], "Undo your last label or skip."],
    [["→"], "Skip. The item goes to someone else."],
    [["!"], "Flag the item for an admin, with a comment."],
    [["Esc"], "Leave a correction unmade."],
  ].filter(Boolean);
  const dialog = openDialog(
    "Help",
    guide.length > 0 && [h("h3", "Guidelines"), guide],
    h("h3", "Keys"),
    h(
      "dl.keys",
      keys.map(([caps, meaning]) => [
        h(
          "dt",
          caps.map((cap) => h("kbd", cap)),
        ),
        h("dd", meaning),
      ]),
    ),
    option("Use these keys", checkbox(!localStorage.getItem(KEYS_OFF), { onchange })),
  );
  dialog.querySelector(".dismiss").focus();
}
