// An item's data: texts to read first, then the short values as fields.

import { fill, h } from "../core/dom.js";
import { count, NONE } from "../core/format.js";
import { isMosaic, mosaic } from "./mosaic.js";

const LONG = 60;
const FEW_FIELDS = 3;
const MANY_FIELDS = 24;
const MOST_FIELDS = 120;
const EXCERPT = 240;

const isEmpty = (value) => String(value ?? "").trim() === "";

function split(data) {
  const entries = Object.entries(data);
  const isText = ([, value]) =>
    typeof value === "string" &&
    !isEmpty(value) &&
    (entries.length === 1 ||
      value.length > LONG ||
      value.includes("\n") ||
      (entries.length <= FEW_FIELDS && /\p{L}\s+\p{L}|\p{Lo}{4}/u.test(value)));
  return { texts: entries.filter(isText), fields: entries.filter((entry) => !isText(entry)) };
}

export function itemView(data) {
  if (Object.values(data).every(isEmpty)) return h("div.item", h("p.muted", "This item is empty."));
  const { texts, fields } = split(data);
  const named = texts.length + fields.length > 1;
  return h(
    "div.item",
    texts.map((entry) => text(entry, named)),
    fields.length > 0 && fieldGrid(fields),
  );
}

function text([column, value], named) {
  if (isMosaic(value)) return mosaic(value, column);
  const body = h(value.length > 600 ? "p.text.long" : "p.text.short", value);
  return h("div", named && h("p.column", { dir: "auto" }, column), body);
}

function fieldGrid(fields) {
  const cell = ([column, value]) =>
    h("div", h("dt.column", { title: column }, h("bdi", column)), h("dd", h("bdi", isEmpty(value) ? NONE : value)));
  const grid = (some) => h(fields.length > MANY_FIELDS ? "dl.fields.dense" : "dl.fields", some.map(cell));
  if (fields.length <= MOST_FIELDS) return grid(fields);
  // Thousands of cells would slow every key press, so the rest is drawn when asked for.
  const [rest, more] = [fields.slice(MOST_FIELDS), h("div")];
  const ontoggle = () => fill(more, grid(rest));
  return [
    grid(fields.slice(0, MOST_FIELDS)),
    h("details", { ontoggle }, h("summary", count(rest.length, "more field")), more),
  ];
}

/** A line or two that stand for the item in a list. */
export function excerpt(data) {
  const { texts, fields } = split(data);
  const picture = texts.find(([, value]) => isMosaic(value));
  if (picture) return mosaic(picture[1], picture[0]);
  const filled = fields.filter(([, value]) => !isEmpty(value)).slice(0, 20);
  const parts = texts.length ? texts.map(([, value]) => value) : filled.map((pair) => pair.join(": "));
  return h("span.excerpt", { dir: "auto" }, parts.join(" · ").slice(0, EXCERPT) || "(empty)");
}
