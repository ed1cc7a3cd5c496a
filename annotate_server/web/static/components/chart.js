// Chart.js charts in the pages' colors.

import "../vendor/chart.js/chart.umd.min.js";
import { h } from "../core/dom.js";

/** A canvas can't read CSS variables, so the browser resolves each on an element. */
function color(variable) {
  const probe = document.body.appendChild(h("span", { vars: { color: `var(--${variable})` } }));
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

/** Returns an element with `plot(description, data)`. `configure(data, color)` gives Chart.js's data and options. */
export function chart(type, configure, signal) {
  const canvas = h("canvas", { role: "img" });
  let drawn, plotted;

  function draw() {
    if (!plotted || signal.aborted) return;
    const { data, options } = configure(plotted, color);
    Object.assign(options, { animation: false, maintainAspectRatio: false, locale: "en-US" });
    options.interaction = { mode: "index", intersect: false };
    options.plugins = { legend: { display: false }, tooltip: { displayColors: false, ...options.plugins.tooltip } };
    for (const [axis, scale] of Object.entries(options.scales)) {
      scale.grid = { display: axis === "y", color: color("line"), drawTicks: false };
      scale.border = { display: false };
      scale.ticks = { color: color("muted"), padding: 6, maxRotation: 0, maxTicksLimit: 6, ...scale.ticks };
    }
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    if (drawn) Object.assign(drawn, { data, options }).update();
    else drawn = new Chart(canvas, { type, data, options });
  }

  addEventListener("themechange", draw, { signal });
  signal.addEventListener("abort", () => drawn?.destroy());
  return Object.assign(h("div.chart", canvas), {
    plot(description, data) {
      if (JSON.stringify(data) === JSON.stringify(plotted)) return;
      [canvas.ariaLabel, plotted] = [description, data];
      requestAnimationFrame(draw);
    },
  });
}
