// The site as the linker has learned it: who walks where, and how long it takes.

import { address, get, poll } from "./api.js";
import { blank, failure, h, heading, icon, loading, show, showOne, svg, table } from "./dom.js";
import { count, duration, percent } from "./words.js";

const [NODE_WIDTH, NODE_HEIGHT, MOST_DRAWN] = [148, 116, 40];

export function mapView(_, signal) {
  const body = h("div", {}, loading());
  async function load() {
    const [cameras, links] = await Promise.all([get("/api/cameras", signal), get("/api/links", signal)]);
    links.items.sort((one, other) => other.count - one.count);
    showOne(body, [cameras.items.map(({ name }) => name), links.items, innerWidth < 760], draw);
  }
  poll(
    signal,
    3000,
    load,
    (error) => body.querySelector("table") || show(body, failure("Cannot show the map", error)),
  );
  return h(
    "div.stack.narrowed",
    {},
    heading("Map", "Learned from the people who walk between the cameras."),
    body,
  );
}

function draw([names, links, upright]) {
  if (!links.length) {
    return blank(
      "map",
      "No hand-overs yet",
      "A route appears once somebody is followed from one camera to another.",
    );
  }
  const rows = links.map((link) => [
    link.source,
    link.target,
    link.count,
    transit(link),
    percent(link.share),
  ]);
  const between = links.filter(({ source, target }) => source !== target).slice(0, MOST_DRAWN);
  return h(
    "div.stack",
    {},
    between.length > 0 && h("div.card.map", {}, diagram(names, between, upright)),
    table("Routes", ["From", "To", "Hand-overs", "Usual time", "Share of those who leave"], rows),
  );
}

const transit = ({ typical_s }) => (typical_s > 0 ? duration(typical_s) : "overlap");

/** A ring, in which each camera is followed by the one that it exchanges most people with. */
function ring(names, links) {
  const linked = links.flatMap(({ source, target }) => [source, target]);
  const left = new Set([...(names.length <= 12 ? names : []), ...linked.sort()]);
  const order = [];
  while (left.size) {
    const ends = links
      .map(({ source, target }) => [source, target])
      .filter((pair) => pair.includes(order.at(-1)));
    const next = ends.flat().find((name) => left.has(name)) ?? [...left][0];
    left.delete(next);
    order.push(next);
  }
  return order;
}

function diagram(names, links, upright) {
  const order = ring(names, links);
  const growth = Math.max(1, order.length / 5);
  const radii = (upright ? [165, 300] : [400, 230]).map((radius) => radius * growth);
  const turn = order.length === 2 && !upright ? -Math.PI : -Math.PI / 2;
  const places = new Map(
    order.map((name, at) => {
      const angle = turn + (2 * Math.PI * at) / order.length;
      return [name, [radii[0] * Math.cos(angle), radii[1] * Math.sin(angle)]];
    }),
  );
  const [[left, width], [top, height]] = [0, 1].map((axis) => {
    const values = [...places.values()].map((place) => place[axis]);
    const margin = axis ? 100 : order.length === 2 ? 150 : 100;
    return [Math.min(...values) - margin, Math.max(...values) - Math.min(...values) + 2 * margin];
  });
  const routes = links.map((link) =>
    route(link, places.get(link.source), places.get(link.target), links[0].count),
  );
  const head = {
    id: "head",
    viewBox: "0 0 10 10",
    refX: 3,
    refY: 5,
    orient: "auto",
    markerUnits: "userSpaceOnUse",
  };
  const marker = svg(
    "marker",
    { ...head, markerWidth: 14, markerHeight: 14 },
    svg("path", { d: "M0 0l10 5-10 5z" }),
  );
  const frame = {
    viewBox: `${left} ${top} ${width} ${height}`,
    role: "group",
    "aria-label": "Map of the cameras",
  };
  return svg(
    "svg",
    frame,
    marker,
    routes.map(([path]) => path),
    routes.map(([, label]) => label),
    [...places].map(node),
  );
}

/** A curve that keeps to its own side, so that the two directions do not meet. */
function route(link, from, to, most) {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const bend = 64 / Math.hypot(dx, dy);
  const control = [(from[0] + to[0]) / 2 + dy * bend, (from[1] + to[1]) / 2 - dx * bend];
  const edge = ([x, y], gap) => {
    const [outX, outY] = [control[0] - x, control[1] - y];
    const share = Math.min((NODE_WIDTH / 2 + gap) / Math.abs(outX), (NODE_HEIGHT / 2 + gap) / Math.abs(outY));
    return [x + outX * share, y + outY * share];
  };
  const [start, end] = [edge(from, 4), edge(to, 13)];
  const [x, y] = [0, 1].map((axis) => 0.49 * start[axis] + 0.42 * control[axis] + 0.09 * end[axis]);
  const text = `${link.count.toLocaleString()}× · ${transit(link)}`;
  const style = { class: "route", "stroke-width": 1.5 + (4 * link.count) / most, "marker-end": "url(#head)" };
  const title = svg("title", {}, `${link.source} to ${link.target}: ${count(link.count, "hand-over")}`);
  return [
    svg("path", { ...style, d: `M${start} Q${control} ${end}` }),
    svg("g", { class: "count" }, title, plate([x, y], 7 * text.length + 14, 24), svg("text", { x, y }, text)),
  ];
}

function node([name, [x, y]]) {
  const frame = {
    x: -NODE_WIDTH / 2 + 6,
    y: -NODE_HEIGHT / 2 + 6,
    width: NODE_WIDTH - 12,
    height: NODE_HEIGHT - 40,
  };
  const href = `/api/cameras/${encodeURIComponent(name)}/picture`;
  const onerror = ({ target }) => target.remove();
  return svg(
    "a",
    { class: "node", href: address("#/people", { camera: name }), transform: `translate(${x} ${y})` },
    svg("title", {}, name),
    plate([0, 0], NODE_WIDTH, NODE_HEIGHT),
    svg("svg", { ...frame, viewBox: "-12 -12 48 48" }, icon("live").firstChild),
    svg("image", { ...frame, href, preserveAspectRatio: "xMidYMid slice", onerror }),
    svg("text", { y: NODE_HEIGHT / 2 - 17 }, name.length > 15 ? `${name.slice(0, 14)}…` : name),
  );
}

const plate = ([x, y], width, height) =>
  svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 12 });
