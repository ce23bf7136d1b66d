// One ground from above: what each camera covers, and where everyone stands.

import { linkTo } from "./api.js";
import { html, put, svg } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [480, 270, 18];

export function groundMap(ground, cameras) {
  const corners = cameras.flatMap((camera) => camera.outline);
  const [[left, right], [low, high]] = [0, 1].map((axis) => {
    const values = corners.map((corner) => corner[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const scale = Math.min(
    (WIDTH - 2 * MARGIN) / (right - left),
    (HEIGHT - 2 * MARGIN) / (high - low),
  );
  const toScreen = ([x, y]) => [
    WIDTH / 2 + scale * (x - (left + right) / 2),
    HEIGHT / 2 - scale * (y - (low + high) / 2),
  ];
  const decade = 10 ** Math.floor(Math.log10(30 / scale));
  const metres = [1, 2, 5, 10].map((each) => each * decade).find((each) => each * scale >= 30);
  const grid = [];
  for (let at = 0; at < WIDTH; at += metres * scale) {
    grid.push(
      svg("line", { x1: at, x2: at, y2: HEIGHT }),
      svg("line", { y1: at, y2: at, x2: WIDTH }),
    );
  }
  const views = cameras.map(({ name, outline }) =>
    svg("polygon", { points: outline.map(toScreen).join(" ") }, svg("title", name)),
  );
  const dots = svg("g");
  const element = html(
    "section.card.tile",
    html(
      ".row",
      html("h2.grow", ground ? `Ground: ${ground}` : "Ground"),
      html("span.muted", `squares of ${+metres.toPrecision(1)} m`),
    ),
    svg(
      "svg.map",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Ground map" },
      grid,
      views,
      dots,
    ),
  );

  /** Whoever several cameras see stands at the mean of their positions. */
  function show(views) {
    const own = views.filter((view) => cameras.some(({ name }) => name === view.camera));
    const placed = own.flatMap((view) => view.objects).filter((each) => each.ground);
    put(
      dots,
      [...Map.groupBy(placed, (each) => each.global_id)].map(([number, seen]) => {
        const mean = [0, 1].map(
          (axis) => seen.reduce((sum, each) => sum + each.ground[axis], 0) / seen.length,
        );
        const [x, y] = toScreen(mean);
        const half = 5 + 3.2 * String(number).length;
        const dot = svg("rect", {
          x: x - half,
          y: y - 8,
          width: 2 * half,
          height: 16,
          rx: seen[0].class === "person" ? 8 : 2,
          style: { "--colour": seen[0].colour },
        });
        return svg(
          "a",
          { href: linkTo(`identities/${number}`) },
          dot,
          svg("text", { x, y }, number),
        );
      }),
    );
  }
  return { element, show };
}
