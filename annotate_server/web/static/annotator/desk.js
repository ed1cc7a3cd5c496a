// An annotator's work in one project: the item in hand, the answers so far, and what each action does to them.

import { api, projectPath, session } from "../core/api.js";
import { outbox } from "../core/outbox.js";
import { Supply } from "./supply.js";

const RECENT = 30;

export class Desk {
  /** Newest first: `{ item: { id, data }, label, before }`. A skip has no label; `before` is what it corrected. */
  recent = [];
  /** The entry of `recent` that is open for correction. */
  correcting = null;
  #shown = { item: null, at: 0 };
  #onChange;

  constructor(project, onChange, signal) {
    this.#onChange = onChange;
    this.supply = new Supply(project, () => this.#changed());
    outbox.addEventListener("elsewhere", ({ detail }) => this.#follow(detail), { signal });
    outbox.addEventListener("refused", ({ detail }) => this.#forget(detail), { signal });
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
    const asked = api.get(`${projectPath(this.project.name)}/labels`, { limit: RECENT });
    const [{ labels }] = await Promise.all([asked, this.supply.topUp()]);
    this.recent = labels.map(({ item, data, label }) => ({ item: { id: item, data }, label }));
    this.#changed();
  }

  /** Labels the item in hand, or skips it if `label` is null. */
  answer(label) {
    const seconds = Math.round(performance.now() - this.#shown.at) / 1000;
    this.#send(this.item, label, this.correcting?.label, { seconds });
    this.#note(this.item, label);
    this.correcting = null;
    this.#changed();
    this.supply.topUp();
  }

  flag(item, comment) {
    outbox.add(this.project.name, { item: item.id, action: "flag", comment });
  }

  /** Takes back the latest answer, and returns it. Undoing a correction restores what it replaced. */
  undo() {
    const last = this.recent.shift();
    if (last.before) {
      this.#send(last.item, last.before.label, last.label);
      this.recent.unshift(last.before);
    } else {
      outbox.add(this.project.name, { item: last.item.id, action: "undo" });
      this.supply.putBack(last.item);
    }
    this.correct(null);
    return last;
  }

  correct(entry) {
    this.correcting = entry;
    this.#changed();
  }

  #send(item, label, replaced, more = {}) {
    // The server lets no skip erase a label, so the label is withdrawn first.
    if (label === null && replaced) outbox.add(this.project.name, { item: item.id, action: "undo" });
    outbox.add(this.project.name, { item: item.id, ...(label === null ? { action: "skip" } : { label }), ...more });
  }

  #note(item, label) {
    const before = this.recent.find((entry) => entry.item.id === item.id);
    this.recent = [{ item, label, before }, ...this.recent.filter((entry) => entry !== before)].slice(0, RECENT);
    this.supply.remove(item.id);
  }

  /** The same person's other tabs hold the same leases, so what is answered there is done here too. */
  #follow({ user, project, label: { item: id, action, label = null }, isDecision }) {
    if (isDecision || user !== session.user.name || project !== this.project.name || action === "flag") return;
    const item = [...this.supply.items, ...this.recent.map((entry) => entry.item)].find((each) => each.id === id);
    if (action === "undo") {
      this.recent = this.recent.filter((entry) => entry.item !== item);
      if (item) this.supply.putBack(item);
    } else if (item) this.#note(item, label);
    else this.supply.remove(id);
    this.#changed();
    if (!document.hidden) this.supply.topUp();
  }

  /** A refused answer is not listed as given. Its item is still leased, so it comes round again. */
  #forget({ project, label: { item: id, label }, isDecision }) {
    if (isDecision || project !== this.project.name) return;
    const isIt = (entry) => entry.item.id === id && JSON.stringify(entry.label) === JSON.stringify(label);
    this.recent = this.recent.map((entry) => (isIt(entry) ? entry.before : entry)).filter(Boolean);
    this.#changed();
  }

  #changed() {
    if (this.item !== this.#shown.item) this.#shown = { item: this.item, at: performance.now() };
    this.#onChange();
  }
}
