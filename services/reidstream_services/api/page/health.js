// Whether the pipeline keeps up, and where it does not.

import { onStatus } from "./api.js";
import { h, heading, meter, sentence, showOne, state, table } from "./dom.js";
import { cameraState, count, duration, percent } from "./words.js";

export function healthView(_, signal) {
  const [notices, numbers, cameras, workers] = [h("div"), h("div"), h("div"), h("div")];
  onStatus(signal, (status) => {
    const offline = status.cameras
      .filter((camera) => camera.state === "offline")
      .map(({ name }) => `${name} is offline`);
    showOne(notices, [...status.problems.map(sentence), ...offline], problems);
    showOne(numbers, status, figures);
    keepScroll(cameras, () => showOne(cameras, status.cameras, cameraTable));
    keepScroll(workers, () => showOne(workers, status.workers, workerTable));
  });
  const links = [
    h("a.button", { href: "/metrics" }, "Metrics"),
    h("a.button", { href: "/openapi.json" }, "OpenAPI"),
  ];
  return h(
    "div.stack.narrowed",
    {},
    heading("Health", "From the cameras to the events.", links),
    notices,
    numbers,
    cameras,
    workers,
  );
}

function keepScroll(parent, redraw) {
  const left = parent.firstChild?.scrollLeft ?? 0;
  redraw();
  parent.firstChild.scrollLeft = left;
}

function problems(texts) {
  const lines = texts.map((text) => h("p.notice.warn", {}, `${text}.`));
  return h("div.stack", {}, lines.length ? lines : h("p.notice.good", {}, "Everything is running."));
}

function figures({ utilisation, embedders, backlog, identities, events, dead_letters }) {
  const figure = (name, value, ...more) =>
    h(
      "div.card.padded",
      {},
      h("dt.quiet", {}, name),
      h("dd", {}, value.toLocaleString()),
      more.map((part) => h("dd.quiet", {}, part)),
    );
  return h(
    "dl.figures",
    {},
    figure(
      "Pool in use",
      percent(utilisation),
      count(embedders, "embedder"),
      meter(utilisation, utilisation > 0.85 ? "warn" : "good"),
    ),
    figure("Frames waiting", backlog.frames, `and ${count(backlog.detections + backlog.tracks, "result")}`),
    figure("People", identities, "in the gallery"),
    figure("Events", events, "within retention"),
    figure("Dead letters", dead_letters, "messages set aside"),
  );
}

function cameraTable(cameras) {
  const rows = cameras.map((camera) => {
    const { name, rate_hz, delay_s, dropped, people, cause } = camera;
    const [rate, delay] = [
      rate_hz ? `${rate_hz.toFixed(1)}/s` : "–",
      delay_s == null ? "–" : duration(Math.max(delay_s, 0)),
    ];
    const remark = camera.state === "offline" && h("span.quiet", { title: cause }, cause);
    return [name, state(...cameraState(camera)), rate, delay, dropped.toLocaleString(), people, remark];
  });
  return table("Cameras", ["Camera", "State", "Rate", "Delay", "Dropped", "In view", ""], rows);
}

function workerTable(workers) {
  const rows = workers.map(({ role, host, pid, leader, handled, utilisation, cameras }) => {
    const names = Object.keys(cameras);
    const active = role === "decoder" ? names.length > 0 : role === "embedder" || leader;
    const work =
      role === "decoder" ? names.join(", ") : `${count(handled, "message")} · ${percent(utilisation)} busy`;
    return [sentence(role), active ? state("good", "Working") : state("", "Standing by"), work, host, pid];
  });
  return table("Processes", ["Role", "State", "Work", "Host", "Process"], rows);
}
