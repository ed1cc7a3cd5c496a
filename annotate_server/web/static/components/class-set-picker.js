// Choosing any number of classes: keys toggle them, and Enter confirms.

import { fill, h, name } from "../core/dom.js";
import { count } from "../core/format.js";
import { matching, placeOfKey, refocus, searchBox } from "./class-finding.js";

// Confirming nothing is a label too, so the second half of a double press must not reach the next item.
const UNSEEN_MS = 300;

/** Answers as `classPicker` does, and calls `choose` with a list. Without `keys`, classes are typed. */
export function classSetPicker(classes, descriptions, choose, keys) {
  const chosen = new Set();
  const buttons = new Map(classes.map((label, at) => [label, toggler(label, keys?.[at])]));
  const list = h(keys ? "div.choices" : "div.matches", { role: "group", "aria-label": "Classes" }, [
    ...buttons.values(),
  ]);
  const summary = h("p.muted", { role: "status" });
  const confirmer = h("button.button.primary", { type: "button", "aria-keyshortcuts": "Enter", onclick: confirm });
  const box = !keys && searchBox(classes, { oninput: filter, onkeydown: steer });
  let [shown, active, confirmedAt, isSuggested] = [classes, -1, -Infinity, false];

  function toggler(label, key) {
    const attributes = {
      type: "button",
      title: descriptions.get(label),
      "aria-keyshortcuts": key,
      onclick: () => toggle(label),
    };
    const cap = key && label.toLowerCase() !== key && h("kbd", { "aria-hidden": true }, key);
    return h(
      "button.choice",
      attributes,
      cap,
      h("span.choice-name", name(label)),
      h("span.tick", { "aria-hidden": true }, "✓"),
    );
  }

  const ticked = () => classes.filter((label) => chosen.has(label));

  function draw() {
    buttons.forEach((button, label) => {
      button.ariaPressed = chosen.has(label);
      button.classList.toggle("active", label === shown[active]);
    });
    const standing = chosen.size
      ? [isSuggested ? "Suggested: " : "Chosen: ", name(ticked())]
      : isSuggested
        ? "Suggested: no class."
        : "Choose all that apply.";
    const typed = shown.length
      ? [`Enter ${chosen.has(shown[active]) ? "removes" : "adds"} `, name(shown[active] ?? "")]
      : "No class matches.";
    fill(summary, box.value ? typed : standing);
    fill(
      confirmer,
      chosen.size ? `Confirm ${count(chosen.size, "class", "classes")}` : "No class applies",
      h("kbd", { "aria-hidden": true }, "Enter"),
    );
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
    shown = box.value.trim() ? matching(classes, descriptions, box.value.trim()) : classes;
    active = box.value.trim() ? 0 : -1;
    fill(
      list,
      shown.map((label) => buttons.get(label)),
    ).scrollTo(0, 0);
    draw();
  }

  function clearBox() {
    box.value = "";
    filter();
    refocus(box);
  }

  function steer(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && box.value) {
      active = Math.min(shown.length - 1, Math.max(0, active + step));
      buttons.get(shown[active])?.scrollIntoView({ block: "nearest" });
      draw();
    } else if (event.key === "Enter" && !event.repeat) {
      if (!box.value.trim()) confirm();
      else if (shown[active]) toggle(shown[active]);
    } else if (event.key === "Escape" && box.value) clearBox();
    else return;
    event.preventDefault();
  }

  // A held Enter would press the focused button again and again.
  const onkeydown = (event) => event.key === "Enter" && event.repeat && event.preventDefault();
  const element = h(
    "div.class-set",
    { onkeydown },
    keys ? list : h("div.finder", box, list),
    h("div.row.spread", summary, confirmer),
  );
  return {
    element,
    offer(suggestion, current) {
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
      if (box) {
        if (/^\S$/u.test(event.key)) box.focus();
        return false;
      }
      const label = classes[placeOfKey(keys, event)];
      if (label === undefined) return false;
      toggle(label);
      // Enter is next, and must not press whatever had the focus.
      confirmer.focus({ preventScroll: true });
      return true;
    },
  };
}
