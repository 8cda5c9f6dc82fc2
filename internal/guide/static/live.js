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

function show(html) {
  if (html === shown) return;
  shown = html;
  picture.innerHTML = html;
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
    const html = await fetch(`picture?${query}`)
      .then((response) => (response.ok ? response.text() : null))
      .catch(() => null);
    if (request !== newest) return;
    document.getElementById("offline").hidden = html !== null;
    if (html !== null) show(html);
  }
  timer = setTimeout(refresh, 300);
}

const asked = new URLSearchParams(location.search).get("namespace") ?? "";
offer(asked);
namespace.value = asked;
namespace.addEventListener("change", refresh);
find.addEventListener("input", refresh);
refresh();
