// The wall of cameras, beside the latest arrivals and hand-overs.

import { get, onStatus, poll } from "./api.js";
import { blank, h, heading, showList, showOne } from "./dom.js";
import { hue, personLink, thumb, who } from "./parts.js";
import { Tile } from "./tile.js";
import { chance, clock, count, duration } from "./words.js";

const LATEST = 9;

export function liveView(_, signal) {
  const tiles = new Map();
  let inGallery = 0;
  const [top, wall, latest] = [h("div", {}, heading("Live", "…")), h("div.wall"), h("ol")];
  const nobody = h("p.quiet", { hidden: true }, "Nobody has been seen yet.");
  const activity = h("section.card.activity", {}, h("h2", {}, "Latest activity"), nobody, latest);
  const live = h("div.live", {}, wall, activity);
  const done = h(
    "p.notice.good.row",
    { hidden: true },
    "All files have been processed.",
    h("a.button.small", { href: "#/people" }, "See the people"),
  );
  const empty = blank("live", "No cameras yet", "Start one with: reidstream decoder NAME=SOURCE");

  onStatus(signal, ({ cameras, identities }) => {
    const names = cameras.map(({ name }) => name);
    for (const name of tiles.keys()) if (!names.includes(name)) tiles.delete(name);
    showList(wall, names, String, (name) => tiles.set(name, new Tile(name, signal)).get(name).element);
    for (const camera of cameras) tiles.get(camera.name).setStatus(camera);
    arrange(wall, [...tiles.values()]);
    [empty.hidden, live.hidden] = [cameras.length > 0, !cameras.length];
    done.hidden = !cameras.length || cameras.some(({ state }) => state !== "finished");
    inGallery = identities;
  });

  poll(signal, 120, async () => {
    const views = new Map((await get("/api/views", signal)).items.map((view) => [view.camera, view]));
    for (const [name, tile] of tiles) tile.setView(views.get(name));
    arrange(wall, [...tiles.values()]);
    const visible = [...views.values()].flatMap((view) =>
      view.people.filter(({ time_s }) => view.time_s - time_s < 1),
    );
    const inView = new Set(visible.map((one) => one.identity ?? one)).size;
    const remark = `${count(inView, "person", "people")} in view · ${inGallery.toLocaleString()} in the gallery`;
    showOne(top, remark, () => heading("Live", remark));
  });

  poll(signal, 1500, async () => {
    const { items } = await get(`/api/journeys?order=recent&limit=${LATEST}`, signal);
    const arrivals = items.flatMap(({ name, identity, visits }) =>
      visits.map(({ camera, track, start_s, reason, thumbnail }, at) => {
        return { name, identity, camera, track, start_s, reason, thumbnail, first: at === 0 };
      }),
    );
    arrivals.sort((one, other) => other.start_s - one.start_s);
    showList(latest, arrivals.slice(0, LATEST), ({ camera, track }) => [camera, track], arrival);
    nobody.hidden = arrivals.length > 0;
  });

  return h("div.stack", {}, top, done, empty, live);
}

/** Tiles take the cameras' usual shape, in the fewest columns that fit the window. */
function arrange(wall, tiles) {
  const shapes = tiles
    .map(({ shape }) => shape)
    .filter(Boolean)
    .sort();
  const shape = shapes[shapes.length >> 1] ?? 16 / 9;
  const [width, height] = [wall.clientWidth, innerHeight - 120];
  const heightIn = (columns) => Math.ceil(tiles.length / columns) * (width / columns / shape + 44);
  let columns = 1;
  while (columns < tiles.length && heightIn(columns) > height && width / (columns + 1) > 240) columns += 1;
  wall.style.setProperty("--usual-shape", shape);
  wall.style.setProperty("--columns", columns);
}

function arrival(visit) {
  const { camera, reason, first } = visit;
  let story = first ? `First seen at ${camera}` : `Seen at ${camera}`;
  if (!first && reason?.previous_camera) {
    const walk =
      reason.previous_camera === camera ? `Back at ${camera}` : `${reason.previous_camera} → ${camera}`;
    story = [walk, reason.transit_s > 0 && duration(reason.transit_s), chance(reason.probability)]
      .filter(Boolean)
      .join(" · ");
  }
  const text = h(
    "div",
    {},
    who(visit, h("time.quiet", {}, clock(visit.start_s))),
    h("p.quiet.clip", {}, story),
  );
  return h(
    "li.hued",
    hue(visit.identity),
    h("a", { href: personLink(visit.identity) }, thumb(visit.thumbnail), text),
  );
}
