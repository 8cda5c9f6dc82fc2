// acklab guide: the platform and language switches, copy buttons, hints and questions.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const platform = document.getElementById("platform");
const language = document.getElementById("language");

function announce(text) {
  document.getElementById("announcer").textContent = text;
}

function showPlatform() {
  for (const program of all(".program")) program.textContent = platform.value;
}

function showLanguage() {
  for (const version of all("[data-language]")) version.hidden = version.dataset.language !== language.value;
  for (const button of all(".languages button")) button.setAttribute("aria-pressed", button.value === language.value);
}

function chooseLanguage(button) {
  language.value = button.value;
  language.dispatchEvent(new Event("change"));
}

// Tabs share a cookie, and it ends with the browser's session. Pages opened as files have none.
// A choice is kept by its label, and a page that does not offer it keeps its default.
function keepChoice(select) {
  const key = `acklab-${select.id}`;
  const labels = [...select.options].map((option) => encodeURIComponent(option.text));
  try {
    const chosen = document.cookie.match(`(?:^|; )${key}=([^;]*)`)?.[1] ?? sessionStorage.getItem(key);
    if (labels.includes(chosen)) select.selectedIndex = labels.indexOf(chosen);
    select.addEventListener("change", () => {
      // biome-ignore lint/suspicious/noDocumentCookie: an export served over plain HTTP has no cookieStore.
      document.cookie = `${key}=${labels[select.selectedIndex]}; SameSite=Strict`;
      sessionStorage.setItem(key, labels[select.selectedIndex]);
    });
  } catch {
    // With storage switched off, the choice lasts for this page.
  }
}

function setUpPlatform() {
  platform.selectedIndex = navigator.userAgent.includes("Windows") ? 1 : 0;
  keepChoice(platform);
  platform.addEventListener("change", showPlatform);
  document.addEventListener("picture", showPlatform);
  showPlatform();
}

function setUpLanguage() {
  keepChoice(language);
  language.addEventListener("change", showLanguage);
  showLanguage();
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
if (language) setUpLanguage();
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.matches(".languages button")) chooseLanguage(target);
  if (target.matches("#next-hint")) showNextHint(target);
  if (target.matches(".check")) checkAnswer(target.closest(".question"));
});
document.addEventListener("input", ({ target }) => {
  target.closest(".question")?.querySelector(".feedback").replaceChildren();
});
