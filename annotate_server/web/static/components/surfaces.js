// What content sits on. A `tone` is "good", "warn", "bad", "accent" or nothing.

import { h } from "../core/dom.js";

export function pageHead(title, intro, ...actions) {
  return h("div.page-head", h("div", h("h1", title), intro && h("p.muted", intro)), h("div.row", actions));
}

export const card = (title, ...content) => h("section.card.stack", h("h2", title), content);

export const notice = (content, tone = "") => h("div.notice", { "data-tone": tone }, content);

export const archivedNotice = ({ archived }) =>
  archived && notice("This project is archived. Nothing in it changes until an admin restores it in its settings.");

export const badge = (content, tone = "") => h("span.badge", { "data-tone": tone }, content);

export const status = (content, tone = "") => h("span.status", { "data-tone": tone }, content);

/** With a `value` of null, the bar only shows that work goes on. */
export const progress = (value, max, label) => h("progress", { max: max || 1, value, "aria-label": label });

export function emptyState(title, text, ...actions) {
  return h("div.empty", h("h1", title), h("p.muted", text), h("div.row", actions));
}

/** A definition list. `pairs` are `[term, description]`, or false to leave one out. */
export function facts(pairs) {
  const entries = pairs.filter(Boolean).map(([term, text]) => h("div", h("dt", term), h("dd", text)));
  return h("dl.facts", entries);
}

/**
 * Each column is `{ title, cell(row), kind }`, and its `kind` is "name", "number", "wide", "actions" or nothing.
 * Inside an element of the class "records", each row becomes a block on a phone.
 */
export function table(label, columns, rows) {
  const head = ({ title, kind }) =>
    h("th", { scope: "col", class: kind }, kind === "actions" ? h("span.unseen", title) : title);
  const line = (row) =>
    columns.map(({ title, cell, kind }) => h("td", { class: kind, "data-title": title }, [cell(row)]));
  return grid(label, "table", columns.map(head), rows.map(line));
}

/** A table that scrolls by itself, from the cells of its head and of each row. */
export function grid(label, selector, head, rows) {
  const line = (cells) => h("tr", cells);
  const content = h(selector, h("thead", line(head)), h("tbody", rows.map(line)));
  return h("div.scroll", { role: "group", "aria-label": label, tabindex: 0 }, content);
}
