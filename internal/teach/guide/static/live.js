// acklab guide: keeps the live view's picture current. The server escapes all that it holds.
const picture = document.getElementById("picture");
const namespace = document.getElementById("namespace");
const find = document.getElementById("find");
let shown = "";
let newest = 0;
let timer;

function offer(name) {
  if (![...namespace.options].some((option) => option.value === name)) namespace.add(new Option(name, name));
}

// patch makes one node's children like another's. It leaves alone those that are the same, and so any selection in them.
function patch(parent, model) {
  const kind = (node) => node.dataset?.key ?? node.nodeName;
  const wanted = [...model.childNodes];
  const kinds = new Set(wanted.map(kind));
  for (const child of [...parent.childNodes]) if (!kinds.has(kind(child))) child.remove();
  for (const [i, want] of wanted.entries()) {
    const old = [...parent.childNodes].slice(i).find((child) => kind(child) === kind(want));
    const node = old ?? want;
    if (node !== parent.childNodes[i]) parent.insertBefore(node, parent.childNodes[i] ?? null);
    if (node.isEqualNode(want)) continue;
    if (node.nodeType === Node.TEXT_NODE) {
      node.data = want.data;
    } else {
      for (const name of node.getAttributeNames()) if (!want.hasAttribute(name)) node.removeAttribute(name);
      for (const { name, value } of want.attributes) node.setAttribute(name, value);
      patch(node, want);
    }
  }
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

// keepingPlace holds the first row in view still, whatever grows or moves above it.
function keepingPlace(change) {
  const places = [...picture.querySelectorAll(".row")].map((row) => [row, row.getBoundingClientRect().top]);
  const scrolledToRows = picture.querySelector(".overview")?.getBoundingClientRect().top < 0;
  change();
  const [row, top] = places.find(([row, top]) => row.isConnected && top >= 0) ?? [];
  if (scrolledToRows && row) scrollBy(0, row.getBoundingClientRect().top - top);
}

function show(html) {
  if (html === shown) return;
  shown = html;
  const model = document.createElement("div");
  model.innerHTML = html.replace(/>\n\s*</g, "><"); // The layout's own white space would be nodes to match.
  keepingPlace(() => patch(picture, model));
  for (const option of picture.querySelectorAll("datalist option")) offer(option.value);
  document.dispatchEvent(new Event("picture"));
  // A screen reader gets one line when the counts change, not the whole picture.
  const summary = picture.querySelector(".trouble")?.textContent ?? picture.querySelector(".flow").getAttribute("aria-label");
  const announcer = document.getElementById("announcer");
  if (announcer.textContent !== summary) announcer.textContent = summary;
}

async function refresh() {
  clearTimeout(timer);
  const request = ++newest;
  if (!document.hidden) {
    const query = new URLSearchParams({ namespace: namespace.value, find: find.value });
    const html = await fetch(`picture?${query}`, { signal: AbortSignal.timeout(2000) })
      .then((response) => (response.ok ? response.text() : null))
      .catch(() => null);
    if (request !== newest) return;
    keepingPlace(() => {
      document.getElementById("offline").hidden = html !== null;
    });
    if (html !== null) show(html);
  }
  timer = setTimeout(refresh, 300);
}

function choose() {
  const choices = Object.entries({ namespace: namespace.value, find: find.value }).filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(choices)}`);
  refresh();
}

const asked = new URLSearchParams(location.search);
offer(asked.get("namespace") ?? "");
namespace.value = asked.get("namespace") ?? "";
find.value = asked.get("find") ?? "";
namespace.addEventListener("change", choose);
find.addEventListener("input", choose);
document.addEventListener("visibilitychange", refresh);
refresh();
