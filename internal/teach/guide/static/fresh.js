// acklab guide: keeps every live part of a page fresh, dims it when it is not, and keeps the reader's place.
// A live part has the class "live". It dims when it, or the whole body, has the class "stale".
globalThis.fresh = (() => {
  const SILENCE_MS = 1800; // The guide answers within a second, even when the broker does not.
  const GIVE_UP_MS = 15000;
  const SILENT = "The guide has stopped or does not answer. Check its terminal, or start it again at this address.";
  const LANDMARKS = "main :is(.overview, .row, .letter, .terminal, fieldset, h2, h3, p)";
  let heardFromGuide = () => {};

  // ask returns the guide's answer as text.
  async function ask(path, options) {
    let response;
    let text;
    try {
      response = await fetch(path, { cache: "no-store", signal: AbortSignal.timeout(GIVE_UP_MS), ...options });
      text = await response.text();
    } catch {
      throw new Error(SILENT);
    }
    heardFromGuide();
    if (!response.ok) throw Object.assign(new Error(text.trim()), { status: response.status });
    return text;
  }

  function warn(id, text) {
    const warning = document.getElementById(id);
    const line = text && `⚠ ${text}`;
    warning.hidden = !text;
    if (warning.textContent !== line) warning.textContent = line;
  }

  // keep runs a page's look again and again, one at a time, and returns the function that asks for one now.
  // A slow look is left to finish, so that the page is fresh as soon as the guide is back.
  function keep(look, { pauseMs, meanwhile, evenHidden = () => false }) {
    let last = Promise.resolve();
    let waiting = null;
    let pause;
    let watchdog;

    function markOld(why) {
      document.body.classList.toggle("stale", Boolean(why));
      warn("silence", why && `${why} ${meanwhile}`);
    }

    function watch() {
      clearTimeout(watchdog);
      watchdog = setTimeout(markOld, SILENCE_MS, SILENT);
    }

    async function run() {
      waiting = null;
      clearTimeout(pause);
      heardFromGuide = watch;
      watch();
      markOld(await look().then(() => "", (error) => error.message));
      heardFromGuide = () => {};
      clearTimeout(watchdog);
      pause = setTimeout(() => (!document.hidden || evenHidden()) && now(), pauseMs);
    }

    function now() {
      if (!waiting) {
        waiting = last.then(run);
        last = waiting;
      }
      return waiting;
    }

    document.addEventListener("visibilitychange", () => {
      if (!document.hidden) document.body.classList.add("stale"); // Nothing has kept it fresh.
      now();
    });
    return now;
  }

  function isSelected(node) {
    const selection = getSelection();
    return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
  }

  function isInView(element) {
    if (!element.checkVisibility()) return false;
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > Math.max(top, 0) && top < innerHeight;
  }

  const kindOf = (node) => `${node.nodeName} ${node.dataset?.key}`;

  // patch makes a node like its model, and touches only what differs. Whether a part is open is the reader's choice.
  function patch(node, model) {
    if (node.isEqualNode(model)) return;
    if (node.nodeType === Node.TEXT_NODE) {
      node.data = model.data;
      return;
    }
    for (const name of node.getAttributeNames()) {
      if (name !== "open" && !model.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of model.attributes) {
      if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    }
    fill(node, ...model.childNodes);
  }

  // fill gives a parent children like these nodes and texts.
  function fill(parent, ...children) {
    const models = children.map((child) => (child instanceof Node ? child : new Text(child)));
    const spare = Map.groupBy(parent.childNodes, kindOf);
    const nodes = models.map((model) => spare.get(kindOf(model))?.shift() ?? model);
    for (const unwanted of [...spare.values()].flat()) unwanted.remove();
    for (const [i, node] of nodes.entries()) {
      // A node that moves loses its selection and focus, so the others move round it.
      if (node.parentNode === parent && (isSelected(node) || node.contains(document.activeElement))) {
        while (parent.childNodes[i] !== node) parent.childNodes[i].remove();
      }
      if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
      patch(node, models[i]);
    }
  }

  // keepingPlace holds still what is selected, or else the first thing in view, whatever a change does above it.
  function keepingPlace(change) {
    const inView = [...document.querySelectorAll(LANDMARKS)].filter(isInView);
    const tops = new Map(inView.map((element) => [element, element.getBoundingClientRect().top]));
    const startingInView = inView.filter((element) => tops.get(element) >= 0);
    const anchors = [...inView.filter(isSelected), ...(scrollY > 0 ? [...startingInView, ...inView] : [])];
    change();
    const anchor = anchors.find((element) => element.checkVisibility());
    const moved = anchor ? anchor.getBoundingClientRect().top - tops.get(anchor) : 0;
    if (Math.abs(moved) >= 1) scrollBy(0, moved);
  }

  return { ask, keep, warn, patch, fill, keepingPlace, isSelected, isInView };
})();
