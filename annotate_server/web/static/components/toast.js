// A short message that needs no answer.

import { fill, h } from "../core/dom.js";

export const toasts = h("div.toasts", { role: "status" });
let timer;

export function toast(message, tone = "") {
  fill(toasts, h("p.toast", { "data-tone": tone }, message));
  clearTimeout(timer);
  timer = setTimeout(() => fill(toasts), tone === "bad" ? 12_000 : 5000);
}
