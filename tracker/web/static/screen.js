// A picture with things laid over it, each placed by its share of the frame.

import { html, percent, put, svg } from "./dom.js";

export function screen(size) {
  const image = html("img", { alt: "", hidden: true, draggable: "false" });
  const [shapes, boxes, note] = [html("div"), html("div"), html("p")];
  const element = html(".screen", image, shapes, boxes, note);
  const resize = (to) => to && element.style.setProperty("aspect-ratio", `${to[0]} / ${to[1]}`);
  resize(size);
  return {
    element,
    shapes,
    boxes,
    resize,
    async show(picture, text) {
      if (picture) {
        // Decoded first, so that it changes together with its boxes.
        await Object.assign(new Image(), { src: picture }).decode();
        image.src = picture;
      }
      image.hidden = !picture;
      put(note, text);
    },
  };
}

export function placeBox(element, [left, top, right, bottom], [width, height], colour) {
  const shares = {
    left: left / width,
    top: top / height,
    width: (right - left) / width,
    height: (bottom - top) / height,
  };
  for (const [side, share] of Object.entries(shares)) element.style[side] = percent(share);
  element.style.setProperty("--colour", colour);
  element.classList.toggle("high", shares.top < 0.06); // no room above it for its label
  return element;
}

const middle = (points) =>
  [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

/** The line, and an arrow to its `in` side. Returns the path and the arrow's tip. */
function arrowed({ from, to }, length) {
  const [x, y] = middle([from, to]);
  const scale = length / Math.hypot(to[0] - from[0], to[1] - from[1]);
  const [alongX, alongY] = [scale * (to[0] - from[0]), scale * (to[1] - from[1])];
  const at = (along, across) => [
    x + along * alongX - across * alongY,
    y + along * alongY + across * alongX,
  ];
  return [
    `M${from}L${to}M${x},${y}L${at(0, 1)}M${at(-0.3, 0.65)}L${at(0, 1)}L${at(0.3, 0.65)}`,
    at(0, -0.7),
  ];
}

/** A camera's zones, lines, ignored regions and ground points, and the corners of a `draft`. */
export function drawMarks(marks, draft = []) {
  if (!marks.frame_size) return [];
  const [width, height] = marks.frame_size;
  const [shapes, tags] = [[], []];
  const tag = (text, [x, y], selector = "span.tag") =>
    tags.push(
      html(selector, { style: { left: percent(x / width), top: percent(y / height) } }, text),
    );
  for (const kind of ["ignore", "zones"]) {
    for (const { name, polygon } of marks[kind]) {
      shapes.push(svg(`polygon.mark.${kind}`, { points: polygon.join(" ") }));
      tag(name ?? "ignored", middle(polygon));
    }
  }
  for (const line of marks.lines) {
    const [d, behind] = arrowed(line, width / 28);
    shapes.push(svg("path.mark.lines", { d }));
    tag(line.name, behind);
  }
  const pixels = marks.points.map(({ pixel }) => pixel);
  pixels.forEach((pixel, index) => tag(index + 1, pixel, "span.tag.above"));
  shapes.push(svg("polygon.mark.draft", { points: draft.join(" ") }));
  shapes.push([...pixels, ...draft].map((pixel) => svg("path.mark.dot", { d: `M${pixel}h0` })));
  return [
    svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" }, shapes),
    tags,
  ];
}
