// acklab guide: the platform switch, copy buttons, hints, questions and the notes download.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const platform = document.getElementById("platform");

function announce(text) {
  document.getElementById("announcer").textContent = text;
}

function showPlatform() {
  for (const program of all(".program")) program.textContent = platform.value;
}

function setUpPlatform() {
  platform.selectedIndex = navigator.userAgent.includes("Windows") ? 1 : 0;
  try {
    platform.value = sessionStorage.getItem("platform") ?? platform.value;
    platform.addEventListener("change", () => sessionStorage.setItem("platform", platform.value));
  } catch {
    // With storage switched off, the choice lasts for this page.
  }
  platform.addEventListener("change", showPlatform);
  document.addEventListener("picture", showPlatform);
  showPlatform();
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A site served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
  announce(button.textContent);
  setTimeout(() => {
    button.textContent = "Copy";
  }, 1500);
}

function showNextHint(button) {
  const [next, ...later] = all(".hint[hidden]");
  const total = all(".hint").length;
  next.hidden = false;
  next.focus();
  button.textContent = `Show hint ${total - later.length + 1} of ${total}`;
  button.hidden = later.length === 0;
}

function checkAnswer(question) {
  const feedback = question.querySelector("input:checked ~ template");
  question.querySelector(".feedback").replaceChildren(feedback?.content.cloneNode(true) ?? "Choose an answer first.");
  showPlatform();
}

async function evidence() {
  const { station, live } = document.querySelector("main").dataset;
  if (live === undefined) return "This page has no lab behind it. Paste the output of `lab evidence` here.\n";
  const response = await fetch(`evidence/${station}`).catch(() => null);
  if (!response?.ok) return "The guide was not running, so no evidence could be read.\n";
  return (await response.text()) || "This station's namespaces hold no evidence.\n";
}

let unsaved = false;

async function download() {
  const lines = [`# ${document.querySelector("h1").textContent}`];
  for (const section of all("section:has(.prompt)")) {
    lines.push(`## ${section.querySelector("h2").textContent}`);
    for (const prompt of all(".prompt", section)) {
      lines.push(`**${prompt.querySelector("span").textContent}**`, prompt.querySelector("textarea").value || "(no answer)");
    }
  }
  lines.push("## Evidence", await evidence());
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([lines.join("\n\n")], { type: "text/markdown" }));
  link.download = `${document.querySelector("main").dataset.station}-notes.md`;
  link.click();
  unsaved = false;
}

setUpPlatform();
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.matches("#next-hint")) showNextHint(target);
  if (target.matches(".check")) checkAnswer(target.closest(".question"));
  if (target.matches("#download")) download();
});
document.addEventListener("input", ({ target }) => {
  unsaved ||= target.matches("textarea");
  target.closest(".question")?.querySelector(".feedback").replaceChildren();
});
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
