// acklab guide: the live view and its dead-letter panel. The server draws both, and escapes all that they hold.
const namespace = document.getElementById("namespace");
const find = document.getElementById("find");
const panel = document.getElementById("dead-letters");
const groupBy = document.getElementById("group-by");
const address = new URLSearchParams(location.search);

// The panel's part is in the history and not the address: it outlives a reload, but no link can have bodies read.
const view = {
  open: false, by: "", pages: {}, bodies: [], ...history.state,
  namespace: address.get("namespace") ?? "", find: address.get("find") ?? "",
};
const choice = () => JSON.stringify({ ...view, open: null, bodies: null });
let shown = { html: "", choice: "" };

// beingRead names the rows and letters that must stay where they are. At the top, rows come and go in plain sight.
function beingRead() {
  if (shown.choice !== choice()) return [];
  const amongRows = document.querySelector(".overview")?.getBoundingClientRect().top < 0;
  const isRead = (item) => item.open || fresh.isSelected(item) || (amongRows && fresh.isInView(item));
  return [...document.querySelectorAll("[data-keep]")].filter(isRead).map((item) => item.dataset.keep);
}

function queryFor(kept) {
  const query = new URLSearchParams({ namespace: view.namespace, find: view.find });
  for (const item of kept) query.append("keep", item);
  if (view.open) {
    for (const [name, value] of Object.entries({ letters: "", by: view.by, ...view.pages })) query.set(name, value);
    for (const letter of view.bodies) query.append("body", letter);
  }
  return query;
}

function show(html) {
  const { content } = Object.assign(document.createElement("template"), {
    innerHTML: html.replace(/>\n\s*</g, "><"), // The layout's own white space would be nodes to match.
  });
  for (const program of content.querySelectorAll(".program")) program.textContent = platform.value;
  fresh.keepingPlace(() => {
    for (const model of content.children) fresh.patch(document.getElementById(model.id), model);
  });
  if (namespace.value !== view.namespace) namespace.value = view.namespace;
  // A screen reader gets one line when the counts change, not the whole picture.
  fresh.fill(document.getElementById("announcer"), document.querySelector(".flow")?.getAttribute("aria-label") ?? "");
}

async function look() {
  const asked = { choice: choice(), kept: beingRead() };
  const html = await fresh.ask(`picture?${queryFor(asked.kept)}`, { headers: { "Read-Bodies": "asked" } });
  const readerMoved = asked.choice !== choice() || beingRead().some((item) => !asked.kept.includes(item));
  if (readerMoved) return look();
  if (html !== shown.html) show(html);
  shown = { html, choice: asked.choice };
}

const refresh = fresh.keep(look, { pauseMs: 300, meanwhile: "Until then, what you see is old." });

function choose(changes) {
  Object.assign(view, changes);
  const named = Object.entries({ namespace: view.namespace, find: view.find }).filter(([, value]) => value);
  history.replaceState(view, "", `?${new URLSearchParams(named)}`);
  refresh();
}

function press(button) {
  if (button.matches(".read-body")) {
    const letter = button.closest(".letter").dataset.key;
    const others = view.bodies.filter((other) => other !== letter);
    choose({ bodies: view.bodies.includes(letter) ? others : [...others, letter] });
    return;
  }
  const pages = { ...view.pages, [button.name]: button.value };
  if (button.matches(".group")) delete pages[`letters ${button.closest("section").dataset.key}`];
  choose({ pages });
}

find.value = view.find;
groupBy.value = view.by;
panel.open = view.open;
namespace.addEventListener("change", () => choose({ namespace: namespace.value, pages: {}, bodies: [] }));
find.addEventListener("input", () => choose({ find: find.value }));
panel.addEventListener("toggle", () => choose({ open: panel.open }));
document.getElementById("grouping").addEventListener("submit", (event) => {
  event.preventDefault();
  choose({ by: groupBy.value.trim(), pages: {} });
});
document.getElementById("letters").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button) press(button);
});
refresh();
