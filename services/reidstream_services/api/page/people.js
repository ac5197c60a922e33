// Everybody in the gallery, a page at a time.

import { address, get, onStatus, poll } from "./api.js";
import { blank, failure, h, heading, icon, loading, show, showList, showOne, state } from "./dom.js";
import { askToMerge } from "./operations.js";
import { hue, nameOf, personLink, remember, scopeControls, thumbs, who } from "./parts.js";
import { count, span } from "./words.js";

const PAGE = 48;
const chosen = new Map(); // outlasts a change of page

export function peopleView({ camera, since, until, label, after }, signal) {
  const scope = { camera, since, until, label };
  const [grid, message, pages, total] = [h("ul.people"), h("div", {}, loading()), h("div"), h("span")];
  const selection = h("div.card.row.selection");
  const downloads = ["journeys", "visits"].map((name) =>
    h("a.button", { download: true, "data-name": name }, icon("download"), `${name}.csv`),
  );
  let order = []; // a card keeps its place while somebody may be reaching for it

  function showSelection() {
    const onclick = () => {
      chosen.clear();
      for (const box of grid.querySelectorAll("input")) box.checked = false;
      showSelection();
    };
    const merge = () => askToMerge([...chosen.values()], () => chosen.clear());
    selection.hidden = !chosen.size;
    show(
      selection,
      `${chosen.size} selected`,
      h("button", { onclick }, "Clear"),
      h("button.primary", { disabled: chosen.size < 2, onclick: merge }, "Merge"),
    );
  }

  function card(person) {
    const { identity, in_view } = person;
    function onchange({ target }) {
      if (target.checked) chosen.set(identity, person);
      else chosen.delete(identity);
      showSelection();
    }
    const route = `${count(person.visit_count, "visit")} · ${person.cameras.join(", ")}`;
    const when = in_view.length
      ? state("good", `Now at ${in_view.join(", ")}`)
      : span(person.first_s, person.last_s);
    const link = h("a", { href: personLink(identity) }, who(person), thumbs(person.thumbnails));
    link.append(h("p.clip", {}, route), h("p.quiet.clip", {}, when));
    const box = {
      type: "checkbox",
      "aria-label": `Select ${nameOf(person)}`,
      checked: chosen.has(identity),
      onchange,
    };
    return h("li.card.person.hued", hue(identity), link, h("input", box));
  }

  async function load() {
    const asked = { ...scope, order: "recent", limit: PAGE, after };
    let page = await get(address("/api/identities", asked), signal);
    while (!page.items.length && page.next) {
      page = await get(address("/api/identities", { ...asked, after: page.next }), signal);
    }
    const { items, next } = page;
    items.sort((one, other) => order.indexOf(one.identity) - order.indexOf(other.identity));
    order = items.map(({ identity }) => identity);
    showList(grid, items, ({ identity }) => identity, card);
    const filtered = Object.values(scope).some(Boolean);
    const advice = filtered
      ? "Nobody in the gallery fits these filters."
      : "People appear here as the cameras see them.";
    show(message, !items.length && blank("people", filtered ? "Nobody here" : "Nobody yet", advice));
    message.hidden = items.length > 0;
    showOne(pages, [after, next, scope], () => {
      const link = (text, place) =>
        h("a.button", { href: address("#/people", { ...scope, after: place }) }, text);
      return h("div.row", {}, after && link("Back to the latest"), next && link("Seen earlier", next));
    });
    for (const link of downloads)
      link.href = address(`/api/${link.dataset.name}.csv`, { ...scope, label: null });
  }

  const reload = poll(signal, 2000, load, (error) => {
    if (error.status !== 400 && grid.children.length) return;
    show(grid);
    show(message, failure("Cannot list people", error));
    message.hidden = false;
  });
  function refilter() {
    [after, order] = [undefined, []];
    remember("people", scope);
    reload();
  }
  const filters = [labelControl(scope, refilter), scopeControls(scope, signal, refilter)];
  onStatus(signal, ({ identities }) =>
    show(total, `${count(identities, "person", "people")}. Select several to merge them.`),
  );
  showSelection();
  return h("div.stack", {}, heading("People", total, filters, downloads), message, grid, pages, selection);
}

/** Text filters the list; a number and Enter opens that identity. */
function labelControl(scope, onChange) {
  const text = "Name, note or number";
  const input = h("input", { type: "search", value: scope.label, placeholder: text, "aria-label": text });
  input.oninput = () => {
    scope.label = input.value.trim();
    onChange();
  };
  input.onkeydown = ({ key }) => {
    if (key === "Enter" && /^\d+$/.test(scope.label)) location.hash = personLink(scope.label);
  };
  return input;
}
