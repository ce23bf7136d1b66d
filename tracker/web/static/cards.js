// Identities and matches as cards, with their crops.

import { get, linkTo } from "./api.js";
import { html, put } from "./dom.js";
import { moment } from "./times.js";

const CROPS_A_REQUEST = 200;
let wanted = [];

async function fetchCrops() {
  const batch = wanted.splice(0, CROPS_A_REQUEST);
  if (wanted.length) fetchCrops();
  const pictures = await get("crops", { tracklet: batch.map(([tracklet]) => tracklet) }).catch(
    () => ({}),
  );
  for (const [tracklet, element] of batch) {
    put(
      element,
      pictures[tracklet] ? html("img", { src: pictures[tracklet], alt: "" }) : "No picture",
    );
  }
}

/** Crops that are asked for together come in one request. */
export function crop(tracklet) {
  const element = html(".crop", tracklet == null && "No picture");
  if (tracklet != null && wanted.push([tracklet, element]) === 1) queueMicrotask(fetchCrops);
  return element;
}

export function nameOf({ global_id: number, class: label, colour }) {
  return [
    html("span.swatch", { style: { background: colour } }),
    `${label === "person" ? "Person" : "Vehicle"} ${number}`,
  ];
}

function card(identity, tracklet, ...lines) {
  const href = linkTo(`identities/${identity.global_id}`);
  return html("a.card.identity", { href }, crop(tracklet), html("strong", nameOf(identity)), lines);
}

const line = (text) => html("span.muted", { title: text }, text);

export function identityCard(site, identity) {
  return card(
    identity,
    identity.best_tracklet,
    line(identity.cameras.join(", ")),
    line(moment(site, identity.start_seconds)),
  );
}

export function matchCard(site, match) {
  const verdict = html(
    "span",
    `Score ${match.score.toFixed(2)} `,
    match.close && html("span.pill.close", "close"),
  );
  const element = card(
    match.identity,
    match.tracklet,
    verdict,
    line(match.camera),
    line(moment(site, match.start_seconds)),
  );
  element.classList.toggle("far", !match.close);
  return element;
}
