// The items that this annotator holds. More are fetched before they run out, so the next one never waits.

import { api, projectPath, session } from "../core/api.js";
import { outbox } from "../core/outbox.js";

const LARGEST_BATCH = 1000;
const LARGEST_STOCK = 40;

/**
 * How many items to hold against an outage. One that was picked long ago teaches the model less, so the stock grows
 * with the labels: a pick is at most a tenth of them behind. It shrinks near the end, to leave others their share.
 */
function stockFor({ counts: { labeled, items }, batch_size }) {
  return Math.floor(Math.min(LARGEST_STOCK, 4 * batch_size, labeled / 10, (items - labeled) / 20));
}

export class Supply {
  items = [];
  /** What the server last said: "ok", "waiting" or "finished". */
  status = "ok";
  error = null;
  #fetchedAt = 0;
  /** While a request is out: the items that were answered (true) or taken back (false), which it may not know. */
  #overtaken = null;
  #again = false;
  /** An admin often only looks at this page, and must not keep a batch from those who work. */
  #isLooking = session.user.role === "admin";
  #isDoubted = false;

  constructor(project, onChange) {
    Object.assign(this, { project, onChange });
  }

  remove(id) {
    this.items = this.items.filter((item) => item.id !== id);
    this.#overtaken?.set(id, true);
  }

  putBack(item) {
    this.items = [item, ...this.items.filter((each) => each.id !== item.id)];
    this.#overtaken?.set(item.id, false);
  }

  /** `working` says that the user has just answered. With `anew`, only what the server still leases to them is kept. */
  async topUp({ working = false, anew = false } = {}) {
    if (working) this.#isLooking = false;
    if (anew) this.#isDoubted = true;
    const { id, name, batch_size, lease_seconds } = this.project;
    const [held, stock] = [this.items.length, stockFor(this.project)];
    const isLow = held <= (this.#isLooking ? 0 : Math.max(stock, 3, Math.min(8, batch_size / 2)));
    const isStale = Date.now() - this.#fetchedAt > (lease_seconds * 1000) / 2;
    if (!isLow && !isStale && !this.#isDoubted) return;
    if (this.#overtaken) return void (this.#again = true);
    const unsent = outbox.waitingFor(this.project);
    const overtaken = new Map(unsent.map(({ label }) => [label.item, label.action !== "undo"]));
    // Open leases count toward the size, and those of unsent answers are still open.
    const full = this.#isLooking ? 1 : Math.max(held, stock) + batch_size;
    const size = Math.min(LARGEST_BATCH, [...overtaken.values()].filter(Boolean).length + (isLow ? full : held));
    const keepsFirst = !this.#isDoubted;
    [this.#overtaken, this.#again, this.#isDoubted] = [overtaken, false, false];
    try {
      this.#take(await api.post(`${projectPath(name)}/batches`, { project_id: id, size }), overtaken, keepsFirst);
    } catch (error) {
      this.error = error;
    }
    this.#overtaken = null;
    this.onChange();
    if (this.#again && !this.error) await this.topUp();
  }

  /** Items whose lease went to someone else are dropped, but with `keepsFirst` not the one on the screen. */
  #take(batch, overtaken, keepsFirst) {
    const leased = new Set(batch.items.map((item) => item.id));
    const kept = this.items.filter(
      (item, at) => (at === 0 && keepsFirst) || leased.has(item.id) || overtaken.has(item.id),
    );
    const known = new Set(kept.map((item) => item.id));
    this.items = [...kept, ...batch.items.filter((item) => !known.has(item.id) && !overtaken.get(item.id))];
    [this.status, this.error, this.#fetchedAt] = [batch.status, null, Date.now()];
  }
}
