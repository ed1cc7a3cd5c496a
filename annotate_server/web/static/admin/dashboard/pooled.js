// A multi-label model's averages, in the place where a single-label one has its confusion matrix.

import { estimateColumn } from "../../components/estimates.js";
import { table } from "../../components/surfaces.js";
import { h } from "../../core/dom.js";
import { CARD, panel } from "./panel.js";

const COLUMNS = [
  { title: "Average", cell: (row) => row.title },
  ...["precision", "recall", "f1"].map((measure) => estimateColumn(measure, (row) => row)),
];

export const pooled = () =>
  panel(
    CARD,
    ({ metrics }) => [metrics.micro, metrics.macro],
    (micro, macro) =>
      Boolean(micro) && [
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
