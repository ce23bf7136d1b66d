// One identity: a timeline across the cameras, and each visit with its evidence.

import { download, fileAt, get, linkTo } from "./api.js";
import { crop, nameOf } from "./cards.js";
import { eraseButton, mergeButton, splitButton } from "./corrections.js";
import { action, dialog, html, percent, put } from "./dom.js";
import { duration, elapsed, moment } from "./times.js";

const VISITS_AT_ONCE = 20;
const TRACKLETS_AT_ONCE = 12;
const INTO_A_VISIT_SECONDS = 1; // at its very start an object is only half in the picture

function momentLink(journey, visit) {
  const seconds = Math.min(
    visit.start_seconds + INTO_A_VISIT_SECONDS,
    (visit.start_seconds + visit.end_seconds) / 2,
  );
  return linkTo("wall", {
    camera: visit.camera,
    seconds: seconds.toFixed(3),
    id: journey.global_id,
  });
}

function timeline(site, journey) {
  const length = Math.max(journey.end_seconds - journey.start_seconds, 0.001);
  const bar = (visit) => {
    const left = (visit.start_seconds - journey.start_seconds) / length;
    const style = {
      left: `min(${percent(left)}, 100% - 5px)`,
      width: percent((visit.end_seconds - visit.start_seconds) / length),
      background: journey.colour,
    };
    return html("a", {
      href: momentLink(journey, visit),
      title: `${visit.camera}, ${moment(site, visit.start_seconds)}`,
      style,
    });
  };
  const lanes = [...Map.groupBy(journey.visits, (visit) => visit.camera)].map(
    ([camera, visits]) => [html("span", camera), html(".lane", visits.map(bar))],
  );
  const ends = [journey.start_seconds, journey.end_seconds].map((seconds) =>
    html("time", moment(site, seconds)),
  );
  return html("section.card.timeline", lanes, html(".axis", ends));
}

async function playClip(journey, visit) {
  const src = await fileAt(`identities/${journey.global_id}/clip`, {
    tracklet: visit.tracklets[0].id,
  });
  const video = Object.assign(
    html("video", { src, controls: true, autoplay: true, loop: true, playsinline: true }),
    { muted: true },
  );
  const save = html(
    "a",
    { href: src, download: `identity-${journey.global_id}.mp4` },
    "Save this clip",
  );
  dialog(visit.camera, video, save).addEventListener("close", () => URL.revokeObjectURL(src));
}

function visitCard(site, journey, visit, ticks) {
  const piece = (tracklet) => {
    const box = html("input", {
      type: "checkbox",
      "aria-label": `Tracklet ${tracklet.id}`,
      checked: ticks.has(tracklet.id),
      onchange: () => ticks.set([tracklet.id], box.checked),
    });
    return html(
      "label.piece",
      crop(tracklet.crop_quality == null ? null : tracklet.id),
      box,
      elapsed(tracklet.start_seconds - visit.start_seconds).replace(/^0:0?/, "+"),
    );
  };
  const pieces = html(".row");
  const pictured = visit.tracklets.filter((each) => each.crop_quality != null);
  let shown = (pictured.length ? pictured : visit.tracklets)
    .toSorted((one, other) => other.crop_quality - one.crop_quality)
    .slice(0, TRACKLETS_AT_ONCE)
    .sort((one, other) => one.start_seconds - other.start_seconds);
  function draw() {
    const onclick = () => {
      shown = visit.tracklets;
      draw();
    };
    put(
      pieces,
      shown.map(piece),
      shown.length < visit.tracklets.length &&
        html("button", { onclick }, `All ${visit.tracklets.length} tracklets`),
    );
  }
  draw();
  const all = visit.tracklets.map(({ id }) => id);
  const tickAll = () => {
    ticks.set(all, !all.every(ticks.has));
    draw();
  };
  const { source, hand_off: handOff } = visit;
  return html(
    "section.card.stack.tight.visit",
    html(
      ".row",
      html(
        ".grow.heading",
        html("h2", visit.camera),
        html(
          "p.muted",
          `${moment(site, visit.start_seconds)}, for ${duration(visit.end_seconds - visit.start_seconds)}`,
        ),
      ),
      html("a.button", { href: momentLink(journey, visit) }, "Show moment"),
      source && action("button", "Play clip", () => playClip(journey, visit)),
      journey.visits.length > 1 && html("button", { onclick: tickAll }, "Select"),
    ),
    html(
      ".row",
      (handOff?.in_words ?? ["first sighting"]).map((words) => html("span.pill", words)),
    ),
    pieces,
    source &&
      html(
        "p.muted",
        { title: source.path },
        `${source.path.split(/[\\/]/).pop()} at ${elapsed(source.seconds)}, frame ${source.frame}`,
      ),
  );
}

export async function journeyPage({ site, number, reload }) {
  const journey = await get(`identities/${number}`);
  const path = `identities/${journey.global_id}`;
  const split = splitButton();
  const list = html(".stack");
  const more = html("button", { onclick: addVisits }, "Show more visits");
  function addVisits() {
    const next = journey.visits.slice(list.children.length, list.children.length + VISITS_AT_ONCE);
    list.append(...next.map((visit) => visitCard(site, journey, visit, split.ticks)));
    more.hidden = list.children.length === journey.visits.length;
  }
  addVisits();
  return [
    html(
      ".row",
      html("h1.grow.heading", nameOf(journey)),
      action("button.primary", "Report", () =>
        download(`identity-${journey.global_id}.zip`, `${path}/report`),
      ),
      mergeButton(site, journey, reload),
      split.button,
      eraseButton(journey),
    ),
    journey.global_id !== +number &&
      html("p.notice", `${number} was merged into ${journey.global_id}.`),
    timeline(site, journey),
    list,
    more,
  ];
}
