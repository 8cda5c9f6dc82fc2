// acklab guide: warns before answers that only this tab holds are lost, whichever of the guide's pages it shows.
(() => {
  const MOMENT_MS = 1000;
  const folder = new URL(".", location.href).href;
  let stayedAt = -Infinity; // when the student last did something that keeps the tab in the guide

  function stay() {
    stayedAt = performance.now();
  }

  function leadsToOwnPage(link) {
    const replacesThisPage = [window.name, ""].includes(link.target) && link.pathname !== location.pathname;
    const isPage = link.href.startsWith(folder) && /^[a-z0-9-]+\.html/.test(link.href.slice(folder.length));
    return isPage && (replacesThisPage || link.href === location.href.split("#")[0]);
  }

  // A browser tells a page that it is left, but not whether that is to reload or to close.
  document.addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey }) => {
    const link = target.closest("a[href]");
    if (link && !ctrlKey && !metaKey && !shiftKey && leadsToOwnPage(link)) stay();
  });
  document.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "F5" || ((ctrlKey || metaKey) && key.toLowerCase() === "r")) stay();
  });
  globalThis.navigation?.addEventListener("navigate", ({ navigationType }) => {
    if (navigationType === "reload") stay();
  });
  addEventListener("beforeunload", (event) => {
    const keepsAnswers = tab.keeps && performance.now() - stayedAt < MOMENT_MS;
    stayedAt = -Infinity;
    if (!keepsAnswers && notebook.stationsAtRisk().length > 0) event.preventDefault();
  });

  // The browser's warning has no words of ours, so the page says which answers it is about.
  document.addEventListener("notebook", () => {
    const notice = document.querySelector(".only-here");
    if (!notice) return;
    const others = notebook.stationsAtRisk().filter((name) => name !== document.querySelector("main").dataset.station);
    const linkTo = (name) => Object.assign(document.createElement("a"), { href: `${name}.html`, textContent: name });
    const links = others.flatMap((name) => [", ", linkTo(name)]).slice(1);
    notice.hidden = others.length === 0 || Boolean(notebook.progress.student);
    fresh.fill(notice, "Only this tab holds your answers to ", ...links, ". Download them there before you close it.");
  });
})();
