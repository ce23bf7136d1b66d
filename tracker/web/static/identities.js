// The identities, newest first.

import { get, linkTo } from "./api.js";
import { identityCard } from "./cards.js";
import { action, field, html } from "./dom.js";
import { filters, selectionOf } from "./filters.js";

export async function identitiesPage({ site, query }) {
  const selection = selectionOf(query);
  const gallery = html(".gallery");
  let before = null;
  const more = action("button", "Show more", addPage);

  async function addPage() {
    const page = await get("identities", { ...selection, before });
    gallery.append(...page.identities.map((identity) => identityCard(site, identity)));
    before = page.next_before;
    more.hidden = before == null;
    return page.total;
  }

  const total = await addPage();
  const controls = filters(
    site,
    query,
    (change) => (location.hash = linkTo("identities", { ...selection, ...change })),
  );
  const onchange = ({ target }) =>
    target.reportValidity() && (location.hash = linkTo(`identities/${target.value}`));
  controls.append(
    field(
      "Open an ID",
      html("input.short", { inputmode: "numeric", pattern: "\\d+", required: true, onchange }),
    ),
  );
  const narrowed = Object.values(selection).some(Boolean);
  return [
    html("h1", `${total.toLocaleString()} ${total === 1 ? "identity" : "identities"}`),
    controls,
    total
      ? gallery
      : html("p.empty", narrowed ? "Nothing matches these filters." : "Nobody has been seen yet."),
    more,
  ];
}
