// acklab guide: the platform switch, copy buttons, hints and questions.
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
    // Tabs share a cookie, and it ends with the browser's session. Pages opened as files have none.
    const chosen = document.cookie.match(/\backlab-platform=([01])/)?.[1] ?? sessionStorage.getItem("platform");
    platform.selectedIndex = chosen ?? platform.selectedIndex;
    platform.addEventListener("change", () => {
      // biome-ignore lint/suspicious/noDocumentCookie: an export served over plain HTTP has no cookieStore.
      document.cookie = `acklab-platform=${platform.selectedIndex}; SameSite=Strict`;
      sessionStorage.setItem("platform", platform.selectedIndex);
    });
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

setUpPlatform();
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.matches("#next-hint")) showNextHint(target);
  if (target.matches(".check")) checkAnswer(target.closest(".question"));
});
document.addEventListener("input", ({ target }) => {
  target.closest(".question")?.querySelector(".feedback").replaceChildren();
});
