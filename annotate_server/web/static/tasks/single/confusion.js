// The dashboard's panel on which classes the model mixes up.

import { CARD, panel } from "../../admin/dashboard/panel.js";
import { button } from "../../components/controls.js";
import { openDialog } from "../../components/dialog.js";
import { grid, table } from "../../components/surfaces.js";
import { h, name } from "../../core/dom.js";
import { count, number, percent, range } from "../../core/format.js";

const AXES = "Audit items, by their label (rows) and the model's prediction (columns).";
const LARGEST_OPEN_MATRIX = 10;
const MISTAKES_LISTED = 6;

export const confusion = () =>
  panel(CARD, ({ metrics }) => [metrics.confusion, metrics.classes.map((each) => each.name)], draw);

function draw(cells, classes) {
  if (!cells.length) return null;
  const head = (caption) => h("div", h("h2", "Confusion matrix"), h("p.muted", caption));
  if (classes.length <= LARGEST_OPEN_MATRIX) return [head(AXES), matrix(cells, classes)];
  const named = new Set(cells.flatMap((cell) => [cell.actual, cell.predicted]));
  const seen = classes.filter((each) => named.has(each));
  const open = () => openDialog("Confusion matrix", h("p.muted", AXES), matrix(cells, seen));
  const whole = h("div.row", button("The whole matrix", open));
  return [head("The most frequent mistakes on audit items."), mistakes(cells), whole];
}

function mistakes(cells) {
  const wrong = cells.filter((cell) => cell.actual !== cell.predicted).sort((a, b) => b.count - a.count);
  const columns = [
    { title: "Label", cell: (cell) => name(cell.actual), kind: "name" },
    { title: "Prediction", cell: (cell) => name(cell.predicted), kind: "name" },
    { title: "Items", cell: (cell) => number(cell.count), kind: "number" },
  ];
  return wrong.length
    ? table("Most frequent mistakes", columns, wrong.slice(0, MISTAKES_LISTED))
    : h("p", "None so far.");
}

function matrix(cells, classes) {
  const row = (actual) => {
    const own = new Map(cells.filter((cell) => cell.actual === actual).map((cell) => [cell.predicted, cell]));
    const total = [...own.values()].reduce((sum, cell) => sum + cell.count, 0);
    return [heading(actual, "row"), classes.map((predicted) => square(own.get(predicted), total))];
  };
  const isTight = classes.length > 5 && classes.some((each) => each.length > 3);
  const head = [h("td"), classes.map((each) => heading(each, "col"))];
  return grid("Confusion matrix", isTight ? "table.matrix.tight" : "table.matrix", head, classes.map(row));
}

const heading = (text, scope) => h("th", { scope, title: text }, h("bdi", text));

/** The shade is the cell's share of its row, so a rare class stands out as much as a common one. */
function square(cell, total) {
  if (!cell) return h("td", h("span.unseen", "0"));
  const share = cell.share ? `, about ${percent(cell.share.value)} of all (${range(cell.share)})` : "";
  const title = `${cell.actual}, predicted as ${cell.predicted}: ${count(cell.count, "item")}${share}`;
  const tone = cell.actual === cell.predicted ? "accent" : "bad";
  return h(
    "td",
    { title, "data-tone": tone, vars: { "--shade": `${8 + (37 * cell.count) / total}%` } },
    number(cell.count),
  );
}
