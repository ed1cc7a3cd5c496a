// A project's guidelines and its classes' descriptions.

import { h, name } from "../core/dom.js";

export function guidance({ guidelines, class_descriptions }) {
  const described = Object.entries(class_descriptions);
  return [
    guidelines && h("p.text", guidelines),
    described.length > 0 &&
      h(
        "dl.glossary",
        described.map(([label, text]) => [h("dt", name(label)), h("dd.text", text)]),
      ),
  ].filter(Boolean);
}
