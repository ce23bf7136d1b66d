// Search by photo.

import { upload } from "./api.js";
import { matchCard } from "./cards.js";
import { choice, errorLine, html, put } from "./dom.js";
import { filters } from "./filters.js";
import { placeBox, screen } from "./screen.js";

const FRAMINGS = [
  ["auto", "Either"],
  ["crop", "One object"],
  ["scene", "A whole scene"],
];
const PREVIEW_REM = 20;
// Kept while the operator looks at a journey and comes back.
const asked = { photo: null, options: { framing: "auto" }, chosen: null };

function results(site, found) {
  const display = screen(found.size);
  display.element.style.maxWidth = `${(PREVIEW_REM * found.size[0]) / found.size[1]}rem`;
  display.element.style.margin = "auto";
  display.show(found.picture);
  const matches = html(".stack");
  const { candidates } = found;

  function choose(chosen) {
    asked.chosen = chosen;
    put(
      display.boxes,
      candidates.map(({ box, class: label }, index) => {
        const keys = {
          onclick: () => choose(index),
          "aria-label": `Search for ${label} ${index + 1}`,
        };
        return placeBox(
          html("button.box", keys, html("span", index + 1)),
          box,
          found.size,
          index === chosen ? "#7dff8a" : "#fff",
        );
      }),
    );
    put(
      tabs,
      candidates.length > 1 &&
        candidates.map(({ class: label }, index) =>
          html(
            "button",
            { onclick: () => choose(index), "aria-pressed": String(index === chosen) },
            `${index + 1} ${label}`,
          ),
        ),
    );
    const { close, matches: ranked = [] } = candidates[chosen] ?? {};
    const verdict = !candidates.length
      ? "Nothing is close: the photo shows nothing that this run has seen."
      : ranked.length
        ? "Nothing is close. These are the least unlike it."
        : "Nothing is close, and nothing matches the filters.";
    put(
      matches,
      !close && html("p.notice", verdict),
      html(
        ".gallery",
        ranked.map((match) => matchCard(site, match)),
      ),
    );
  }

  const tabs = html(".row");
  choose(
    asked.chosen ??
      Math.max(
        candidates.findIndex((each) => each.close),
        0,
      ),
  );
  return html(
    ".beside.photo-first",
    html(".card.stack.tight", html("div", display.element), tabs),
    matches,
  );
}

export function searchPage({ site, signal }) {
  const outcome = html("div");
  let latest = 0;

  async function search() {
    if (!asked.photo) return;
    const mine = ++latest;
    put(outcome, html("p.empty", "Searching…"));
    let content;
    try {
      if (asked.photo.size > site.max_upload_bytes)
        throw new Error(`The photo is past the limit of ${site.max_upload_bytes >> 20} MiB.`);
      content = results(site, await upload("search", { ...asked.options, limit: 12 }, asked.photo));
    } catch (error) {
      content = errorLine(error);
    }
    if (mine === latest) put(outcome, content);
  }

  function take([photo]) {
    if (!photo) return;
    Object.assign(asked, { photo, chosen: null });
    search();
  }

  function change(keys) {
    Object.assign(asked.options, keys);
    take([asked.photo]);
  }

  const picker = html("input", {
    type: "file",
    accept: "image/*,.heic,.heif",
    hidden: true,
    onchange: () => {
      take(picker.files);
      picker.value = "";
    },
  });
  const drop = html(
    ".card.drop",
    {
      ondragover: (event) => {
        event.preventDefault();
        drop.classList.add("over");
      },
      ondragleave: () => drop.classList.remove("over"),
      ondrop: (event) => {
        event.preventDefault();
        drop.classList.remove("over");
        take(event.dataTransfer.files);
      },
    },
    html("button.primary", { onclick: () => picker.click() }, "Choose a photo"),
    html(
      "p.muted",
      "Or drop or paste one: a crop of a person or a vehicle, or a whole picture. It is not kept.",
    ),
    picker,
  );
  addEventListener("paste", (event) => take(event.clipboardData.files), { signal });
  const controls = filters(site, asked.options, change);
  controls.append(
    choice("The photo shows", FRAMINGS, asked.options.framing, (framing) => change({ framing })),
  );
  search();
  return [html("h1", "Search by photo"), drop, controls, outcome];
}
