// The state of the link to Label Studio.

import { facts, notice } from "../../components/surfaces.js";
import { h } from "../../core/dom.js";
import { moment, number } from "../../core/format.js";
import { projectLink } from "../../core/links.js";
import { CARD, panel } from "./panel.js";

const when = (time) => (time ? moment(time) : "None yet");

export const linkState = (link) => [
  link.error ? notice(link.summary, "bad") : h("p", link.summary),
  facts([
    ["Tasks", number(link.tasks)],
    ["Last event", link.callback_url ? when(link.last_event_at) : "No webhook"],
    ["Last sync", when(link.last_sync_at)],
    link.mode === "steer" && ["Last order sent", when(link.last_order_at)],
  ]),
  link.notes.map((note) => notice(note.message, "warn")),
];

export const labelStudio = () =>
  panel(
    CARD,
    ({ link }) => [link],
    (link) => {
      const manage = h("a.button.small", { href: projectLink(link.project, "label-studio") }, "Manage");
      return link.connected && [h("div.row.spread", h("h2", "Label Studio"), manage), linkState(link)];
    },
  );
