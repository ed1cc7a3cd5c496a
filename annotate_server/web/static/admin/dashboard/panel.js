import { h, live } from "../../core/dom.js";

/** A panel that draws `draw(...pick(state))`, and again only when what it picked has changed. */
export function panel(selector, pick, draw) {
  const element = live(h(selector), draw);
  const { show } = element;
  return Object.assign(element, { show: (state) => show(...pick(state)) });
}

export const CARD = "section.card.stack";
