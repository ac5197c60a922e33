// How a person looks on every view, and the controls that several views share.

import { address, onStatus } from "./api.js";
import { h, icon, sentence, show, showList, svg } from "./dom.js";
import { clock, span } from "./words.js";

export const hue = (identity) => ({ "--hue": (identity * 137.508) % 360 });

export const personLink = (identity) => `#/people/${identity}`;

export const nameOf = ({ identity, name }) => name || `Person ${identity}`;

export const who = (person, ...more) =>
  h("span.who", {}, h("span.badge", {}, person.identity), h("bdi.clip", {}, nameOf(person)), more);

export function thumb(src) {
  const onerror = ({ target }) => target.replaceWith(icon("person"));
  return h("div.thumb", {}, src ? h("img", { src, alt: "", loading: "lazy", onerror }) : icon("person"));
}

export const thumbs = (paths) => h("div.thumbs", {}, (paths.length ? paths : [null]).map(thumb));

/** A lane for each camera, a bar for each visit, and a dotted line for each walk between them. */
export function timeline({ cameras, visits, first_s, last_s }) {
  const x = (time) => `${(100 * (time - first_s)) / Math.max(last_s - first_s, 0.001)}%`;
  const y = (camera) => `${(100 * (cameras.indexOf(camera) + 0.5)) / cameras.length}%`;
  const line = (kind, [start, from], [end, to], ...title) =>
    svg("line", { class: kind, x1: x(start), y1: y(from), x2: x(end), y2: y(to) }, title);
  const rails = cameras.map((camera) => line("rail", [first_s, camera], [last_s, camera]));
  const walks = visits.slice(1).map(({ start_s, camera }, at) => {
    const before = visits[at];
    return line("walk", [Math.min(before.end_s, start_s), before.camera], [start_s, camera]);
  });
  const stays = visits.map(({ camera, start_s, end_s }) =>
    line("stay", [start_s, camera], [end_s, camera], svg("title", {}, `${camera}, ${span(start_s, end_s)}`)),
  );
  return h(
    "div.timeline",
    {
      "--lanes": cameras.length,
      role: "img",
      "aria-label": `${cameras.join(", ")}; ${span(first_s, last_s)}`,
    },
    h(
      "div.lanes",
      {},
      cameras.map((camera) => h("div.clip", {}, camera)),
    ),
    svg("svg", {}, rails, walks, stays),
    h("div.axis", {}, h("span", {}, clock(first_s)), h("span", {}, clock(last_s))),
  );
}

const AGES = {
  "": "Any time",
  "15m": "Last 15 minutes",
  "1h": "Last hour",
  "6h": "Last 6 hours",
  range: "Between…",
};

/** Camera and time. It changes `scope` in place, then calls `onChange`. */
export function scopeControls(scope, signal, onChange) {
  const camera = h("select", { "aria-label": "Camera" });
  const age = h("select", { "aria-label": "Time" }, Object.entries(AGES).map(option));
  const ends = ["From", "Until"].map((name) => h("input", { type: "datetime-local", "aria-label": name }));
  const local = (iso) =>
    new Date(new Date(iso) - new Date(iso).getTimezoneOffset() * 60000).toJSON()?.slice(0, 16);
  const showEnds = () => ends.forEach((end) => (end.hidden = age.value !== "range"));
  age.value = scope.until || !((scope.since ?? "") in AGES) ? "range" : (scope.since ?? "");
  if (age.value === "range")
    [scope.since, scope.until].forEach((iso, at) => (ends[at].value = local(iso) ?? ""));
  showEnds();
  onStatus(signal, ({ cameras }) => {
    const names = new Set(["", ...cameras.map(({ name }) => name), scope.camera ?? ""]);
    showList(camera, [...names], String, (name) => option([name, name || "All cameras"]));
    if (document.activeElement !== camera) camera.value = scope.camera ?? "";
  });
  function onchange() {
    const [since, until] =
      age.value === "range" ? ends.map(({ value }) => new Date(value).toJSON()) : [age.value];
    Object.assign(scope, { camera: camera.value, since, until });
    showEnds();
    onChange();
  }
  return h("div.row", { onchange }, camera, age, ends);
}

const option = ([value, text]) => h("option", { value }, text);

/** Notes a view's state in the address, for the back button and for sharing. */
export const remember = (view, parameters) =>
  history.replaceState(null, "", address(`#/${view}`, parameters));

/** A dialog that stays open, showing the cause, if `act` fails. */
export function ask({ title, verb, danger, act }, ...body) {
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const confirm = h("button", { class: danger ? "primary danger" : "primary" }, verb);
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      toast(await act());
      dialog.close();
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: sentence(error.message) });
      confirm.disabled = false;
    }
  }
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h(
    "form.stack",
    { onsubmit },
    h("h2", {}, title),
    body,
    problem,
    h("div.row", {}, cancel, confirm),
  );
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

let fading;
function toast(text) {
  const element = document.querySelector(".toast");
  show(element, text);
  clearTimeout(fading);
  fading = setTimeout(() => show(element), 4000);
}
