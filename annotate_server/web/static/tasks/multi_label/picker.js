// Choosing any number of classes: keys toggle them, and Enter confirms.

import * as finding from "../../components/class-finding.js";
import { keyCap } from "../../components/controls.js";
import { itemView } from "../../components/item.js";
import { fill, h, name, names } from "../../core/dom.js";
import { count } from "../../core/format.js";

// Confirming nothing is a label too, so the second half of a double press must not reach the next item.
const UNSEEN_MS = 300;

export function picker(project, choose) {
  const { classes } = project;
  const [keys, descriptions] = [finding.keysOf(classes), finding.descriptionsOf(project)];
  const chosen = new Set();
  const buttons = new Map(classes.map((label, at) => [label, toggler(label, keys?.[at])]));
  const list = h(keys ? "div.choices" : "div.matches", { role: "group", "aria-label": "Classes" }, ...buttons.values());
  const summary = h("p.muted", { role: "status" });
  const confirmer = h("button.button.primary", { type: "button", "aria-keyshortcuts": "Enter", onclick: confirm });
  const box = !keys && finding.searchBox(classes, { filter, enter, move });
  let [shown, active, confirmedAt, isSuggested] = [classes, -1, -Infinity, false];

  function toggler(label, key) {
    const button = finding.classButton(label, { key, title: descriptions.get(label), onclick: () => toggle(label) });
    button.append(h("span.tick", { "aria-hidden": true }, "✓"));
    return button;
  }

  const ticked = () => classes.filter((label) => chosen.has(label));

  function draw() {
    buttons.forEach((button, label) => {
      button.ariaPressed = chosen.has(label);
      button.classList.toggle("active", label === shown[active]);
    });
    const standing = chosen.size
      ? [isSuggested ? "Suggested: " : "Chosen: ", names(ticked())]
      : isSuggested
        ? "Suggested: no class."
        : "Choose all that apply.";
    const typed = shown.length
      ? [`Enter ${chosen.has(shown[active]) ? "removes" : "adds"} `, name(shown[active] ?? "")]
      : "No class matches.";
    fill(summary, box.value ? typed : standing);
    const action = chosen.size ? `Confirm ${count(chosen.size, "class", "classes")}` : "No class applies";
    fill(confirmer, action, keyCap("Enter"));
  }

  function toggle(label) {
    if (!chosen.delete(label)) chosen.add(label);
    [confirmedAt, isSuggested] = [-Infinity, false];
    if (box.value) clearBox();
    draw();
  }

  function confirm() {
    if (performance.now() - confirmedAt < UNSEEN_MS) return;
    confirmedAt = performance.now();
    choose(ticked());
  }

  function filter() {
    shown = box.value.trim() ? finding.matching(classes, descriptions, box.value.trim()) : classes;
    active = box.value.trim() ? 0 : -1;
    fill(list, ...shown.map((label) => buttons.get(label))).scrollTo(0, 0);
    draw();
  }

  function clearBox() {
    box.value = "";
    filter();
    finding.refocus(box);
  }

  function move(step) {
    if (!box.value) return false;
    active = Math.min(shown.length - 1, Math.max(0, active + step));
    buttons.get(shown[active])?.scrollIntoView({ block: "nearest" });
    draw();
  }

  function enter() {
    if (!box.value.trim()) confirm();
    else if (shown[active]) toggle(shown[active]);
  }

  // A held Enter would press the focused button again and again.
  const onkeydown = (event) => event.key === "Enter" && event.repeat && event.preventDefault();
  const choices = keys ? list : h("div.finder", box, list);
  const element = h("div.class-set", { onkeydown }, choices, h("div.row.spread", summary, confirmer));
  return {
    element,
    view: itemView,
    offer({ suggestion, current }) {
      chosen.clear();
      for (const label of current ?? suggestion?.label ?? []) if (buttons.has(label)) chosen.add(label);
      isSuggested = !current && Boolean(suggestion);
      if (box) clearBox();
      draw();
    },
    press(event) {
      if (event.defaultPrevented) return false;
      if (event.key === "Enter") {
        const isOurs = element.contains(event.target) || !event.target.closest("a, button, summary, input, textarea");
        if (isOurs) confirm();
        return isOurs;
      }
      if (box) return finding.typeInto(box, event);
      const label = classes[finding.placeOfKey(keys, event)];
      if (label === undefined) return false;
      toggle(label);
      // Enter is next, and must not press whatever had the focus.
      confirmer.focus({ preventScroll: true });
      return true;
    },
  };
}
