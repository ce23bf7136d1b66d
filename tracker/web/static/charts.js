// Bar charts and tables.

import { html, percent } from "./dom.js";
import { moment } from "./times.js";

/** One group of bars for each row, with a bar for each of `keys`. */
export function barChart(site, rows, keys) {
  const top = 2 * Math.ceil(Math.max(1, ...rows.flatMap((row) => keys.map((key) => row[key]))) / 2);
  const group = (row) =>
    html(
      "div",
      {
        title: `${moment(site, row.start_seconds)}: ${keys.map((key) => `${row[key]} ${key}`).join(", ")}`,
      },
      keys.map((key, index) =>
        html(`i.series-${index}`, { style: { height: percent(row[key] / top) } }),
      ),
    );
  const ends = [...new Set([rows[0], rows.at(-1)])].filter(Boolean);
  return html(
    ".chart",
    html(
      ".axis.scale",
      [top, top / 2, 0].map((value) => html("span", value.toLocaleString())),
    ),
    html(".bars", { style: { "--series": keys.length } }, rows.map(group)),
    html(
      ".axis",
      ends.map((row) => html("time", moment(site, row.start_seconds))),
    ),
  );
}

export const legend = (keys) =>
  keys.map((key, index) => html("span.muted", html(`span.swatch.series-${index}`), key));

/** `columns` are [heading, key, spell]. Those that are spelt hold numbers, and the first of them gets bars. */
export function table(rows, columns) {
  const metered = columns.find(([, , spell]) => spell)[1];
  const most = Math.max(1, ...rows.map((row) => row[metered]));
  const cell = (row, [, key, spell]) =>
    key === metered
      ? html("td.number.meter", { style: { "--share": percent(row[key] / most) } }, spell(row[key]))
      : spell
        ? html("td.number", spell(row[key]))
        : html("td", row[key]);
  return html(
    ".scroll",
    html(
      "table",
      html(
        "thead",
        html(
          "tr",
          columns.map(([heading, , spell]) => html(spell ? "th.number" : "th", heading)),
        ),
      ),
      html(
        "tbody",
        rows.map((row) =>
          html(
            "tr",
            columns.map((column) => cell(row, column)),
          ),
        ),
      ),
    ),
  );
}
