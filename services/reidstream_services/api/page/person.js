// One person: where they were, and why each visit is thought to be theirs.

import { address, get, poll } from "./api.js";
import { blank, failure, h, icon, loading, meter, show, showList, showOne, state } from "./dom.js";
import { askForLabels, askToForget, askToSplit } from "./operations.js";
import { hue, thumb, thumbs, timeline, who } from "./parts.js";
import { chance, count, duration, span } from "./words.js";

const keyOf = ({ camera, track }) => `${camera}:${track}`;

export function personView({ identity }, signal) {
  const [profile, lanes, list, selection] = [
    h("div"),
    h("div"),
    h("ol"),
    h("div.card.row.selection", { hidden: true }),
  ];
  const hint = h("p.quiet", {}, "Select the visits that are somebody else to split them off.");
  const sections = [
    profile,
    h("section.card.padded.stack", {}, h("h2", {}, "Timeline"), lanes),
    h("section.card", {}, h("div.padded", {}, h("h2", {}, "Visits"), hint), list),
    selection,
  ];
  const root = h("div.stack.narrowed.hued", hue(identity), loading());
  const chosen = new Set();
  let person;

  function showSelection() {
    const visits = person.visits.filter((visit) => chosen.has(keyOf(visit)));
    const onclick = () =>
      askToSplit(person, visits, () => {
        chosen.clear();
        reload();
      });
    const disabled = visits.length === person.visits.length;
    selection.hidden = !visits.length;
    showOne(selection, [visits.map(keyOf), disabled], () =>
      h("div.row", {}, `${visits.length} selected`, h("button.primary", { disabled, onclick }, "Split off")),
    );
  }

  function visitRow([visit, isFirst, isAlone]) {
    const { camera, start_s, end_s } = visit;
    function onchange({ target }) {
      chosen[target.checked ? "add" : "delete"](keyOf(visit));
      showSelection();
    }
    const label = `Select the visit to ${camera}, ${span(start_s, end_s)}`;
    const when = h("p.quiet", {}, `${span(start_s, end_s)} · ${duration(end_s - start_s)}`);
    const where = h("div", {}, h("h2.clip", {}, camera), when, !visit.ended && state("good", "In view"));
    const similar = h(
      "a.button.small",
      { href: address("#/search", { track: keyOf(visit) }) },
      icon("search"),
      "Find similar",
    );
    const box =
      !isAlone &&
      h("input", { type: "checkbox", "aria-label": label, checked: chosen.has(keyOf(visit)), onchange });
    return h(
      "li.visit",
      {},
      box,
      thumb(visit.thumbnail),
      h("div.facts", {}, where, why(visit, isFirst), similar),
    );
  }

  function header() {
    const facts = [
      count(person.visit_count, "visit"),
      count(person.cameras.length, "camera"),
      span(person.first_s, person.last_s),
    ];
    const now = person.in_view.length > 0 && state("good", `Now at ${person.in_view.join(", ")}`);
    const text = h("div.stack", {}, h("h1", {}, who(person)), h("p.quiet", {}, facts.join(" · ")), now);
    if (person.note) text.append(h("p.note", {}, person.note));
    const tools = [
      h("button", { onclick: () => askForLabels(person, reload) }, "Name or note"),
      h("button.danger", { onclick: () => askToForget(person) }, "Forget"),
    ];
    return h("section.card.padded.profile", {}, thumbs(person.thumbnails), text, h("div.row", {}, tools));
  }

  async function load() {
    person = await get(`/api/identities/${identity}`, signal);
    if (!root.contains(profile)) show(root, sections);
    showOne(profile, person, header);
    showOne(lanes, person, timeline);
    const rows = person.visits.map((visit, at) => [visit, at === 0, person.visits.length === 1]);
    showList(list, rows, ([visit]) => keyOf(visit), visitRow);
    hint.hidden = rows.length === 1;
    showSelection();
  }

  const gone = "They were merged with somebody, forgotten, or erased when their time ran out.";
  const missing = blank(
    "person",
    `There is no identity ${identity}`,
    gone,
    h("a.button", { href: "#/people" }, "All people"),
  );
  const reload = poll(signal, 2000, load, (error) => {
    if (error.status === 404) root.contains(missing) || show(root, missing);
    else if (!person) show(root, failure("Cannot show this person", error));
  });
  return root;
}

function why({ camera, reason, pinned }, isFirst) {
  if (isFirst || !reason) {
    return h(
      "div.why.quiet",
      {},
      isFirst ? "First seen here" : pinned ? "Placed here by an operator" : "Joined by a later link",
    );
  }
  const { previous_camera: previous, transit_s: transit, probability, appearance, timing } = reason;
  let walk = transit > 0 ? `From ${previous} in ${duration(transit)}` : `Also in view of ${previous}`;
  if (previous === camera) walk = `Back after ${duration(Math.max(transit, 0))}`;
  const title = `Log odds: appearance ${appearance.toFixed(1)}, timing ${timing.toFixed(1)}`;
  const parts = `Appearance ${verdict(appearance)} · timing ${verdict(timing)}`;
  return h(
    "div.why",
    {},
    h("p", {}, h("strong", {}, chance(probability)), " the same person", previous && ` · ${walk}`),
    meter(probability, probability >= 0.8 ? "good" : "warn"),
    h("p.quiet", { title }, parts, pinned && " · kept by an operator"),
  );
}

const verdict = (logOdds) =>
  logOdds > 3
    ? "agrees strongly"
    : logOdds > 0.7
      ? "agrees"
      : logOdds > -0.7
        ? "says little"
        : "counts against";
