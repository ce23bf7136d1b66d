// Set-up by clicking on a camera's frame. It changes nothing: it gives the YAML to paste.

import { get, linkTo, send } from "./api.js";
import { action, choice, errorLine, field, html, put } from "./dom.js";
import { TOOLS, rowsOf } from "./marks.js";
import { drawMarks, screen } from "./screen.js";

const SNAP = 0.015; // of the frame: a click this near to its edge is on it
const drafts = new Map(); // by camera, so that a look at another page loses nothing

function outcomeOf(camera, marks, checked, waiting) {
  const yaml = checked.yaml.replace(/^(?=.)/gm, "    ");
  const text = html("pre", yaml);
  // Without HTTPS a browser has no clipboard for scripts, and the text is only selected.
  const copy = () => {
    getSelection().selectAllChildren(text);
    return navigator.clipboard?.writeText(yaml);
  };
  const exact =
    marks.points.length === 4 ? " Four points always fit: add a fifth to test them." : "";
  return [
    waiting &&
      html("p.notice", "Ground points are left out until four or more all have a position."),
    checked.rms_metres != null &&
      html("p", `Ground error: ${checked.rms_metres.toFixed(2)} m (root mean square).${exact}`),
    html(".row", html("h2.grow", "For cams.yaml"), action("button", "Copy", copy)),
    text,
    html(
      "p.muted",
      `Paste this under the camera “${camera.name}”, level with its name, in place of these keys`,
      checked.rms_metres != null && " and of its homography",
      ". Then start the run again.",
    ),
  ];
}

export async function setupPage({ site, query }) {
  const camera = site.cameras.find(({ name }) => name === query.camera) ?? site.cameras[0];
  const view = await get("view", { camera: camera.name, width: 1920, seconds: query.seconds });
  if (!drafts.has(camera.name)) drafts.set(camera.name, structuredClone(camera.marks));
  const marks = drafts.get(camera.name);
  const display = screen();
  const [tools, steps, hint, list, outcome] = [
    html(".row"),
    html(".row"),
    html("p.muted"),
    html(".stack.tight"),
    html(".stack.tight"),
  ];
  let [tool, corners, errors, latest] = ["zones", [], [], 0];

  async function changed() {
    put(display.shapes, drawMarks(marks, corners));
    const mine = ++latest;
    const waiting =
      marks.points.length > 0 &&
      (marks.points.length < 4 || marks.points.some(({ ground }) => ground.includes(null)));
    const drawn = Object.keys(TOOLS).some((kind) => marks[kind].length);
    const checked =
      drawn &&
      (await send("POST", "setup", waiting ? { ...marks, points: [] } : marks).catch(
        (error) => error,
      ));
    if (mine !== latest) return;
    errors.forEach((element, index) =>
      put(element, checked.errors_metres?.[index]?.toFixed(2).concat(" m off")),
    );
    if (!drawn)
      put(outcome, html("p.muted", "Nothing is drawn yet. The YAML to paste will appear here."));
    else
      put(
        outcome,
        checked instanceof Error ? errorLine(checked) : outcomeOf(camera, marks, checked, waiting),
      );
  }

  function redraw() {
    const button = ([kind, [name]]) =>
      html(
        "button",
        {
          "aria-pressed": String(kind === tool),
          onclick: () => {
            [tool, corners] = [kind, []];
            redraw();
          },
        },
        name,
      );
    put(tools, Object.entries(TOOLS).map(button));
    put(
      steps,
      html(
        "button",
        {
          disabled: !corners.length,
          onclick: () => {
            corners.pop();
            redraw();
          },
        },
        "Undo corner",
      ),
      html(
        "button",
        { disabled: corners.length < 3, onclick: () => add({ polygon: corners }) },
        "Finish shape",
      ),
    );
    put(hint, TOOLS[tool][1]);
    put(list, rowsOf(marks, (errors = []), changed, redraw));
    changed();
  }

  function add(mark) {
    const taken = [...marks.zones, ...marks.lines].map(({ name }) => name);
    const free = [...taken, 0]
      .map((_, index) => `${TOOLS[tool][0].toLowerCase()} ${index + 1}`)
      .find((name) => !taken.includes(name));
    marks[tool].push(tool === "zones" || tool === "lines" ? { name: free, ...mark } : mark);
    corners = [];
    redraw();
  }

  display.element.classList.add("drawing");
  display.element.addEventListener("click", ({ clientX, clientY }) => {
    if (!marks.frame_size) return;
    const { left, top, width, height } = display.element.getBoundingClientRect();
    const shares = [(clientX - left) / width, (clientY - top) / height];
    const snapped = (share) =>
      tool === "points" ? share : share < SNAP ? 0 : share > 1 - SNAP ? 1 : share;
    const pixel = shares.map(
      (share, axis) => +(snapped(share) * marks.frame_size[axis]).toPrecision(4),
    );
    if (tool === "points") return add({ pixel, ground: [null, null] });
    corners.push(pixel);
    return tool === "lines" && corners.length === 2
      ? add({ from: corners[0], to: corners[1] })
      : redraw();
  });

  function showFrame(picture, size, note) {
    marks.frame_size ??= camera.size ?? size;
    const [width, height] = size ?? marks.frame_size ?? [16, 9];
    display.resize([width, height]);
    display.element.style.maxWidth = `${(70 * width) / height}vh`;
    redraw();
    return display.show(picture, note && `${note}. Choose a snapshot from this camera to draw on.`);
  }

  const snapshot = html("input", {
    type: "file",
    accept: "image/*",
    async onchange() {
      const picture = Object.assign(new Image(), { src: URL.createObjectURL(snapshot.files[0]) });
      await picture.decode().then(
        () => showFrame(picture.src, [picture.naturalWidth, picture.naturalHeight]),
        () => display.show(null, "This browser cannot show that file. Choose a JPEG or a PNG."),
      );
    },
  });
  await showFrame(view.picture, view.size, view.note);
  const cameras = site.cameras.map(({ name }) => [name, name]);
  return [
    html("h1", "Set-up"),
    html(
      ".row.fields",
      choice(
        "Camera",
        cameras,
        camera.name,
        (name) => (location.hash = linkTo("setup", { camera: name })),
      ),
      !view.picture && field("Snapshot", snapshot),
    ),
    html(
      ".beside",
      html(".card.stack.tight", tools, hint, display.element, steps),
      html(".card.stack", list, outcome),
    ),
  ];
}
