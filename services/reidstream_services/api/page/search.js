// Search by a description, by a file or by a visit.

import { address, get, request } from "./api.js";
import { blank, failure, h, heading, icon, loading, meter, show } from "./dom.js";
import { askToMerge } from "./operations.js";
import { hue, personLink, remember, scopeControls, thumb, thumbs, timeline, who } from "./parts.js";
import { chance, count } from "./words.js";

const MAX_FILE_MB = 64;
const EXAMPLES = ["red top, dark trousers", "white shirt, blue jeans", "black jacket, backpack"];
let upload = null; // kept, so that the back button returns to its results

export function searchFile(file) {
  upload = file;
  location.hash = address("#/search", { file: Date.now() });
}

export function searchView({ text, track, file, subject, camera, since, until }, signal) {
  const scope = { camera, since, until };
  let query = file && upload ? { file, subject } : track ? { track } : { text };
  let running = new AbortController();
  const results = h("div.stack", { "aria-live": "polite" });
  const words = h("input", { type: "search", value: text, maxlength: 500, "aria-label": "Description" });
  words.placeholder = "Describe clothing and bags";
  const rerank = h("input", { type: "checkbox", onchange: () => search() });
  const picker = h("input", { type: "file", hidden: true, accept: "image/*,video/*" });
  picker.onchange = () => picker.files[0] && searchFile(picker.files[0]);

  async function search(next = query) {
    query = next;
    remember("search", { ...query, ...scope });
    running.abort();
    if (!query.text && !query.track && !query.file) return show(results, invitation());
    const { signal: current } = (running = new AbortController());
    show(results, loading(query.file ? `Looking at ${upload.name}…` : "Searching…"));
    try {
      const result = await ask(query, { ...scope, rerank: rerank.checked || null }, current);
      show(results, about(result, query, search), answer(result, query));
    } catch (error) {
      if (!current.aborted) show(results, failure("Cannot search for this", error));
    }
  }

  function invitation() {
    const example = (text) =>
      h("button.small", { onclick: () => search({ text: (words.value = text) }) }, text);
    const advice =
      "Describe what they wore, or give a picture. You can also start from any visit of a person.";
    return blank("search", "Who are you looking for?", advice, h("div.row", {}, EXAMPLES.map(example)));
  }

  function onsubmit(event) {
    event.preventDefault();
    search({ text: words.value.trim() });
  }

  signal.addEventListener("abort", () => running.abort());
  search();
  const filters = scopeControls(scope, signal, search);
  const panel = h(
    "div.card.padded.stack",
    {},
    h("form.ask", { role: "search", onsubmit }, words, h("button.primary", {}, icon("search"), "Search")),
    h(
      "button.drop",
      { onclick: () => picker.click() },
      icon("upload"),
      "Drop, paste or choose a picture or a clip",
    ),
    h("div.row", {}, picker, filters, h("label.row.quiet.push", {}, rerank, "Re-rank by neighbours")),
  );
  return h("div.stack.narrowed", {}, heading("Search", "Where else was this person?"), panel, results);
}

async function ask({ file, ...query }, options, signal) {
  const path = address("/api/search", { ...query, ...options });
  if (!file) return get(path, signal);
  if (upload.size > MAX_FILE_MB * 2 ** 20) throw new Error(`A picture or a clip may have ${MAX_FILE_MB} MB.`);
  return (await request(path, { method: "POST", body: upload, signal })).json();
}

/** What was searched for. */
function about({ subjects, subject, understood, not_understood }, query, search) {
  const choice = ({ number, jpeg }) => {
    const pressed = String(number === subject);
    const onclick = () => search({ ...query, subject: number });
    const attributes = {
      "aria-pressed": pressed,
      "aria-label": `Search for person ${number} of the file`,
      onclick,
    };
    return h("button.subject", attributes, thumb(`data:image/jpeg;base64,${jpeg}`));
  };
  const lead =
    subjects.length > 1
      ? `This file shows ${subjects.length} people. Choose whom to look for.`
      : "Looking for";
  const terms = query.track ? [`the person of track ${query.track}`] : understood;
  return [
    h(
      "div.row",
      {},
      h("span.quiet", {}, lead),
      terms.map((term) => h("span.chip", {}, term)),
    ),
    subjects.length > 0 && h("div.row", {}, subjects.map(choice)),
    not_understood.length > 0 &&
      h("p.notice.warn", {}, `Not understood, so left out: ${not_understood.join(", ")}.`),
  ];
}

function answer({ found, matches, closest }, query) {
  const own =
    query.track &&
    [...matches, ...closest].find(({ journey }) =>
      journey.visits.some(({ camera, track }) => `${camera}:${track}` === query.track),
    );
  const cards = (some) =>
    h(
      "ol.stack",
      {},
      some.map((match) => card(match, query, own)),
    );
  const summary = h("summary", {}, `${count(closest.length, "closest other")}, probably somebody else`);
  const nobody = h(
    "div.card.padded",
    {},
    h("h2", {}, "Nobody like this"),
    h("p.quiet", {}, "No one who was seen at those cameras and times is a likely match."),
  );
  return [
    found ? [h("h2", {}, count(matches.length, "match", "matches")), cards(matches)] : nobody,
    closest.length > 0 && h("details", { open: Boolean(own) || !found }, summary, cards(closest)),
  ];
}

function card(match, query, own) {
  const { identity, probability, visit, journey } = match;
  const pictures = [...new Set([visit.thumbnail, ...journey.thumbnails])].filter(Boolean).slice(0, 3);
  const meaning = query.text ? " fits the description" : " the same person";
  const onclick = () => askToMerge([own.journey, journey], () => {});
  const facts = h(
    "div.stack",
    {},
    h("a.whole", { href: personLink(identity) }, who(journey)),
    match === own
      ? h("p", {}, "This track's own identity")
      : h("p", {}, h("strong", {}, chance(probability)), h("span.quiet", {}, meaning)),
    match !== own && meter(probability),
    h(
      "p.quiet.row",
      {},
      count(journey.visit_count, "visit"),
      own && match !== own && h("button.small.push", { onclick }, "Merge"),
    ),
  );
  return h("li.card.padded.match.hued", hue(identity), thumbs(pictures), facts, timeline(journey));
}
