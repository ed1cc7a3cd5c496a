// Labels over time and by annotator.

import { chart } from "../../components/chart.js";
import { table } from "../../components/surfaces.js";
import { h, name } from "../../core/dom.js";
import { ago, count, moment, number, seconds } from "../../core/format.js";
import { projectLink } from "../../core/links.js";
import { CARD, panel } from "./panel.js";

const DAY = 86_400;
const FEWEST_BARS = 12;
const UNITS = [
  [DAY, "day"],
  [3600, "hour"],
  [60, "minute"],
];

export function timeline({ signal }) {
  const [figure, caption] = [chart("bar", configure, signal), h("p.muted")];
  return Object.assign(h(CARD, h("div", h("h2", "Labels over time"), caption), figure), {
    show({ activity: { timeline: buckets, bucket_seconds: step } }) {
      figure.hidden = !buckets.length;
      const [size, unit] = UNITS.find(([each]) => step % each === 0);
      caption.textContent = buckets.length
        ? `Each bar is ${count(step / size, unit)}.`
        : "None yet. Labels from a file are not counted here.";
      if (!buckets.length) return;
      const total = buckets.reduce((sum, bucket) => sum + bucket.labels, 0);
      figure.plot(`${count(total, "label")} since ${moment(buckets[0].at)}.`, { bars: padded(buckets, step), step });
    },
  });
}

/** A few bars would each be very wide, so empty ones go before them. */
function padded(buckets, step) {
  const [first, length] = [Date.parse(buckets[0].at), Math.max(0, FEWEST_BARS - buckets.length)];
  return [...Array.from({ length }, (_, at) => ({ at: first - (length - at) * step * 1000, labels: 0 })), ...buckets];
}

function configure({ bars, step }, color) {
  const [day, time] = [
    { month: "short", day: "numeric" },
    { hour: "numeric", minute: "2-digit" },
  ];
  const style = step >= DAY ? day : bars.length * step > DAY ? { ...day, ...time } : time;
  const labels = bars.map(({ at }) => new Date(at).toLocaleString([], style));
  const datasets = [
    { label: "Labels", data: bars.map((bar) => bar.labels), backgroundColor: color("accent"), borderRadius: 3 },
  ];
  const scales = { x: { ticks: { autoSkipPadding: 16 } }, y: { ticks: { precision: 0 } } };
  return { data: { labels, datasets }, options: { scales, plugins: {} } };
}

export const annotators = () =>
  panel(
    `${CARD}.records`,
    ({ project, activity }) => [
      project.name,
      activity.annotators.map((each) => ({ ...each, last: ago(each.last_at) })),
    ],
    (project, people) => {
      const columns = [
        {
          title: "Name",
          cell: (row) => h("a", { href: projectLink(project, "items", { annotator: row.name }) }, name(row.name)),
          kind: "name",
        },
        { title: "Labels", cell: (row) => number(row.labels), kind: "number" },
        { title: "Skips", cell: (row) => number(row.skips), kind: "number" },
        { title: "Mean time", cell: (row) => seconds(row.mean_seconds), kind: "number" },
        { title: "Last active", cell: (row) => row.last, kind: "number" },
      ];
      const nobody = h("p.muted", "Nobody has labeled yet.");
      const invite = h("a.button.small", { href: "#/people" }, "Invite");
      return [
        h("div.row.spread", h("h2", "Annotators"), invite),
        people.length ? table("Annotators", columns, people) : nobody,
      ];
    },
  );
