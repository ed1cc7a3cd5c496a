// Whether the user's work is saved: a word in the top bar, and a banner when something is in the way.

import { session } from "../core/api.js";
import { h, live, name } from "../core/dom.js";
import { count } from "../core/format.js";
import { outbox } from "../core/outbox.js";
import { showAnyLabel } from "../tasks/index.js";
import { button } from "./controls.js";
import { ask } from "./dialog.js";
import { signInDialog } from "./sign-in.js";
import { notice, status, table } from "./surfaces.js";

export const savingStatus = live(h("span.saving"), (waiting, refused, blocked, revoked) => {
  if (refused) return status(`${refused} refused`, "bad");
  if (!waiting && revoked) return status("No access", "warn");
  if (!waiting) return status("Saved", "good");
  return blocked ? status(`${waiting} not sent`, "warn") : status("Saving…");
});

export const savingBanner = live(h("div.banner", { role: "alert" }), (obstacle, lapsed, refused, isStored) => {
  const kept = isStored
    ? "Your labels are kept in this browser, and will be sent"
    : "This browser's storage is full, so keep this tab open. Your labels will be sent";
  return [
    lapsed && warning(`Your session has ended. ${kept} once you sign in.`, "Sign in", signInDialog),
    !lapsed && obstacle && warning(`${obstacle} ${kept} when it is back.`, "Try now", () => outbox.send()),
    refused > 0 && warning(`The server refused ${count(refused, "label")}.`, "See why", showRefused, "bad"),
  ];
});

const warning = (text, offer, action, tone = "warn") => notice([h("span", text), button(offer, action, "small")], tone);

function showRefused() {
  const columns = [
    { title: "Project", cell: (entry) => name(entry.project) },
    { title: "Item", cell: (entry) => name(entry.label.item) },
    { title: "Label", cell: ({ label }) => (label.action ? name(label.action) : showAnyLabel(label.label)) },
    { title: "Why", cell: (entry) => entry.refusal, kind: "wide" },
  ];
  const discard = () => {
    outbox.discardRefused();
    dialog.close();
  };
  const dialog = ask({
    title: "Refused labels",
    text: "They stay in this browser until they are accepted, replaced by a new label, or discarded.",
    content: [table("Refused labels", columns, outbox.refused), h("div.row", button("Discard them", discard))],
    confirm: "Send again",
    action: () => outbox.retryRefused(),
  });
}

function update() {
  const [waiting, refused] = [outbox.waiting.length, outbox.refused.length];
  savingStatus.show(waiting, refused, Boolean(outbox.obstacle), session.revoked);
  // Whoever was revoked is told so by the whole page, and must not be promised that their labels will be sent.
  if (session.revoked) savingBanner.show();
  else savingBanner.show(waiting ? outbox.obstacle?.message : null, session.lapsed, refused, outbox.isStored);
}

outbox.addEventListener("change", update);
session.addEventListener("change", update);
