// An annotator's work in one project: the item in hand, and what each action does to it and to their answers.

import { outbox } from "../core/outbox.js";
import { isSame, Record } from "./record.js";
import { Supply } from "./supply.js";

/** What an action is based on. The server refuses it if the user's answer has changed since, on another device. */
function seen(entry) {
  if (!entry) return { action: "none" };
  return entry.label === null ? { action: "skip" } : { label: entry.label };
}

export class Desk {
  /** The entry of the record that is open for correction. */
  correcting = null;
  /** While the user goes through their skips: the entries still to come. */
  skipsLeft = null;
  /** By item id, a label that was begun or undone. It is offered when the item is back. */
  drafts = new Map();
  #shown = { id: null, at: 0 };
  #onChange;

  constructor(project, onChange, signal) {
    this.#onChange = onChange;
    this.record = new Record(project);
    this.supply = new Supply(project, () => this.#changed());
    outbox.addEventListener("elsewhere", ({ detail }) => this.#follow(detail), { signal });
    outbox.addEventListener("refused", () => this.record.doubt(), { signal });
    outbox.addEventListener("saved", () => this.item || this.supply.topUp(), { signal });
    // Time in another tab is no time spent on the item.
    document.addEventListener("visibilitychange", () => (this.#shown.at = performance.now()), { signal });
  }

  get project() {
    return this.supply.project;
  }

  get item() {
    return this.project.archived ? undefined : (this.correcting?.item ?? this.supply.items[0]);
  }

  async open() {
    await outbox.send();
    await Promise.all([this.record.refresh(this.project.classes), this.supply.topUp()]);
    this.#changed();
  }

  /** Takes over what the server holds. Returns whether the item in hand had been answered on another device. */
  async catchUp() {
    const { record, supply } = this;
    const isNews = await record.refresh(this.project.classes);
    const inHand = this.item;
    record.entries.forEach(({ item }) => supply.remove(item.id));
    if (this.correcting) this.correcting = record.find(this.correcting.item.id) ?? this.correcting;
    const wasAnswered = inHand && inHand.id !== this.item?.id;
    this.#changed();
    // There may be more such answers than the record lists.
    if (isNews) await supply.topUp({ anew: true });
    if (!this.item && record.skipped) await record.countSkips();
    this.#changed();
    return wasAnswered;
  }

  /** Labels the item in hand, or skips it if `label` is null. */
  answer(label) {
    const { item, correcting } = this;
    if (!(correcting && isSame(correcting.label, label))) {
      const seconds = Math.round(performance.now() - this.#shown.at) / 1000;
      this.#send(item, { ...(label === null ? { action: "skip" } : { label }), seconds, seen: seen(correcting) });
      this.record.note(item, label, correcting ?? undefined);
      this.supply.remove(item.id);
    }
    this.#nextSkip();
    this.drafts.delete(item.id);
    this.supply.topUp({ working: true });
  }

  flag(item, comment) {
    this.#send(item, { action: "flag", comment });
  }

  /** Takes back the latest answer, and returns it. Undoing a correction restores what it replaced. */
  undo() {
    const [last] = this.record.entries;
    this.#send(last.item, { action: "undo", restore: true, seen: seen(last) });
    this.#takeBack(last);
    const isRevisited = this.skipsLeft && last.before?.label === null;
    if (isRevisited) this.skipsLeft.unshift(last.before, this.correcting);
    else this.skipsLeft = null;
    if (last.label !== null && (isRevisited || !last.before)) this.drafts.set(last.item.id, last.label);
    this.#nextSkip();
    return last;
  }

  correct(entry) {
    [this.correcting, this.skipsLeft] = [entry, null];
    this.#changed();
  }

  async goThroughSkips() {
    this.skipsLeft = await this.record.skips();
    this.#nextSkip();
  }

  #nextSkip() {
    this.correcting = this.skipsLeft?.shift() ?? null;
    if (!this.correcting) this.skipsLeft = null;
    this.#changed();
  }

  #send(item, fields) {
    outbox.add(this.project.name, { item: item.id, ...fields });
  }

  #takeBack(entry) {
    this.record.takeBack(entry);
    if (!entry.before) this.supply.putBack(entry.item);
  }

  /** The same person's other tabs hold the same leases, so what is answered there is done here too. */
  #follow(sent) {
    const { item: id, action, label = null } = sent.label;
    if (sent.isDecision || !outbox.isFor(sent, this.project) || action === "flag") return;
    const entry = this.record.find(id);
    const item = entry?.item ?? this.supply.items.find((each) => each.id === id);
    this.record.doubt();
    if (action !== "undo") {
      if (item) this.record.note(item, label);
      this.supply.remove(id);
    } else if (entry) this.#takeBack(entry);
    if (this.correcting?.item.id === id) this.#nextSkip();
    this.#changed();
    if (!document.hidden) this.supply.topUp();
  }

  #changed() {
    if (this.item?.id !== this.#shown.id) this.#shown = { id: this.item?.id, at: performance.now() };
    this.#onChange();
  }
}
