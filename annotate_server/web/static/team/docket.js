// The cases in front of a reviewer. The next one shows at once, and decisions wait in the outbox as labels do.

import { api, projectPath } from "../core/api.js";
import { outbox } from "../core/outbox.js";

const AHEAD = 30;
const MOST = 200;

export class Docket {
  cases = [];
  counts = {};
  check = {};
  /** What was decided here, newest last, as the case was before. */
  done = [];
  #seen = new Set();
  #putOff = 0;

  /** With `only`, the docket holds that one item, whether or not it is in doubt. */
  constructor({ project, reason, only }, onChange, signal) {
    Object.assign(this, { project, reason, only, onChange });
    outbox.addEventListener("refused", ({ detail }) => this.#forget(detail), { signal });
  }

  get current() {
    return this.cases[0];
  }

  get hasPutOff() {
    return this.#putOff > 0;
  }

  async refresh() {
    await outbox.send();
    const route = `${projectPath(this.project)}/reviews`;
    const unsent = outbox.waiting.filter((entry) => entry.isDecision && entry.project === this.project);
    const limit = Math.min(MOST, AHEAD + this.#putOff + (this.reason === "gold" ? this.done.length : 0));
    const { items, counts, check } = await api.get(route, { reason: this.reason, limit });
    const found = this.only ? [await api.get(`${route}/case`, { item: this.only })] : items;
    // The case on the screen stays, so that a key press can't land on another.
    const shown = this.cases.slice(0, 1);
    const passed = new Set([...this.#seen, shown[0]?.id, ...unsent.map((entry) => entry.label.item)]);
    Object.assign(this, { cases: [...shown, ...found.filter(({ id }) => !passed.has(id))], counts, check });
  }

  /** `decision` is what the API takes, less the item. */
  decide(decision) {
    this.done.push(this.current);
    this.#send(this.current, decision);
    this.#next();
  }

  putOff() {
    this.#putOff += 1;
    this.#next();
  }

  undo() {
    const before = this.done.pop();
    this.#send(before, before.decided ? { label: before.label, gold: before.gold } : { action: "reopen" });
    this.#seen.delete(before.id);
    this.cases = [before, ...this.cases.filter(({ id }) => id !== before.id)];
    this.onChange();
  }

  #send({ id }, decision) {
    outbox.add(this.project, { item: id, ...decision }, { isDecision: true });
  }

  #next() {
    this.#seen.add(this.cases.shift().id);
    this.onChange();
  }

  /** The case of a refused decision comes round again. */
  #forget({ project, label: { item }, isDecision }) {
    if (!isDecision || project !== this.project) return;
    this.#seen.delete(item);
    this.done = this.done.filter(({ id }) => id !== item);
    this.onChange();
  }
}
