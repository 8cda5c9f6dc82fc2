// acklab guide: the tab's storage, the platform and language switches, copy buttons and hints.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const platform = document.getElementById("platform");
const language = document.getElementById("language");

// What a tab keeps from page to page. A link opens the live view's tab with a copy of that, which its name keeps apart.
globalThis.tab = {
  keeps: true, // false with storage switched off, or full
  unkept: new Map(), // what then lasts only for this page
  get(key) {
    if (tab.unkept.has(key)) return tab.unkept.get(key);
    try {
      return JSON.parse(sessionStorage.getItem(key + window.name));
    } catch {
      tab.keeps = false;
      return null;
    }
  },
  set(key, value) {
    try {
      sessionStorage.setItem(key + window.name, JSON.stringify(value));
      tab.unkept.delete(key);
    } catch {
      tab.unkept.set(key, value);
      tab.keeps = false;
    }
  },
};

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
function chosenLabel(id) {
  try {
    const shared = document.cookie.match(`(?:^|; )acklab-${id}=([^;]*)`)?.[1];
    return shared ? decodeURIComponent(shared) : tab.get(`chosen ${id}`);
  } catch {
    return null; // A course's site may show the page in a frame that has no storage.
  }
}

// A choice is kept by its label, and a page that does not offer it keeps its default.
function keepChoice(select) {
  const chosen = [...select.options].find((option) => option.text === chosenLabel(select.id));
  if (chosen) chosen.selected = true;
  select.addEventListener("change", () => {
    const label = select.selectedOptions[0].text;
    tab.set(`chosen ${select.id}`, label);
    // biome-ignore lint/suspicious/noDocumentCookie: an export served over plain HTTP has no cookieStore.
    document.cookie = `acklab-${select.id}=${encodeURIComponent(label)}; SameSite=Strict`;
  });
}

function admitOtherLanguage() {
  const chosen = chosenLabel("language");
  const shown = language?.selectedOptions[0].text ?? document.querySelector("main").dataset.soleLanguage;
  for (const notice of all(".other-language")) {
    notice.hidden = !chosen || !shown || chosen === shown;
    notice.textContent = `This station's exercise is not offered in ${chosen}, so it is shown in ${shown}.`;
  }
}

function setUpPlatform() {
  platform.selectedIndex = navigator.userAgent.includes("Windows") ? 1 : 0;
  keepChoice(platform);
  platform.addEventListener("change", showPlatform);
  showPlatform();
}

function setUpLanguage() {
  keepChoice(language);
  language.addEventListener("change", showLanguage);
  language.addEventListener("change", admitOtherLanguage);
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

const hintsKey = `hints ${document.querySelector("main").dataset.station}`;

function showHints(count) {
  const hints = all(".hint");
  const button = document.getElementById("next-hint");
  for (const hint of hints.slice(0, count)) hint.hidden = false;
  button.textContent = `Show hint ${count + 1} of ${hints.length}`;
  button.hidden = count >= hints.length;
}

function showNextHint() {
  const next = document.querySelector(".hint[hidden]");
  const count = all(".hint").indexOf(next) + 1;
  tab.set(hintsKey, count);
  showHints(count);
  next.focus();
}

setUpPlatform();
if (language) setUpLanguage();
admitOtherLanguage();
if (document.getElementById("next-hint")) showHints(tab.get(hintsKey) ?? 0);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.matches(".languages button")) chooseLanguage(target);
  if (target.matches("#next-hint")) showNextHint();
});
