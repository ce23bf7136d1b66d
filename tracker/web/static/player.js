// The wall's place in time: following a running site, playing back or paused.

import { html } from "./dom.js";
import { timeField } from "./filters.js";
import { moment } from "./times.js";

/** The play button and slider. `seconds` is null while a running site is followed. */
export function player(site, query) {
  const state = {
    seconds: query.seconds ? +query.seconds : site.running ? null : site.start_seconds,
    playing: false,
    end: site.end_seconds,
    stale: true,
  };
  const seek = (seconds) => Object.assign(state, { seconds, stale: true });
  const slider = html("input.grow", {
    type: "range",
    step: "any",
    min: site.start_seconds,
    "aria-label": "Time",
    oninput: () => seek(+slider.value),
  });
  const clock = html("time");
  const play = html("button.primary", {
    onclick() {
      const from = state.seconds ?? state.end;
      state.playing = !state.playing && state.seconds != null;
      seek(state.playing && from >= state.end ? site.start_seconds : from);
    },
  });
  const follow =
    site.running && html("button", { onclick: () => seek(null) }, site.live ? "Live" : "Newest");
  const jump =
    site.end_seconds - site.start_seconds > 600 &&
    timeField(site, "Go to", null, (seconds) => seconds != null && seek(seconds));

  function advance(passed) {
    if (state.playing && state.seconds != null) seek(Math.min(state.seconds + passed, state.end));
    if (state.seconds >= state.end && !site.running) state.playing = false;
    Object.assign(slider, { max: state.end, value: state.seconds ?? state.end });
    clock.textContent = moment(site, state.seconds ?? state.end);
    const word = state.playing || state.seconds == null ? "Pause" : "Play";
    if (play.textContent !== word) play.textContent = word;
    if (follow) follow.ariaPressed = state.seconds == null;
  }
  advance(0);
  return { state, advance, element: html(".row", play, follow, slider, clock, jump) };
}
