// Light or dark: the system's choice until the user makes one.

import { storageKey } from "./storage.js";

const root = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const changed = () => dispatchEvent(new Event("themechange"));
system.addEventListener("change", changed);

export function switchTheme() {
  const ofSystem = system.matches ? "dark" : "light";
  const next = (root.dataset.theme || ofSystem) === "dark" ? "light" : "dark";
  root.dataset.theme = next === ofSystem ? "" : next;
  localStorage.setItem(storageKey("theme"), root.dataset.theme);
  changed();
}
