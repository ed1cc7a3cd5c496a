// A picture that is written in colored square emoji. Fonts draw those with gaps or without color, so it is painted.

import { h } from "../core/dom.js";

const COLORS = {
  "⬜": "#f1f5f4",
  "⬛": "#17211f",
  "🟦": "#7fb2d9",
  "🟥": "#d9534f",
  "🟧": "#f09a3e",
  "🟨": "#f4d35e",
  "🟩": "#5cb176",
  "🟪": "#9b72cf",
  "🟫": "#8d6346",
};
const ROW = `[${Object.keys(COLORS).join("")}]{2,64}`;
const MOSAIC = new RegExp(`^(?:${ROW}\n){1,63}${ROW}$`, "u");

export const isMosaic = (text) => MOSAIC.test(text);

export function mosaic(text, label) {
  const rows = text.split("\n").map((row) => [...row]);
  const size = { width: Math.max(...rows.map((row) => row.length)), height: rows.length };
  const canvas = h("canvas.mosaic", { role: "img", "aria-label": label, ...size });
  const brush = canvas.getContext("2d");
  rows.forEach((row, y) =>
    row.forEach((square, x) => {
      brush.fillStyle = COLORS[square];
      brush.fillRect(x, y, 1, 1);
    }),
  );
  return canvas;
}
