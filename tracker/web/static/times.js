// Spells capture times: on the browser's clock if the run has a date, and else from its start.

const two = (number) => String(number).padStart(2, "0");
const dateOf = (site, seconds) => new Date(Date.parse(site.origin) + 1000 * seconds);
const DATED = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  second: "2-digit",
});

export function elapsed(seconds) {
  const whole = Math.floor(Math.max(seconds, 0));
  return `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}

export const moment = (site, seconds) =>
  site.origin ? DATED.format(dateOf(site, seconds)) : elapsed(seconds);

export function duration(seconds) {
  if (seconds == null) return "–";
  if (seconds < 90) return `${+seconds.toFixed(1)} s`;
  if (seconds < 5400) return `${+(seconds / 60).toFixed(1)} min`;
  return seconds < 172_800
    ? `${+(seconds / 3600).toFixed(1)} h`
    : `${+(seconds / 86_400).toFixed(1)} d`;
}

/** The attributes of an input for a time. */
export function timeInput(site, seconds) {
  const given = seconds != null && Number.isFinite(+seconds);
  if (!site.origin)
    return {
      value: given && elapsed(+seconds),
      placeholder: "0:00:00",
      pattern: "\\d+(:\\d+){0,2}",
      size: 9,
    };
  const date = given && dateOf(site, +seconds);
  const value =
    given && new Date(date - 60_000 * date.getTimezoneOffset()).toISOString().slice(0, 19);
  return { type: "datetime-local", step: 1, value };
}

export function secondsOf(site, text) {
  if (!text) return null;
  if (site.origin) return (new Date(text) - Date.parse(site.origin)) / 1000;
  return text.split(":").reduce((total, part) => 60 * total + +part, 0);
}
