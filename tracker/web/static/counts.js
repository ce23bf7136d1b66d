// Visitors, dwell, flows, zones and lines, for one class at a time.

import { download, get, linkTo } from "./api.js";
import { barChart, legend, table } from "./charts.js";
import { action, choice, errorLine, html } from "./dom.js";
import { filters, selectionOf } from "./filters.js";
import { duration } from "./times.js";

const INTERVALS = [
  ["", "Automatic"],
  ["1m", "Minute"],
  ["15m", "15 minutes"],
  ["1h", "Hour"],
  ["1d", "Day"],
];
const count = (number) => number.toLocaleString();
const CAMERA = ["Camera", "camera"];
const DWELL = [
  ["Visitors", "visitors", count],
  ["Visits", "visits", count],
  ["Median dwell", "median_dwell_seconds", duration],
  ["Longest", "longest_dwell_seconds", duration],
];
const COLUMNS = {
  cameras: [CAMERA, ...DWELL],
  flows: [
    ["From", "from_camera"],
    ["To", "to_camera"],
    ["Trips", "trips", count],
    ["Median transit", "median_transit_seconds", duration],
    ["Fastest", "fastest_transit_seconds", duration],
    ["Slowest", "slowest_transit_seconds", duration],
  ],
  zones: [["Zone", "zone"], CAMERA, ...DWELL, ["Inside", "inside_now", count]],
  lines: [
    ["Line", "line"],
    CAMERA,
    ["Visitors", "visitors", count],
    ["In", "in", count],
    ["Out", "out", count],
  ],
};

function sections(site, counts, asked) {
  const section = (title, name, ...content) =>
    html(
      `section.card.stack.${name}`,
      html(
        ".row",
        html("h2.grow", title),
        counts[name].length > 0 &&
          action("button", "CSV", () => download(`${name}.csv`, `counts/${name}.csv`, asked)),
      ),
      content,
    );
  const tabled = (title, name, ...none) =>
    section(
      title,
      name,
      counts[name].length ? table(counts[name], COLUMNS[name]) : html("p.muted", none),
    );
  const figure = (value, text) => html(".card", html("strong", value), html("span.muted", text));
  const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
  const setUp = html("a", { href: linkTo("setup") }, "Draw one");
  const [total] = counts.totals;
  const each = duration(counts.interval_seconds);
  const lineChart = ({ camera, line }) => [
    html(".row", html("h3.grow", `${line} (${camera})`), legend(["in", "out"])),
    barChart(
      site,
      counts.line_intervals.filter((row) => row.camera === camera && row.line === line),
      ["in", "out"],
    ),
  ];
  return [
    html(
      ".figures",
      figure(count(total.visitors), "unique visitors"),
      figure(duration(total.median_stay_seconds), "median stay on the site"),
      figure(count(sum(counts.cameras, "visits")), "visits to a camera"),
      figure(count(sum(counts.flows, "trips")), "trips between cameras"),
    ),
    section(
      `Visitors in each ${each}`,
      "intervals",
      total.visitors
        ? barChart(site, counts.intervals, ["visitors"])
        : html("p.muted", "Nobody was seen in this time."),
    ),
    html(
      ".columns",
      tabled("Cameras", "cameras"),
      tabled("Flow between cameras", "flows", "Nobody has gone from one camera to another."),
      tabled("Zones", "zones", "No zone is set. ", setUp),
      tabled("Lines", "lines", "No line is set. ", setUp.cloneNode(true)),
    ),
    sum(counts.lines, "visitors") > 0 &&
      section(`Crossings in each ${each}`, "line_intervals", counts.lines.map(lineChart)),
  ];
}

export async function countsPage({ site, query }) {
  const asked = {
    ...selectionOf(query),
    class: query.class ?? site.classes[0],
    interval: query.interval,
  };
  const change = (keys) => (location.hash = linkTo("counts", { ...asked, ...keys }));
  const controls = filters(site, asked, change, { anyClass: false });
  controls.append(
    choice("Interval", INTERVALS, asked.interval, (interval) => change({ interval })),
  );
  const content = await get("counts", asked).then(
    (counts) => sections(site, counts, asked),
    errorLine,
  );
  return [html("h1", "Counts"), controls, content];
}
