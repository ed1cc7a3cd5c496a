// A card with some of a project's settings.

import { api } from "../core/api.js";
import { h } from "../core/dom.js";
import { form, numeric, submit } from "./controls.js";
import { card } from "./surfaces.js";
import { toast } from "./toast.js";

/** Only what was edited is sent, so two admins don't overwrite each other's other settings. */
export function settingsCard(path, { title, content, read }, isFrozen = false) {
  let saved = read();
  async function save() {
    const now = read();
    const edited = Object.entries(now).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(saved[key]));
    await api.patch(path, Object.fromEntries(edited));
    saved = now;
    toast("The settings are saved.");
  }
  if (isFrozen) return card(title, h("fieldset.stack", { disabled: true }, content));
  return card(title, form(save, content, h("div.row.end", submit("Save"))));
}

/** Drops the noise that a change of unit leaves in the last digits. */
export const tidy = (value) => Number(value.toPrecision(10));

export const inPercent = (share, max) => numeric(tidy(share * 100), 0, max, { step: "any" });

export const shareIn = (control) => tidy(control.valueAsNumber / 100);
