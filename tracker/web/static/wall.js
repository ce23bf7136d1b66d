// The wall: every camera with its boxes, live or played back. It asks for nothing while hidden.

import { get, linkTo } from "./api.js";
import { errorLine, html, put } from "./dom.js";
import { groundMap } from "./map.js";
import { player } from "./player.js";
import { drawMarks, placeBox, screen } from "./screen.js";

const CAMERAS_A_PAGE = 12;
const STEP_MS = 120;
const HEALTH_MS = 2000;

function tile(camera, focus) {
  const display = screen(camera.size);
  const [status, failure] = [html("span"), html("p.error", { hidden: true })];
  const element = html(
    "section.card.tile",
    html(".row", html("h2.grow", { title: camera.name }, camera.name), status),
    display.element,
    failure,
  );
  put(display.shapes, drawMarks({ ...camera.marks, points: [] }));
  const boxes = new Map(); // kept from frame to frame, or a click could never land on one
  let up = true;

  function showHealth(state) {
    up = state.status !== "down";
    put(status, state.status !== "finished" && html(`span.pill.${state.status}`, state.status));
    put(failure, state.failure).hidden = !state.failure;
  }

  async function refresh(seconds) {
    const width = Math.min(Math.max(Math.round(element.clientWidth * devicePixelRatio), 320), 1920);
    const view =
      up || seconds != null
        ? await get("view", { camera: camera.name, seconds, width })
        : { camera: camera.name, objects: [], note: "No signal" };
    await display.show(view.picture, view.note);
    display.resize(view.size);
    for (const [number, box] of boxes) {
      if (view.objects.some((each) => each.global_id === number)) continue;
      boxes.delete(number);
      box.remove();
    }
    for (const { global_id: number, class: label, box, colour } of view.objects) {
      if (!boxes.has(number)) {
        const keys = { href: linkTo(`identities/${number}`), "aria-label": `${label} ${number}` };
        boxes.set(number, display.boxes.appendChild(html("a.box", keys, html("span", number))));
      }
      placeBox(boxes.get(number), box, view.size, colour).classList.toggle(
        "faint",
        focus > 0 && focus !== number,
      );
    }
    return view;
  }

  showHealth(camera);
  return { element, refresh, showHealth, name: camera.name };
}

export function wallPage({ site, query, signal }) {
  const first = Math.max(
    site.cameras.findIndex(({ name }) => name === query.camera),
    0,
  );
  const start = first - (first % CAMERAS_A_PAGE);
  const cameras = site.cameras.slice(start, start + CAMERAS_A_PAGE);
  const tiles = cameras.map((camera) => tile(camera, +query.id));
  const grounds = Map.groupBy(
    cameras.filter((camera) => camera.outline.length),
    (camera) => camera.ground,
  );
  const maps = [...grounds].map((each) => groundMap(...each));
  const { state, advance, element: controls } = player(site, query);
  const trouble = html("div");

  async function keepUp() {
    let [before, checked] = [performance.now(), performance.now()];
    while (!signal.aborted) {
      const now = performance.now();
      advance(document.hidden ? 0 : Math.min((now - before) / 1000, 1));
      before = now;
      try {
        if (!document.hidden && controls.isConnected && (state.stale || state.seconds == null)) {
          state.stale = false;
          const views = await Promise.all(tiles.map((each) => each.refresh(state.seconds)));
          maps.forEach((map) => map.show(views));
          state.end = Math.max(state.end, ...views.map((view) => view.seconds ?? 0));
          put(trouble);
        }
        if (!document.hidden && site.running && now - checked > HEALTH_MS) {
          const latest = await get("site");
          [checked, state.end] = [now, Math.max(state.end, latest.end_seconds)];
          tiles.forEach((each) =>
            each.showHealth(latest.cameras.find(({ name }) => name === each.name)),
          );
        }
      } catch (error) {
        put(trouble, errorLine(error));
        state.stale = true;
        await new Promise((done) => setTimeout(done, HEALTH_MS));
      }
      await new Promise((done) =>
        setTimeout(done, controls.isConnected ? now + STEP_MS - performance.now() : 0),
      );
    }
  }
  keepUp();

  const pages = site.cameras
    .filter((_, index) => index % CAMERAS_A_PAGE === 0)
    .map(({ name }, page) => {
      const onclick = () =>
        (location.hash = linkTo("wall", { camera: name, seconds: state.seconds }));
      const range = `${page * CAMERAS_A_PAGE + 1}–${Math.min((page + 1) * CAMERAS_A_PAGE, site.cameras.length)}`;
      return html(
        "button",
        { onclick, "aria-pressed": String(page * CAMERAS_A_PAGE === start) },
        range,
      );
    });
  tiles.unshift(...tiles.splice(first - start, 1)); // the camera that was asked for comes first
  const all = [...tiles, ...maps].map((each) => each.element);
  const style = { "--columns": Math.max(Math.ceil(Math.sqrt(all.length)), 2) };
  return [
    controls,
    trouble,
    pages.length > 1 && html(".row", "Cameras", pages),
    html(".wall", { style }, all),
  ];
}
