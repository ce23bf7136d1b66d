// The buttons that merge, split and erase.

import { get, linkTo, send } from "./api.js";
import { matchCard } from "./cards.js";
import { action, dialog, errorLine, field, html, put } from "./dom.js";

export function mergeButton(site, journey, reload) {
  return action("button", "Merge…", async () => {
    const other = html("input.short", { inputmode: "numeric", pattern: "\\d+", required: true });
    const confirm = action("button.primary", "Merge", async () => {
      if (!other.reportValidity()) return;
      await send("POST", `identities/${+other.value}/merge`, { into: journey.global_id });
      await reload();
    });
    const similar = html(".gallery");
    dialog(
      `Merge another identity into ${journey.global_id}`,
      html(".row.fields", field("Its ID", other), confirm),
      html("p.muted", "Type its ID, or pick one of those that look most like this one."),
      similar,
    );
    const pick = (match) => {
      const card = matchCard(site, match);
      card.addEventListener("click", (event) => {
        event.preventDefault();
        other.value = match.global_id;
        confirm.focus();
      });
      return card;
    };
    const matches = await get(`identities/${journey.global_id}/similar`, { limit: 4 }).catch(
      (error) => error,
    );
    put(similar, matches instanceof Error ? errorLine(matches) : matches.map(pick));
  });
}

/** The button, and the set of ticked tracklets that it acts on. */
export function splitButton() {
  const chosen = new Set();
  const button = action("button", "Split off", async () => {
    if (!chosen.size)
      throw new Error("First tick the tracklets that are someone else, or select a whole visit.");
    const { global_id: fresh } = await send("POST", "split", { tracklets: [...chosen] });
    location.hash = linkTo(`identities/${fresh}`);
  });
  function set(tracklets, ticked) {
    tracklets.forEach((tracklet) => (ticked ? chosen.add(tracklet) : chosen.delete(tracklet)));
    put(button, chosen.size ? `Split off (${chosen.size})` : "Split off");
  }
  return { button, ticks: { set, has: (tracklet) => chosen.has(tracklet) } };
}

export function eraseButton(journey) {
  const erase = async () => {
    const { left_alone: left } = await send("DELETE", `identities/${journey.global_id}`);
    const places = [...left, "recordings", "reports", "what was sent to other programs", "backups"];
    put(
      document.querySelector("main"),
      html(
        ".card.stack",
        html("h1", `Identity ${journey.global_id} is erased`),
        html("p", `It may remain in these, which were left as they are: ${places.join(", ")}.`),
        html("a", { href: linkTo("identities") }, "Back to the identities"),
      ),
    );
  };
  const ask = () =>
    dialog(
      `Erase identity ${journey.global_id}?`,
      html(
        "p",
        "Its boxes, pictures, vectors, events and counts are removed from the store. This cannot be undone.",
      ),
      html(".row", action("button.danger", "Erase for good", erase)),
    );
  return html("button.danger", { onclick: ask }, "Erase…");
}
