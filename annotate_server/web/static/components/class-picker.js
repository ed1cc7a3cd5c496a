// Choosing a class: by one key among a few, by typing among many.

import { fill, h, name, newId } from "../core/dom.js";
import { percent } from "../core/format.js";
import { keysOf, matching, placeOfKey, refocus, searchBox } from "./class-finding.js";
import { classSetPicker } from "./class-set-picker.js";

const DOUBLE_CLICK_MS = 300;
let clickedAt = 0;

/**
 * Returns `{ element, offer(suggestion, current, rivals), press(event) }`. `offer` readies it for the next item;
 * among many classes, it lists those that it names first. `press` returns whether a key meant something to it.
 */
export function classPicker(project, choose) {
  const descriptions = new Map(Object.entries(project.class_descriptions));
  const keys = keysOf(project.classes);
  const picker = project.multi_label ? classSetPicker : keys ? byKey : byTyping;
  return picker(project.classes, descriptions, choose, keys);
}

/** Its second half would label the next item unseen. The system's own limit is too long for a quick annotator. */
function isDoubleClick({ detail, timeStamp }) {
  const pause = timeStamp - clickedAt;
  clickedAt = timeStamp;
  return detail > 1 && pause < DOUBLE_CLICK_MS;
}

function mark(label, suggestion, current) {
  if (label === current) return h("span.mark", "current");
  return label === suggestion?.label && h("span.mark", `suggested, ${percent(suggestion.confidence)}`);
}

function byKey(classes, descriptions, choose, keys) {
  const isKey = (label, at) => label.toLowerCase() === keys[at];
  const marks = classes.map(() => h("span"));
  const buttons = classes.map((label, at) => {
    const attributes = { type: "button", title: descriptions.get(label), "aria-keyshortcuts": keys[at] };
    const onclick = (event) => isDoubleClick(event) || choose(label);
    const key = !isKey(label, at) && h("kbd", { "aria-hidden": true }, keys[at]);
    return h("button.choice", { ...attributes, onclick }, key, h("span.choice-name", name(label), marks[at]));
  });
  let suggested;
  return {
    element: h(
      classes.every(isKey) ? "div.choices.keypad" : "div.choices",
      { role: "group", "aria-label": "Classes" },
      buttons,
    ),
    offer(suggestion, current) {
      suggested = classes.find((label) => label === suggestion?.label);
      classes.forEach((label, at) => fill(marks[at], mark(label, suggestion, current)));
    },
    press(event) {
      if (event.key === "Enter" && suggested && !event.target.closest("a, button, summary")) {
        choose(suggested);
        return true;
      }
      const button = buttons[placeOfKey(keys, event)];
      button?.animate({ backgroundColor: ["var(--accent-line)", "var(--surface)"] }, 300);
      button?.click();
      return Boolean(button);
    },
  };
}

function byTyping(classes, descriptions, choose) {
  const list = h("div.matches", { role: "listbox", id: newId(), "aria-label": "Classes", tabindex: 0 });
  const nothing = h("p.muted", { role: "status" });
  const box = searchBox(classes, {
    role: "combobox",
    "aria-controls": list.id,
    "aria-expanded": true,
    oninput: draw,
    onkeydown: steer,
  });
  let [shown, active, suggestion, current, rivals] = [[], -1];

  function draw() {
    const typed = box.value.trim();
    const first = classes.filter((label) => label === (current ?? suggestion?.label));
    const next = classes.filter((label) => rivals?.includes(label));
    shown = typed ? matching(classes, descriptions, typed) : [...new Set([...first, ...next, ...classes])];
    const entry = (label) => {
      const onclick = (event) => isDoubleClick(event) || choose(label);
      const attributes = { role: "option", id: newId(), title: descriptions.get(label), onclick };
      return h("div.choice", attributes, h("span.choice-name", name(label), mark(label, suggestion, current)));
    };
    fill(list, shown.map(entry)).scrollTo(0, 0);
    list.hidden = !shown.length;
    fill(nothing, !shown.length && "No class matches.");
    activate(typed || first.length ? 0 : -1);
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((entry, place) => (entry.ariaSelected = place === at));
    box.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  function steer(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      activate(Math.min(shown.length - 1, Math.max(0, active + step)));
      list.children[active]?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") {
      if (shown[active] && !event.repeat) choose(shown[active]);
    } else if (event.key === "Escape" && box.value) {
      box.value = "";
      draw();
    } else return;
    event.preventDefault();
  }

  return {
    element: h("div.finder", box, list, nothing),
    offer(...marks) {
      [suggestion, current, rivals] = marks;
      box.value = "";
      draw();
      refocus(box);
    },
    press(event) {
      if (/^\S$/u.test(event.key)) box.focus();
      return false;
    },
  };
}
