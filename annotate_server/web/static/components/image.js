// An image in a cell: one that the project holds, or one that the cell holds in full.

import { address, projectPath } from "../core/api.js";
import { h } from "../core/dom.js";

const HELD = /^image:([0-9a-f]{32})$/;
const INLINE = /^data:image\/(png|jpeg|gif|webp|avif|bmp);base64,/;
const TINY = 100; // pixels; such an image is enlarged without blur

export const isImage = (value) => typeof value === "string" && (HELD.test(value) || INLINE.test(value));

/** Items are only ever shown on their own project's pages. */
function source(value, size) {
  if (!HELD.test(value)) return value;
  const project = decodeURIComponent(location.hash.split("/")[2] ?? "");
  return address(`${projectPath(project)}/images/${value.match(HELD)[1]}`, { size });
}

export function picture(value, column) {
  const onload = ({ target }) => target.classList.toggle("tiny", target.naturalWidth + target.naturalHeight < 2 * TINY);
  const onerror = ({ target }) =>
    target.replaceWith(h("p.muted", "The image can't be loaded. Reload the page once the server is back."));
  return h("img.picture", { alt: column, onload, onerror, src: source(value, "large") });
}

export const thumbnail = (value, column) =>
  h("img.thumbnail", { alt: column, loading: "lazy", src: source(value, "small") });

let fetched = new Map();

/** Loads the images of these items, so that the next one is there when its turn comes. */
export function fetchAhead(items) {
  const values = items.flatMap((item) => Object.values(item.data).filter(isImage));
  const load = (value) => h("img", { fetchpriority: "low", src: source(value, "large") });
  fetched = new Map(values.map((value) => [value, fetched.get(value) ?? load(value)]));
}
