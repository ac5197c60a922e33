// An operator's corrections, each behind a dialog that says what it will do.

import { send } from "./api.js";
import { h } from "./dom.js";
import { ask, hue, nameOf, personLink, thumb, thumbs, who } from "./parts.js";
import { count } from "./words.js";

const path = ({ identity }) => `/api/identities/${identity}`;

const preview = (person) => h("div.row.hued", hue(person.identity), thumbs(person.thumbnails), who(person));

export function askToMerge(people, onDone) {
  async function act() {
    const { items } = await send("POST", "/api/identities/merge", {
      identities: people.map((one) => one.identity),
    });
    const { identity } = items.find(({ type }) => type === "identity.merged");
    onDone();
    location.hash = personLink(identity);
    return `Merged into identity ${identity}.`;
  }
  const text = h("p", {}, "Their visits become one journey, and the linker will not part them again.");
  ask({ title: "Are these one person?", verb: "Merge", act }, people.map(preview), text);
}

export function askToSplit(person, visits, onDone) {
  async function act() {
    const { items } = await send("POST", `${path(person)}/split`, {
      tracks: visits.map((one) => [one.camera, one.track]),
    });
    const { remaining } = items.find(({ type }) => type === "identity.split");
    onDone();
    return `Split off as identity ${remaining.find((identity) => identity !== person.identity)}.`;
  }
  const pictures = h(
    "div.row",
    {},
    visits.slice(0, 12).map(({ thumbnail }) => thumb(thumbnail)),
  );
  const text = h("p", {}, `A new identity takes ${count(visits.length, "visit")} from ${nameOf(person)}.`);
  ask({ title: "Is this somebody else?", verb: "Split", act }, pictures, text);
}

export function askToForget(person) {
  async function act() {
    await send("DELETE", path(person));
    location.hash = "#/people";
    return `Identity ${person.identity} is forgotten.`;
  }
  const text = h("p", {}, "Their visits, pictures, appearance and events are erased. This cannot be undone.");
  ask({ title: "Forget this person?", verb: "Forget", danger: true, act }, preview(person), text);
}

export function askForLabels(person, onDone) {
  const name = h("input", { value: person.name, maxlength: 200 });
  const note = h("textarea", { rows: 3, maxlength: 2000 }, person.note);
  async function act() {
    await send("PATCH", path(person), { name: name.value.trim(), note: note.value.trim() });
    onDone();
    return "Saved.";
  }
  const fields = [h("label.field", {}, "Name", name), h("label.field", {}, "Note", note)];
  ask({ title: `Identity ${person.identity}`, verb: "Save", act }, fields);
}
