// The options that settle how a file is read. The server's messages name them, so each shows its name in the API.

import { field, input, select } from "../components/controls.js";
import { fill, h } from "../core/dom.js";

const FORMATS = {
  csv: "CSV or TSV",
  xlsx: "Excel",
  json: "JSON",
  jsonl: "JSON Lines",
  parquet: "Parquet",
  text: "One item a line",
  zip: "Zip",
};
const DELIMITERS = {
  ",": "Comma",
  ";": "Semicolon",
  tab: "Tab",
  "|": "Vertical bar",
  " ": "Space",
  none: "None: one column",
};
const QUOTES = { true: "Enclose cells", false: "Are ordinary characters" };
const DECIMALS = { point: "Point: 1,234.5", comma: "Comma: 1.234,5", keep: "Keep as typed" };

const choice = (options) => select([["", "Automatic"], ...Object.entries(options)], "");
const typed = (attributes) => input({ placeholder: "Automatic", ...attributes });

/** `set(option, value)` is called at each change, with null for "automatic". */
export function readingOptions(set) {
  const sheets = h("datalist", { id: "sheets" });
  const options = [
    ["format", "Format", choice(FORMATS)],
    ["encoding", "Encoding", typed(), "such as utf-8 or cp1252"],
    ["delimiter", "Separator", choice(DELIMITERS)],
    ["quotes", "Quotation marks", choice(QUOTES)],
    ["decimal", "Decimal mark", choice(DECIMALS)],
    ["header_row", "Header row", typed({ type: "number", min: 0 }), "0 for none"],
    ["sheet", "Sheet", typed({ list: sheets.id })],
    ["skip_rows", "Rows to pass over", typed({ placeholder: "None" }), "such as 7, 12"],
    ["id_column", "Id column's name", typed()],
    ["label_column", "Label column's name", typed()],
  ];
  const fields = options.map(([option, label, control, example]) => {
    const value = () =>
      option === "skip_rows" ? control.value.split(/[\s,]+/).filter(Boolean) : control.value || null;
    control.addEventListener("change", () => set(option, value()));
    // Enter applies the option, and doesn't send the form around it.
    control.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !control.matches("input")) return;
      event.preventDefault();
      set(option, value());
    });
    return field(label, control, [h("code", option), example && `, ${example}`]);
  });
  const element = h("details", h("summary", "Reading options"), h("div.columns.narrow", fields), sheets);
  return {
    element,
    reset() {
      options.forEach(([, , control]) => (control.value = ""));
      Object.assign(element, { hidden: true, open: false });
    },
    /** Without `reading` the file was refused, and one of the options may be the cure. */
    show(reading) {
      element.hidden = false;
      element.open ||= !reading;
      // With a preview, columns are chosen from its lists.
      fields.slice(-2).forEach((each) => (each.hidden = Boolean(reading)));
      if (reading)
        fill(
          sheets,
          reading.sheets.map((sheet) => h("option", { value: sheet })),
        );
    },
  };
}
