// acklab guide: the live view's dead-letter panel. It polls only headers, and the server escapes all that it holds.
/* global namespace, patch */
const panel = document.getElementById("dead-letters");
const letters = document.getElementById("letters");
const groupBy = document.getElementById("group-by");
const noAnswer = '<p class="trouble" data-key="trouble">⚠ The guide has stopped or does not answer.</p>';
const view = { by: "", group: "" };
let newestLook = 0;
let nextLook;

function read(path, query, bodies) {
  const headers = bodies ? { "Read-Bodies": "asked" } : {};
  return fetch(`${path}?${new URLSearchParams(query)}`, { headers, signal: AbortSignal.timeout(35000) })
    .then((response) => (response.ok ? response.text() : noAnswer))
    .catch(() => noAnswer);
}

function showLetters(html) {
  const model = document.createElement("div");
  model.innerHTML = html.replace(/>\n\s*</g, "><");
  // A letter never changes, so one that is on the page stays as the reader has it: open, and with its body.
  for (const letter of model.querySelectorAll(".letter")) {
    const old = letters.querySelector(`.letter[data-key="${letter.dataset.key}"]`);
    if (old?.firstChild.isEqualNode(letter.firstChild)) letter.replaceWith(old.cloneNode(true));
  }
  patch(letters, model);
}

// look takes one look. asked says that the reader pressed a button, which alone may read bodies.
async function look(asked) {
  clearTimeout(nextLook);
  const request = ++newestLook;
  const byBody = view.by.startsWith("body.");
  const began = performance.now();
  if (panel.open && !document.hidden) {
    const html = await read("letters", { namespace: namespace.value, ...view }, asked && byBody);
    if (request !== newestLook) return;
    showLetters(html);
  }
  if (!byBody) nextLook = setTimeout(() => look(false), Math.max(1000, 4 * (performance.now() - began)));
}

document.getElementById("grouping").addEventListener("submit", (event) => {
  event.preventDefault();
  Object.assign(view, { by: groupBy.value.trim(), group: "" });
  look(true);
});

letters.addEventListener("click", async ({ target }) => {
  const group = target.closest(".group");
  if (group) {
    view.group = view.group === group.dataset.key ? "" : group.dataset.key;
    look(true);
  } else if (target.matches(".read-body")) {
    const { namespace, scenario } = target.closest("section").dataset;
    const body = target.nextElementSibling;
    body.textContent = "Reading…";
    body.innerHTML = await read("body", { namespace, scenario, letter: target.closest(".letter").dataset.key }, true);
  }
});
panel.addEventListener("toggle", () => look(false));
namespace.addEventListener("change", () => look(false));
