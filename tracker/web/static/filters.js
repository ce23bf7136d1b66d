// The controls that narrow a page to a class, a camera and a stretch of time.

import { choice, field, html } from "./dom.js";
import { secondsOf, timeInput } from "./times.js";

export const PLURALS = { person: "People", vehicle: "Vehicles" };

export function selectionOf(query) {
  const { class: label, camera, since, until } = query;
  return { class: label, camera, since, until };
}

export function timeField(site, label, seconds, onchange) {
  const input = html("input", timeInput(site, seconds));
  const apply = () => input.reportValidity() && onchange(secondsOf(site, input.value));
  // A date input changes with every digit that is typed, so wait until it is left.
  input.addEventListener("change", () =>
    document.activeElement === input && site.origin
      ? input.addEventListener("blur", apply, { once: true })
      : apply(),
  );
  input.addEventListener("keydown", (event) => event.key === "Enter" && input.blur());
  return field(label, input);
}

/** `onchange` gets the keys that changed. */
export function filters(site, query, onchange, { anyClass = true } = {}) {
  const classes = [
    ...(anyClass ? [["", "All"]] : []),
    ...site.classes.map((each) => [each, PLURALS[each]]),
  ];
  const cameras = [["", "All"], ...site.cameras.map(({ name }) => [name, name])];
  return html(
    ".row.fields",
    choice("Class", classes, query.class, (value) => onchange({ class: value })),
    choice("Camera", cameras, query.camera, (camera) => onchange({ camera })),
    timeField(site, "From", query.since, (since) => onchange({ since })),
    timeField(site, "To", query.until, (until) => onchange({ until })),
  );
}
