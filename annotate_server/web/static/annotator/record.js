// An annotator's own answers in a project: the server's list, with what was done since applied to it.

import { api, projectPath } from "../core/api.js";
import { outbox } from "../core/outbox.js";

const RECENT = 30;
const MOST_SKIPS = 1000;

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** An entry is `{ item: { id, data }, label, order, before }`. A skip has no label; `before` is what it corrected. */
function entryOf({ item: id, data, steps }) {
  const item = { id, data };
  return steps.reduce((before, step) => ({ item, ...step, before }), undefined);
}

const newestFirst = (entries) => entries.sort((a, b) => b.order - a.order).slice(0, RECENT);

export class Record {
  /** Newest first, which is the order of undoing. */
  entries = [];
  /** How many skipped items still want a label, or null until the server has said. */
  skipped = null;
  #project;
  #edits = 0;
  #hasSkipped = false;
  /** The server's newest answer and the classes, when `entries` were last known to be the server's. */
  #readAt = null;

  constructor(project) {
    this.#project = project;
  }

  find(id) {
    return this.entries.find((entry) => entry.item.id === id);
  }

  note(item, label, before = this.find(item.id)) {
    if (before && isSame(before.label, label)) return;
    this.#hasSkipped ||= label === null;
    this.#replace(item.id, { item, label, before, order: (this.entries[0]?.order ?? 0) + 1 });
  }

  takeBack({ item, before }) {
    this.#hasSkipped ||= before?.label === null;
    this.#replace(item.id, before);
  }

  /** The server refused something, so `entries` may hold what it doesn't. */
  doubt() {
    this.#edits += 1;
    this.#readAt = null;
  }

  /** Reads the server's list, unless it lags behind ours. Returns whether it holds answers that we didn't know. */
  async refresh(classes) {
    if (outbox.waitingFor(this.#project).length) return false;
    const edits = this.#edits;
    const stamp = ([newest]) => JSON.stringify([newest?.item, newest?.at, newest?.steps, classes]);
    if (this.#readAt && this.#readAt === stamp((await this.#read({ limit: 1 })).labels)) return false;
    const { labels } = await this.#read({ limit: RECENT });
    const isNews = labels.some(({ item }) => !this.find(item));
    // Counting reads all of one's answers, so it is spared those who don't skip.
    if (this.skipped !== 0 || this.#hasSkipped || isNews) await this.countSkips();
    if (edits !== this.#edits) return false;
    [this.entries, this.#readAt] = [newestFirst(labels.map(entryOf)), stamp(labels)];
    return isNews;
  }

  async countSkips() {
    this.skipped = (await this.#read({ skipped: true, limit: 1 })).total;
  }

  /** The entries of the skipped items that still want a label, oldest first. */
  async skips() {
    await outbox.send();
    const { labels, total } = await this.#read({ skipped: true, limit: MOST_SKIPS });
    const unsent = new Set(outbox.waitingFor(this.#project).map(({ label }) => label.item));
    this.skipped = total;
    return labels
      .filter(({ item }) => !unsent.has(item))
      .map(entryOf)
      .reverse();
  }

  #read(query) {
    return api.get(`${projectPath(this.#project.name)}/labels`, query);
  }

  #replace(id, entry) {
    this.#edits += 1;
    this.entries = newestFirst([entry, ...this.entries.filter(({ item }) => item.id !== id)].filter(Boolean));
  }
}
