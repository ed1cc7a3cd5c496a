// Numbers and times as people read them.

export const NONE = "–";

export const number = (value) => value.toLocaleString("en-US");

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** Rounding never turns "almost all" into 100%, or "a few" into 0%. */
export function percent(share) {
  if (share === null || share === undefined) return NONE;
  if (share > 0 && share < 0.005) return "<1%";
  if (share < 1 && share >= 0.995) return ">99%";
  return `${Math.round(share * 100)}%`;
}

export const range = ({ low, high }) => `${Math.round(low * 100)}–${Math.round(high * 100)}%`;

export const seconds = (value) => (value === null ? NONE : `${value.toFixed(1)} s`);

/** The API gives times as ISO 8601 text. */
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${count(Math.floor(minutes / 60), "hour")} ago`;
  return `${count(Math.floor(minutes / 24 / 60), "day")} ago`;
}
