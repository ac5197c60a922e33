// The frame around the views: navigation, the site's pulse and signing in.

import { get, poll, publishStatus, request } from "./api.js";
import { blank, failure, h, icon, loading, sentence, show, showOne, state } from "./dom.js";
import { healthView } from "./health.js";
import { liveView } from "./live.js";
import { mapView } from "./map.js";
import { peopleView } from "./people.js";
import { personView } from "./person.js";
import { searchFile, searchView } from "./search.js";
import { count } from "./words.js";

const VIEWS = { live: liveView, people: peopleView, search: searchView, map: mapView, health: healthView };
const [main, nav, pulse, outage] = ["main", "nav", ".pulse", ".outage"].map((name) =>
  document.querySelector(name),
);
let leaving = new AbortController();
let phase = "starting"; // then "open", or "locked" until the token is given

function route() {
  const [path, query] = location.hash.slice(2).split("?");
  const [first, identity] = path.split("/");
  const name = first || "live";
  for (const link of nav.children) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  document.title = `${sentence(name)} · reidstream`;
  if (phase !== "open") return;
  leaving.abort();
  leaving = new AbortController();
  const view =
    name === "people" && /^\d+$/.test(identity) ? personView : Object.hasOwn(VIEWS, name) && VIEWS[name];
  const parameters = { ...Object.fromEntries(new URLSearchParams(query)), identity: Number(identity) };
  show(
    main,
    view ? view(parameters, leaving.signal) : blank("alert", "No such page", "Choose a view above."),
  );
}

function signIn() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  async function onsubmit(event) {
    event.preventDefault();
    const bytes = String.fromCharCode(...new TextEncoder().encode(token.value));
    try {
      await request("/api/session", { method: "POST", headers: { authorization: `Bearer ${bytes}` } });
      checkNow();
    } catch (error) {
      problem.textContent = error.status === 401 ? "That is not this site's token." : error.message;
      problem.hidden = false;
    }
  }
  const field = h("label.field", {}, "Token", token);
  const form = h("form.stack", { onsubmit }, field, problem, h("button.primary", {}, "Sign in"));
  show(main, blank("person", "Sign in", "Give the token that this site was started with.", form));
  token.focus();
}

function summary({ problems, cameras }) {
  const inState = (name) => cameras.filter((camera) => camera.state === name).length;
  if (problems.length) return ["warn", count(problems.length, "problem")];
  if (inState("offline")) return ["bad", `${count(inState("offline"), "camera")} offline`];
  if (inState("online")) return ["good", `${count(inState("online"), "camera")} online`];
  return ["", inState("finished") ? "All files finished" : "No camera online"];
}

async function check() {
  const status = await get("/api/status");
  outage.hidden = true;
  showOne(pulse, summary(status), (parts) => state(...parts));
  publishStatus(status);
  if (phase !== "open") {
    phase = "open";
    route();
  }
}

function onOutage(error) {
  const locked = error.status === 401;
  showOne(pulse, locked ? ["", "Signed out"] : ["bad", "Not connected"], (parts) => state(...parts));
  if (locked && phase !== "locked") {
    phase = "locked";
    leaving.abort();
    signIn();
  }
  if (phase === "starting") show(main, failure("Cannot reach the site", error));
  outage.hidden = phase !== "open";
  outage.textContent = `${sentence(error.message)} Trying again…`;
}

show(
  nav,
  Object.keys(VIEWS).map((name) => h("a", { href: `#/${name}` }, icon(name), sentence(name))),
);
show(main, loading());
route();
const checkNow = poll(new AbortController().signal, 1500, check, onOutage);

addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  route();
});

// A file that is dropped or pasted anywhere is a search.
function takeFile(event, [file]) {
  document.body.classList.remove("dragging");
  if (!file) return;
  event.preventDefault();
  searchFile(file);
}
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => takeFile(event, event.dataTransfer.files));
addEventListener("paste", (event) => takeFile(event, event.clipboardData.files));
