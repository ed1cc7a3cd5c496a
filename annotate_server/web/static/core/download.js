import { api } from "./api.js";
import { h } from "./dom.js";

const KEPT_MS = 60_000;

/** Saves the file of a route, and returns its name. A plain link would hide a refusal, or a file that broke off. */
export async function download(path, query) {
  const file = await api.file(path, query);
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
  return file.name;
}
