// The kinds of mark on a camera's picture, and the list in which they are named and removed.

import { html } from "./dom.js";

export const TOOLS = {
  zones: [
    "Zone",
    "Click its corners on the ground, where feet and wheels are. Then finish the shape.",
  ],
  lines: ["Line", "Click its two ends, on the ground. The arrow points in."],
  ignore: ["Ignored region", "Click its corners. Whatever stands inside it is not tracked."],
  points: [
    "Ground point",
    "Click four or more points spread over the ground, and give each its position in metres.",
  ],
};

export function rowsOf(marks, errors, changed, redraw) {
  const remove = (kind, index) =>
    html(
      "button",
      {
        "aria-label": `Remove ${TOOLS[kind][0].toLowerCase()} ${index + 1}`,
        onclick: () => {
          marks[kind].splice(index, 1);
          redraw();
        },
      },
      "✕",
    );
  const named = (kind) =>
    marks[kind].map((mark, index) => {
      const oninput = ({ target }) => {
        mark.name = target.value;
        changed();
      };
      const flip = () => {
        [mark.from, mark.to] = [mark.to, mark.from];
        changed();
      };
      const name = html("input.grow", {
        value: mark.name,
        "aria-label": `${TOOLS[kind][0]} ${index + 1} name`,
        oninput,
      });
      return html(
        ".row",
        html("span.pill", TOOLS[kind][0]),
        name,
        kind === "lines" && html("button", { onclick: flip }, "Flip"),
        remove(kind, index),
      );
    });
  const points = marks.points.map((point, index) => {
    const axes = ["x", "y"].map((axis, at) =>
      html("input.grow", {
        type: "number",
        step: "any",
        placeholder: `${axis}, metres`,
        value: point.ground[at],
        "aria-label": `Point ${index + 1} ${axis}`,
        oninput: ({ target }) => {
          point.ground[at] = target.value === "" ? null : +target.value;
          changed();
        },
      }),
    );
    return html(
      ".row",
      html("span.pill", `Point ${index + 1}`),
      axes,
      (errors[index] = html("span.muted")),
      remove("points", index),
    );
  });
  const ignored = marks.ignore.map((_, index) =>
    html(".row", html("span.pill", TOOLS.ignore[0]), html("span.grow"), remove("ignore", index)),
  );
  return [named("zones"), named("lines"), ignored, points];
}
