// Building blocks. Text only ever enters the page as text nodes and attribute values.

const ICONS = {
  live: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  people:
    "M9 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7M2.5 20a6.5 6 0 0 1 13 0M16 4.500a3.5 3.5 0 0 1 0 6M18 15a6 6 0 0 1 3.5 5",
  person: "M12 11a4 4 0 1 0 0-8 4 4 0 0 0 0 8M5 21a7 7 0 0 1 14 0",
  search: "M11 18a7 7 0 1 0 0-14 7 7 0 0 0 0 14M16 16l5 5",
  map: "M3 4h6v5H3zM15 15h6v5h-6zM9 6.500h6a3 3 0 0 1 3 3V15M6 9v5.500a3 3 0 0 0 3 3h6",
  health: "M3 12h4l3-8 4 16 3-8h4",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 16v4h16v-4",
  enlarge: "M14 4h6v6M10 20H4v-6M20 4l-6 6M4 20l6-6",
  alert: "M12 4l10 17H2zM12 10v5M12 18v.01",
};

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(2).filter((child) => child || child === 0);

/** h("a.button.small", {href}, "text", child) */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const show = (parent, ...children) => parent.replaceChildren(...present(children));

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** Redraws only the items that changed, so that focus stays and pictures are not fetched again. */
export function showList(parent, items, keyOf, draw) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const wanted = items.map((item) => {
    const key = JSON.stringify(keyOf(item));
    const content = JSON.stringify(item);
    const before = old.get(key);
    if (before?.drawnFrom === content) return before;
    const element = Object.assign(draw(item), { drawnFrom: content });
    element.dataset.key = key;
    if (before) replace(before, element);
    return element;
  });
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  wanted.forEach(
    (child, at) => parent.children[at] === child || parent.insertBefore(child, parent.children[at]),
  );
}

function replace(before, after) {
  const controls = (root) => [root, ...root.querySelectorAll("a, button, input, [tabindex]")];
  const focused = controls(before).indexOf(document.activeElement);
  const source = (picture) => picture.getAttribute("src") ?? picture.getAttribute("href");
  const pictures = new Map([...before.querySelectorAll("img, image")].map((one) => [source(one), one]));
  for (const picture of after.querySelectorAll("img, image")) {
    if (pictures.has(source(picture))) picture.replaceWith(pictures.get(source(picture)));
    pictures.delete(source(picture));
  }
  before.replaceWith(after);
  controls(after)[focused]?.focus({ preventScroll: true });
}

export const showOne = (parent, item, draw) => showList(parent, [item], () => 0, draw);

export const heading = (title, remark, ...tools) =>
  h("div.heading", {}, h("div", {}, h("h1", {}, title), h("p.quiet", {}, remark)), h("div.row", {}, tools));

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

export const blank = (name, title, text, ...more) =>
  h("div.blank", {}, icon(name), h("h2", {}, title), h("p", {}, text), more);

export const failure = (title, error) =>
  h(
    "div.blank.bad",
    { role: "alert" },
    icon("alert"),
    h("h2", {}, title),
    h("p", {}, sentence(error.message)),
  );

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const meter = (share, tone = "") => h("div", { class: `meter ${tone}`, "--share": share });

export const state = (tone, text) => h("span", { class: `state ${tone}` }, h("span.clip", {}, text));

export function table(caption, columns, rows) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      columns.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  const body = h(
    "tbody",
    {},
    rows.map((cells) =>
      h(
        "tr",
        {},
        cells.map((cell) => h("td", {}, cell)),
      ),
    ),
  );
  return h("div.card.scroller", {}, h("table", {}, h("caption", {}, caption), head, body));
}
