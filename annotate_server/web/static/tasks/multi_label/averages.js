// The dashboard's panel with the model's averages over all classes.

import { CARD, panel } from "../../admin/dashboard/panel.js";
import { estimateColumn } from "../../components/estimates.js";
import { table } from "../../components/surfaces.js";
import { h } from "../../core/dom.js";

const COLUMNS = [
  { title: "Average", cell: (row) => row.title },
  ...["precision", "recall", "f1"].map((measure) => estimateColumn(measure, (row) => row)),
];

export const averages = () =>
  panel(
    CARD,
    ({ metrics }) => [metrics.micro, metrics.macro],
    (micro, macro) => [
      h("h2", "Over all classes"),
      table("Averages over the classes", COLUMNS, [
        { title: "Micro", ...micro },
        { title: "Macro", ...macro },
      ]),
      h(
        "p.hint",
        "Micro pools all classes, so common ones weigh more. Macro weighs each alike, and needs audit labels of most of them.",
      ),
      h(
        "p.hint",
        "Accuracy counts an item only if every one of its classes is right. There is no confusion matrix, since an item may have several classes.",
      ),
    ],
  );
