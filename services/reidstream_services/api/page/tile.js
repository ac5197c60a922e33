// One camera on the wall. A picture arrives before its people are linked, so it waits for their boxes.

import { address, request } from "./api.js";
import { h, icon, sentence, showList, showOne, state } from "./dom.js";
import { hue, nameOf, personLink } from "./parts.js";
import { cameraState } from "./words.js";

const MOST_WAITING = 20;
const VIEWS_KEPT = 64;
const IDLE_CHECK_MS = 2000;

export class Tile {
  #canvas = h("canvas", { role: "img" });
  #boxes = h("div");
  #scene = h("div.scene", {}, this.#canvas, this.#boxes);
  #veil = h("p.veil");
  #state = h("span.push");
  #waiting = []; // pictures, oldest first
  #views = [];
  #fetchedTime = null;
  #shownTime = null;
  #nextFetchMs = 0;

  constructor(name, signal) {
    Object.assign(this, { name, signal });
    this.#canvas.ariaLabel = `The view of ${name}`;
    const onclick = () => {
      enlarge.ariaPressed = this.element.classList.toggle("enlarged");
      this.element.scrollIntoView({ block: "center" });
    };
    const enlarge = h(
      "button",
      { "aria-label": `Enlarge ${name}`, "aria-pressed": "false", onclick },
      icon("enlarge"),
    );
    const caption = h("figcaption", {}, h("h2.clip", {}, name), this.#state, enlarge);
    this.element = h("figure.card.tile", {}, h("div.screen", {}, this.#scene, this.#veil), caption);
  }

  setStatus(camera) {
    this.camera = camera;
    showOne(this.#state, cameraState(camera), (parts) => state(...parts));
    this.element.classList.toggle("idle", camera.state !== "online");
    this.#explain();
  }

  /** `view` is undefined unless the camera is online. */
  setView(view) {
    this.#views = view
      ? [...this.#views.filter(({ time_s }) => time_s < view.time_s), view].slice(-VIEWS_KEPT)
      : [];
    const linked = this.#waiting.filter(({ time }) => !view || time <= view.time_s).length;
    const due = this.#waiting.splice(0, Math.max(linked, Number(this.#shownTime === null)));
    if (due.length) this.#paint(due.at(-1));
    for (const { bitmap } of due) bitmap.close();
    this.#drawBoxes(view);
    const { top, bottom } = this.element.getBoundingClientRect();
    const wanted = top < innerHeight && bottom > 0 && this.#waiting.length < MOST_WAITING;
    if (wanted && performance.now() >= this.#nextFetchMs) this.#fetch(view ? 0 : IDLE_CHECK_MS);
  }

  async #fetch(restMs) {
    this.#nextFetchMs = Infinity;
    try {
      const path = address(`/api/cameras/${encodeURIComponent(this.name)}/picture`, {
        have: this.#fetchedTime,
      });
      const response = await request(path, { signal: this.signal });
      const time = response.headers.get("x-capture-time");
      if (response.status === 200)
        this.#waiting.push({ time: Number(time), bitmap: await createImageBitmap(await response.blob()) });
      else if (time === null) this.#paint(null); // erased there, so erased here
      this.#fetchedTime = time;
    } catch {
      restMs = IDLE_CHECK_MS; // the page's banner tells of an outage
    }
    this.#nextFetchMs = performance.now() + restMs;
  }

  #paint(picture) {
    const { width, height } = picture?.bitmap ?? this.#canvas;
    Object.assign(this.#canvas, { width, height });
    if (picture) this.#canvas.getContext("2d").drawImage(picture.bitmap, 0, 0);
    if (picture) this.#scene.style.setProperty("--shape", (this.shape = width / height));
    this.#shownTime = picture?.time ?? null;
    this.#explain();
  }

  #explain() {
    const { state: name, cause } = this.camera;
    const texts = {
      online: this.#shownTime === null ? "Waiting for movement" : "",
      offline: sentence(cause) || "Offline",
      waiting: "Waiting for the first frame",
      finished: "This file has ended",
    };
    this.#veil.textContent = texts[name];
  }

  #drawBoxes(view) {
    const time = this.#shownTime ?? view?.time_s;
    const boxes = new Map();
    for (const { track } of view?.people ?? []) {
      const box = this.#boxAt(track, time);
      if (box) boxes.set(track, box);
    }
    const people = (view?.people ?? []).filter(({ track }) => boxes.has(track));
    showList(
      this.#boxes,
      people.map(({ track, identity, name }) => ({ track, identity, name })),
      (one) => one.track,
      outline,
    );
    people.forEach(({ track }, at) => {
      const [left, top, width, height] = boxes
        .get(track)
        .map((side, axis) => (100 * side) / view.size[axis % 2]);
      const element = this.#boxes.children[at];
      Object.assign(element.style, {
        left: `${left}%`,
        top: `${top}%`,
        width: `${width}%`,
        height: `${height}%`,
      });
      element.classList.toggle("high", top < 8);
    });
  }

  /** Between the sightings on either side of `time`. Nothing for a track that is hidden then. */
  #boxAt(track, time) {
    const seen = this.#views.flatMap(({ people }) => people.filter((one) => one.track === track));
    const before = seen.findLast(({ time_s }) => time_s <= time);
    const after = seen.find(({ time_s }) => time_s >= time);
    if (!after) return time - before.time_s < 0.5 ? before.box : null;
    if (!before || before.time_s === after.time_s) return after.box;
    const share = (time - before.time_s) / (after.time_s - before.time_s);
    return before.box.map((side, at) => side + share * (after.box[at] - side));
  }
}

function outline(person) {
  const { identity, name } = person;
  if (identity === null) return h("div.box.hued.undecided");
  const attributes = { href: personLink(identity), "aria-label": nameOf(person), ...hue(identity) };
  return h("a.box.hued", attributes, h("span.badge.clip", {}, name ? `${identity} ${name}` : identity));
}
