// What is at hand while labeling: the guidelines, the classes' descriptions and one's recent labels.

import { guidance } from "../components/guidance.js";
import { excerpt } from "../components/item.js";
import { badge } from "../components/surfaces.js";
import { h, live } from "../core/dom.js";
import { taskOf } from "../tasks/index.js";

export function sidebar(desk) {
  const guide = live(h("section.card.guide", { "aria-label": "Guidelines", tabindex: 0 }), (texts) => {
    const content = guidance(texts);
    return content.length > 0 && [h("h2", "Guidelines"), content];
  });
  const { show } = taskOf(desk.project);
  const entry = (each) => {
    const attributes = { type: "button", "aria-current": each === desk.correcting, onclick: () => desk.correct(each) };
    const answer = each.label === null ? badge("Skipped") : badge(show(each.label, each.item.data), "accent");
    return h("li", h("button", attributes, excerpt(each.item.data), answer));
  };
  const recent = live(h("section.card.recent"), () => [
    h("h2", "Your recent labels"),
    h("p.hint", desk.recent.length ? "Choose one to correct it." : "They will be listed here, to correct."),
    h("ol", desk.recent.map(entry)),
  ]);
  return {
    element: h("aside.sidebar", guide, recent),
    update() {
      const { guidelines, class_descriptions } = desk.project;
      guide.show({ guidelines, class_descriptions }).hidden = !guide.hasChildNodes();
      recent.show(
        desk.recent.map(({ item, label }) => [item.id, label]),
        desk.correcting?.item.id,
      );
    },
  };
}
