// The cases in front of a reviewer. The next one shows at once, and requests go out one after another.

import { toast } from "../components/toast.js";
import { api } from "../core/api.js";

const AHEAD = 30;
const FEW = 5;
const MOST = 200;

export class Docket {
  cases = [];
  counts = {};
  check = {};
  /** What was decided here, newest last, as the case was before. */
  done = [];
  #seen = new Set();
  #putOff = 0;
  #requests = Promise.resolve();

  /** With `only`, the docket holds that one item, whether or not it is in doubt. */
  constructor(path, reason, only, onChange) {
    Object.assign(this, { path, reason, only, onChange });
  }

  get current() {
    return this.cases[0];
  }

  get hasPutOff() {
    return this.#putOff > 0;
  }

  refresh() {
    return this.#inTurn(async () => {
      const limit = Math.min(MOST, AHEAD + this.#putOff + (this.reason === "gold" ? this.done.length : 0));
      const { items, counts, check } = await api.get(`${this.path}/reviews`, { reason: this.reason, limit });
      const found = this.only ? [await api.get(`${this.path}/reviews/case`, { item: this.only })] : items;
      // The case on the screen stays, so that a key press can't land on another.
      const shown = this.cases.slice(0, 1);
      const rest = found.filter(({ id }) => !this.#seen.has(id) && id !== shown[0]?.id);
      Object.assign(this, { cases: [...shown, ...rest], counts, check });
    });
  }

  /** `decision` is what the API takes, less the item. */
  decide(decision) {
    const taken = this.#take();
    this.done.push(taken);
    this.#send(taken, decision, () => {
      this.done = this.done.filter((each) => each !== taken);
      this.#putBack(taken);
    });
  }

  putOff() {
    this.#putOff += 1;
    this.#take();
    if (this.cases.length < FEW) this.refresh().catch(complain);
  }

  undo() {
    const before = this.done.pop();
    this.#putBack(before);
    const decision = before.decided ? { label: before.label, gold: before.gold } : { action: "reopen" };
    this.#send(before, decision, () => this.done.push(before));
  }

  #take() {
    const taken = this.cases.shift();
    this.#seen.add(taken.id);
    this.onChange();
    return taken;
  }

  #putBack(taken) {
    this.#seen.delete(taken.id);
    this.cases = [taken, ...this.cases.filter(({ id }) => id !== taken.id)];
    this.onChange();
  }

  async #send({ id }, decision, onFailure) {
    try {
      await this.#inTurn(() => api.post(`${this.path}/reviews`, { decisions: [{ item: id, ...decision }] }));
    } catch (error) {
      toast(`Item ${id} is not saved. ${error.message}`, "bad");
      onFailure();
      return this.onChange();
    }
    await this.refresh().catch(complain);
  }

  #inTurn(request) {
    const answer = this.#requests.then(request);
    this.#requests = answer.then(this.onChange, () => {});
    return answer;
  }
}

const complain = (error) => toast(error.message, "bad");
