// The labeling page.

import { classPicker } from "../components/class-picker.js";
import { button } from "../components/controls.js";
import { fetchAhead } from "../components/image.js";
import { itemView } from "../components/item.js";
import { badge, progress } from "../components/surfaces.js";
import { toast } from "../components/toast.js";
import { api } from "../core/api.js";
import { fill, h, live, name } from "../core/dom.js";
import { number } from "../core/format.js";
import { outbox } from "../core/outbox.js";
import { poll } from "../core/polling.js";
import { commands } from "./commands.js";
import { Desk } from "./desk.js";
import { sidebar } from "./sidebar.js";
import { modelStatus, whyNoItem } from "./states.js";

export default async function labelView({ project, path, signal }) {
  const desk = new Desk(project, update, signal);
  const choose = (label) => desk.item && desk.answer(label);
  const side = sidebar(desk);
  const actions = commands(desk, (event) => desk.item && (picker.press(event) || scroll(sheet, event)), signal);
  const tally = live(h("div.tally"), drawTally);
  const sheet = live(h("section.card.sheet", { tabindex: 0, "aria-label": "Item", "aria-live": "polite" }), drawSheet);
  const answers = h("div.answers");
  let picker, pickerFor, offered;

  function drawSheet(id, isCorrection, reason) {
    if (reason) return h("div.empty", h("h2", reason[0]), h("p.muted", reason[1]));
    const correction = isCorrection && [
      badge("Correcting", "warn"),
      button("Cancel", () => desk.correct(null), "small"),
    ];
    return [h("div.sheet-head", h("span.item-id", "Item ", name(id)), correction), itemView(desk.item.data)];
  }

  function update() {
    if (signal.aborted) return;
    const { item, correcting, project: now } = desk;
    const classes = JSON.stringify([now.classes, now.class_descriptions]);
    if (classes !== pickerFor) {
      if (picker) toast("The classes have changed. Check their keys.");
      [picker, pickerFor, offered] = [classPicker(now, choose), classes, null];
      fill(answers, picker.element);
    }
    tally.show(now.counts, now.learning);
    sheet.show(item?.id, Boolean(correcting), !item && whyNoItem(now, desk.supply));
    fetchAhead(desk.supply.items.slice(0, 4));
    answers.hidden = !item;
    if (item && offered !== (correcting ?? item)) {
      offered = correcting ?? item;
      // Enter must accept the next suggestion, and not press again what was last clicked.
      if (document.activeElement.matches("main button:not(:focus-visible)")) sheet.focus({ preventScroll: true });
      picker.offer(correcting ? null : item.suggestion, correcting?.label);
      sheet.scrollTo(0, 0);
      if (correcting) sheet.scrollIntoView({ block: "nearest" });
    }
    if (!item) offered = null;
    actions.update();
    side.update();
  }

  let refreshedAt = 0;
  async function refresh() {
    refreshedAt = Date.now();
    // Leases are renewed by work alone, so a forgotten tab lets its items go.
    if (!desk.item) desk.supply.topUp();
    desk.supply.project = await api.get(path);
    update();
  }

  await desk.open();
  const refreshNow = poll(refresh, 3, signal);
  outbox.addEventListener("saved", () => (!desk.item || Date.now() - refreshedAt > 1000) && refreshNow(), { signal });
  document.addEventListener("visibilitychange", () => document.hidden || desk.supply.topUp(), { signal });
  return h("div.desk", h("div.stage", h("h1.unseen", "Label"), tally, sheet, answers, actions.element), side.element);
}

/** A long item scrolls by the keys wherever the focus is, except in another list that scrolls. */
function scroll(sheet, { key, target }) {
  const pages = { ArrowDown: 0.2, ArrowUp: -0.2, PageDown: 0.85, PageUp: -0.85 }[key];
  if (!pages || sheet.scrollHeight <= sheet.clientHeight || target.closest(".sidebar, .matches")) return false;
  sheet.scrollBy(0, pages * sheet.clientHeight);
  return true;
}

function drawTally({ labeled, items }, learning) {
  return [
    h("span", h("strong", number(labeled)), ` of ${number(items)} labeled`),
    progress(labeled, items, "Items labeled"),
    modelStatus(learning),
  ];
}
