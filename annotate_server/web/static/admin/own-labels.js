// What became of the labels that were given on the Items page. A label is one vote, and need not become the answer.

import { api, projectPath } from "../core/api.js";
import { outbox } from "../core/outbox.js";
import { poll } from "../core/polling.js";

/** Calls `onChange(id, values)` with the item's `unsent` label, and later with its state on the server. */
export function followOwnLabels(project, onChange, signal) {
  /** By item, the latest label whose outcome is not yet shown. */
  const open = new Map();
  const among = (entries) =>
    entries
      .filter((entry) => outbox.isFor(entry, project) && !entry.isDecision && entry.label.searched)
      .map(({ label }) => label);

  function note() {
    for (const { item, label } of among(outbox.waiting)) {
      open.set(item, label);
      onChange(item, { unsent: label });
    }
  }

  async function settle() {
    for (const [item, mine] of open) {
      const isAmong = (entries) => among(entries).some((each) => each.item === item);
      if (isAmong(outbox.waiting)) continue;
      const { label, decided } = await api.get(`${projectPath(project.name)}/reviews/case`, { item });
      if (isAmong(outbox.waiting) || open.get(item) !== mine) continue;
      open.delete(item);
      const lost = !isAmong(outbox.refused) && JSON.stringify(label) !== JSON.stringify(mine);
      onChange(item, {
        label,
        unsent: null,
        outweighed: lost ? { mine, decided } : null,
        ...(label !== null && { skipped: false }),
      });
    }
  }

  const settleNow = poll(settle, 2, signal);
  outbox.addEventListener("change", () => (note(), settleNow()), { signal });
  note();
}
