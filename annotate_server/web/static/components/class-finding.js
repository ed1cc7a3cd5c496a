// How a class is found: by its key among a few, by typing among many.

import { input } from "./controls.js";

const DIGITS = [..."1234567890"];

const hasKeyboard = () => matchMedia("(pointer: fine)").matches;

/** Classes named by one character have that as their key, so that "1" never stands for the class "0". */
export function keysOf(classes) {
  const own = classes.map((each) => each.toLowerCase());
  if (own.every((each) => /^[a-z0-9]$/.test(each))) return own;
  return classes.length <= DIGITS.length ? DIGITS.slice(0, classes.length) : null;
}

/** The place in `keys` of the key that was pressed, or -1. On some layouts the digits' keys type other characters. */
export function placeOfKey(keys, { key, code, shiftKey }) {
  const place = keys.indexOf(key.toLowerCase());
  return place >= 0 || shiftKey ? place : keys.indexOf(/^Digit(\d)/.exec(code)?.[1]);
}

export const searchBox = (classes, attributes) =>
  input({
    autocapitalize: "off",
    spellcheck: "false",
    autofocus: hasKeyboard(),
    placeholder: `Find one of ${classes.length} classes${hasKeyboard() ? ", then press Enter" : ""}`,
    "aria-label": "Find a class",
    ...attributes,
  });

/** Readies the box for typing, unless that would raise a phone's keyboard or take the focus from a dialog. */
export function refocus(box) {
  if (hasKeyboard() && box.closest("dialog") === document.querySelector("dialog")) box.focus({ preventScroll: true });
}

const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[\s_\-./]+/g, " ")
    .trim();

/** The classes that hold every typed word: whole names first, then by starts of words, then by description. */
export function matching(classes, descriptions, typed) {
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
