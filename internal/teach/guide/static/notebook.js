// acklab guide: holds the student's answers. One stays in this tab until the record has confirmed it, which without a record is never.
// The page hears of every change through the event "notebook".
globalThis.notebook = (() => {
  const { station, live } = document.querySelector("main").dataset;
  const TYPING_PAUSE_MS = 1000; // after which a note is sent
  const same = (a, b) => a.station === b.station && a.kind === b.kind && a.question === b.question;
  const refusals = new WeakMap(); // why the guide will never take an answer
  const otherTabs = new BroadcastChannel("record");
  let unsent = tab.get("unsent") ?? []; // of every station
  let sendAll = false; // even a note that is being typed
  let heard = "";

  const book = {
    progress: {}, trouble: "", clashes: [], unsent: () => unsent, find, put, post, sync, heldOnlyHere, stationsAtRisk,
  };
  const tell = () => fresh.keepingPlace(() => document.dispatchEvent(new Event("notebook")));

  function store(answers) {
    unsent = answers;
    tab.set("unsent", unsent);
  }

  // The last note counts, and the first of any other kind.
  function find(kind, question) {
    const [own, recorded] = [unsent, book.progress.answers ?? []].map((list) => list.find((a) => same(a, { station, kind, question })));
    return kind === "note" ? (own ?? recorded) : (recorded ?? own);
  }

  // A written note is sent with the recorded text that it began from, so that it replaces no other tab's.
  function put(kind, question, text, { written } = {}) {
    const before = find(kind, question);
    if (kind !== "note" && before) return;
    const answer = { station, kind, question, text, at: new Date().toISOString() };
    if (written) answer.base = (unsent.includes(before) ? before.base : before?.text) ?? "";
    store([...unsent.filter((other) => !same(other, answer)), answer]);
    tell();
    if (kind !== "note") sync();
  }

  // heldOnlyHere sums up a station's answers that no record holds; "" for none.
  function heldOnlyHere(name) {
    const own = unsent.filter((answer) => answer.station === name && (answer.text || book.progress.student));
    return own.map(({ kind, question, text }) => JSON.stringify([kind, question, text])).sort().join();
  }

  // stationsAtRisk have such answers, and no download of them that the student has confirmed.
  function stationsAtRisk() {
    const names = [...new Set(unsent.map((answer) => answer.station))];
    return names.filter((name) => !["", tab.get(`downloaded ${name}`)].includes(heldOnlyHere(name)));
  }

  async function post(path, body) {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    return JSON.parse(await fresh.ask(path, options));
  }

  function noteClash(answer, counts) {
    if (counts.text === answer.text) return;
    if (answer.kind !== "note") {
      book.clashes.push(`“${answer.question}” had an answer already, which counts. This tab's was: ${answer.text}`);
    } else if (answer.base !== undefined) {
      book.clashes.push(`Another tab had answered “${answer.question}” too. Its field now holds both texts.`);
    }
  }

  async function send(answer) {
    try {
      const counts = await post("answer", answer);
      book.progress.answers = [...(book.progress.answers ?? []).filter((other) => !same(other, counts)), counts];
      noteClash(answer, counts);
      const typedSince = unsent.find((other) => other !== answer && same(other, answer));
      if (typedSince?.base !== undefined) typedSince.base = answer.text;
      store(unsent.filter((other) => other !== answer));
    } catch (error) {
      if (![413, 422].includes(error.status)) throw error;
      refusals.set(answer, `Your answer to “${answer.question}” is not in the record. ${error.message}`);
    }
  }

  async function exchange() {
    const evenIfTyping = sendAll;
    sendAll = false;
    const isBeingTyped = ({ kind, at }) => kind === "note" && Math.abs(Date.now() - Date.parse(at)) < TYPING_PAUSE_MS;
    const isDue = (answer) => !refusals.has(answer) && (evenIfTyping || !isBeingTyped(answer));
    const hadNoRecord = book.progress.student === "";
    try {
      const progress = JSON.parse(await fresh.ask(station ? `progress/${station}` : "progress"));
      book.progress = progress;
      tellNews(); // Or a key pressed from now on would seem to edit a text that its field does not show yet.
      if (!progress.student) return;
      for (const answer of unsent.filter(isDue)) {
        await send(answer);
        tellNews();
      }
      if (hadNoRecord) otherTabs.postMessage("started"); // A hidden tab's timers can be a minute late.
    } finally {
      book.trouble = unsent.map((answer) => refusals.get(answer)).find(Boolean) ?? "";
      tellNews();
    }
  }

  function tellNews() {
    const news = JSON.stringify([book.progress, book.trouble, unsent]);
    if (news !== heard) tell();
    heard = news;
  }

  const exchangeNow = live === undefined ? () => {} : fresh.keep(exchange, {
    pauseMs: 500, evenHidden: () => unsent.length > 0,
    meanwhile: "Until then the steps are not followed, and this tab holds what you type.",
  });

  function sync() {
    sendAll = true;
    return exchangeNow();
  }

  // The Back button can revive this page after another has changed the tab's answers.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted && tab.keeps) unsent = tab.get("unsent") ?? [];
    tell();
  });
  document.addEventListener("DOMContentLoaded", () => {
    tell();
    exchangeNow();
  });
  document.addEventListener("visibilitychange", sync);
  otherTabs.addEventListener("message", sync);
  return book;
})();
