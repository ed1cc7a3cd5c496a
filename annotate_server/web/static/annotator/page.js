// The labeling page.

import { commandBar } from "../components/commands.js";
import { button } from "../components/controls.js";
import { fetchAhead } from "../components/image.js";
import { emptySheet, itemSheet, sheetHead } from "../components/sheet.js";
import { badge, progress } from "../components/surfaces.js";
import { toast } from "../components/toast.js";
import { api } from "../core/api.js";
import { fill, h, live } from "../core/dom.js";
import { number } from "../core/format.js";
import { outbox } from "../core/outbox.js";
import { poll } from "../core/polling.js";
import { taskOf } from "../tasks/index.js";
import { commands } from "./commands.js";
import { Desk } from "./desk.js";
import { sidebar } from "./sidebar.js";
import { modelStatus, whyNoItem } from "./states.js";

export default async function labelView({ project, path, signal }) {
  const desk = new Desk(project, update, signal);
  const choose = (label) => desk.item && desk.answer(label);
  const side = sidebar(desk);
  const actions = commandBar(commands(desk), otherKey, signal);
  const tally = live(h("div.tally"), drawTally);
  const sheet = itemSheet(drawSheet);
  const answers = h("div.answers");
  let picker, pickerFor, offered;

  function otherKey(event) {
    if (event.key === "Escape") desk.correct(null);
    return desk.item && (picker.press(event) || sheet.press(event));
  }

  function drawSheet(_id, isCorrection, reason) {
    if (reason) return emptySheet(...reason);
    const correction = isCorrection && [
      badge("Correcting", "warn"),
      button("Cancel", () => desk.correct(null), "small"),
    ];
    return [sheetHead(desk.item.id, correction), picker.view(desk.item.data)];
  }

  function update() {
    if (signal.aborted) return;
    const { item, correcting, project: now } = desk;
    const classes = JSON.stringify([now.classes, now.class_descriptions]);
    if (classes !== pickerFor) {
      if (picker) toast("The classes have changed. Check their keys.");
      [picker, pickerFor, offered] = [taskOf(now).picker(now, choose), classes, null];
      fill(answers, picker.element);
    }
    tally.show(now.counts, now.learning);
    sheet.show(item?.id, Boolean(correcting), !item && whyNoItem(now, desk.supply), pickerFor);
    fetchAhead(desk.supply.items);
    answers.hidden = !item;
    if (item && offered !== (correcting ?? item)) {
      offered = correcting ?? item;
      sheet.ready();
      picker.offer(correcting ? { current: correcting.label } : { suggestion: item.suggestion });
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

function drawTally({ labeled, items }, learning) {
  return [
    h("span", h("strong", number(labeled)), ` of ${number(items)} labeled`),
    progress(labeled, items, "Items labeled"),
    modelStatus(learning),
  ];
}
