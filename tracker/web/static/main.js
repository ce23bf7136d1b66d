// Shows the page that the address names. Each page is a function that resolves to its elements.

import { TokenNeeded, get, hasToken, keepToken } from "./api.js";
import { countsPage } from "./counts.js";
import { errorLine, field, html, put } from "./dom.js";
import { identitiesPage } from "./identities.js";
import { journeyPage } from "./journey.js";
import { searchPage } from "./search.js";
import { setupPage } from "./setup.js";
import { wallPage } from "./wall.js";

const PAGES = new Map(
  Object.entries({
    wall: wallPage,
    identities: identitiesPage,
    search: searchPage,
    counts: countsPage,
    setup: setupPage,
  }),
);
const main = document.querySelector("main");
let leaving = new AbortController();

function tokenForm() {
  const input = html("input", {
    type: "password",
    required: true,
    pattern: "[ -~]+",
    autocomplete: "current-password",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value);
    show();
  };
  return html(
    "form.card.stack",
    { onsubmit },
    html("h1", "This server needs its token"),
    hasToken() && errorLine(new Error("That token is wrong.")),
    html(".row.fields", field("Token", input), html("button.primary", "Open")),
  );
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, name, number, text] = location.hash.match(/^#\/(\w+)(?:\/(\d+))?(?:\?(.*))?$/) ?? [];
  const page = PAGES.has(name) ? name : "wall";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${page}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} – Tracker`;
  }
  main.ariaBusy = "true";
  let content;
  try {
    const site = await get("site");
    const state = site.running ? (site.live ? "Live" : "Tracking recordings") : "Stored run";
    document.getElementById("run-state").textContent = state;
    const query = Object.fromEntries(new URLSearchParams(text));
    content = await (number ? journeyPage : PAGES.get(page))({
      site,
      query,
      number,
      signal,
      reload: show,
    });
  } catch (error) {
    content = error instanceof TokenNeeded ? tokenForm() : errorLine(error);
  }
  if (signal.aborted) return;
  put(main, html(".stack", content));
  main.ariaBusy = "false";
}

addEventListener("hashchange", () => show().then(() => scrollTo(0, 0)));
show();
