// The card that holds the item in hand, for annotators and reviewers.

import { h, live, name } from "../core/dom.js";
import { sceneChanged } from "../core/gestures.js";

const PAGES = { ArrowDown: 0.2, ArrowUp: -0.2, PageDown: 0.85, PageUp: -0.85 };

/** A live element, which also has `ready()` for each new item and `press(event)` for keys. */
export function itemSheet(draw) {
  const sheet = live(h("section.card.sheet", { tabindex: 0, "aria-label": "Item", "aria-live": "polite" }), draw);
  return Object.assign(sheet, {
    ready() {
      sceneChanged();
      // Enter must answer the next item, and not press again what was last clicked.
      const isLeftOver = document.activeElement.matches("main :is(button, input):not(:focus-visible)");
      if (isLeftOver) sheet.focus({ preventScroll: true });
      sheet.scrollTo(0, 0);
    },
    /** A long item scrolls by the keys wherever the focus is, except in another list that scrolls. */
    press({ key, target }) {
      if (!PAGES[key] || sheet.scrollHeight <= sheet.clientHeight || target.closest(".sidebar, .matches")) return false;
      sheet.scrollBy(0, PAGES[key] * sheet.clientHeight);
      return true;
    },
  });
}

export const sheetHead = (id, marks) => h("div.sheet-head", h("span.item-id", "Item ", name(id)), marks);

export const emptySheet = (title, text, action) => h("div.empty", h("h2", title), text && h("p.muted", text), action);
