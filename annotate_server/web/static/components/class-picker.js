// Choosing a class: by one key among a few, by typing among many.

import { fill, h, name, newId } from "../core/dom.js";
import { percent } from "../core/format.js";
import { classSetPicker } from "./class-set-picker.js";

const DIGITS = [..."1234567890"];
const DOUBLE_CLICK_MS = 300;
let clickedAt = 0;

/**
 * Returns `{ element, offer(suggestion, current), press(event) }`. `offer` readies it for the next item, and
 * `press` returns whether a key meant something to it.
 */
export function classPicker(project, choose) {
  const descriptions = new Map(Object.entries(project.class_descriptions));
  const keys = keysOf(project.classes);
  if (project.multi_label) {
    return classSetPicker(project.classes, descriptions, choose, keys, (typed) =>
      matching(project.classes, descriptions, typed),
    );
  }
  return (keys ? byKey : byTyping)(project.classes, descriptions, choose, keys);
}

/** Classes named by one character have that as their key, so that "1" never stands for the class "0". */
function keysOf(classes) {
  const own = classes.map((each) => each.toLowerCase());
  if (own.every((each) => /^[a-z0-9]$/.test(each))) return own;
  return classes.length <= DIGITS.length ? DIGITS.slice(0, classes.length) : null;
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
      // On some layouts the digits' keys type other characters.
      const key = keys.includes(event.key.toLowerCase())
        ? event.key.toLowerCase()
        : !event.shiftKey && /^Digit(\d)/.exec(event.code)?.[1];
      const button = buttons[keys.indexOf(key)];
      button?.animate({ backgroundColor: ["var(--accent-line)", "var(--surface)"] }, 300);
      button?.click();
      return Boolean(button);
    },
  };
}

const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[\s_\-./]+/g, " ")
    .trim();

/** The classes that hold every typed word: whole names first, then by starts of words, then by description. */
function matching(classes, descriptions, typed) {
  const query = fold(typed);
  const words = query.split(" ");
  const rank = (label) => {
    const text = fold(label);
    const holds = (within, lead = "") => words.every((word) => ` ${within}`.includes(lead + word));
    const tests = [text === query, text.startsWith(query), holds(text, " "), holds(text)];
    return [...tests, holds(`${text} ${fold(descriptions.get(label) ?? "")}`)].indexOf(true);
  };
  const ranked = classes.map((label) => [rank(label), label]).filter(([place]) => place >= 0);
  return ranked.sort((a, b) => a[0] - b[0]).map(([, label]) => label);
}

function byTyping(classes, descriptions, choose) {
  const list = h("div.matches", { role: "listbox", id: newId(), "aria-label": "Classes", tabindex: 0 });
  const nothing = h("p.muted", { role: "status" });
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  const box = h("input", {
    type: "text",
    role: "combobox",
    dir: "auto",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    autofocus: hasKeyboard,
    placeholder: `Find one of ${classes.length} classes${hasKeyboard ? ", then press Enter" : ""}`,
    "aria-label": "Find a class",
    "aria-controls": list.id,
    "aria-expanded": true,
    oninput: draw,
    onkeydown: steer,
  });
  let [shown, active, suggestion, current] = [[], -1];

  function draw() {
    const typed = box.value.trim();
    const first = classes.filter((label) => label === (current ?? suggestion?.label));
    shown = typed ? matching(classes, descriptions, typed) : [...new Set([...first, ...classes])];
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
      [suggestion, current] = marks;
      box.value = "";
      draw();
      if (hasKeyboard && !document.querySelector("dialog")) box.focus({ preventScroll: true });
    },
    press(event) {
      if (/^\S$/u.test(event.key)) box.focus();
      return false;
    },
  };
}
