// acklab guide: ticks the steps, and shows how far each station is.
const STATES = { done: "✓ done", differs: "≠ differs", todo: "○ to do", unseen: "◌ unseen" };
const VERDICTS = { passed: "✓ exercise passed", failed: "✗ exercise failed" };
const stepStates = new Map(); // as last shown, by number

function showStep({ number, state, why }) {
  const unseen = notebook.progress.student ? "It leaves no trace, so it cannot be ticked." : "It leaves no evidence, so it cannot be ticked.";
  const reason = state === "unseen" ? unseen : why;
  const before = stepStates.get(number);
  if (before === state + reason) return;
  stepStates.set(number, state + reason);
  for (const line of document.querySelectorAll(`.step[data-step="${number}"] .step-state`)) {
    line.dataset.state = state;
    fresh.fill(line, Object.assign(document.createElement("b"), { textContent: STATES[state] }), ` ${reason}`);
  }
  if (before) document.getElementById("announcer").textContent = `Step ${number}: ${STATES[state].slice(2)}. ${reason}`;
}

function showStation({ name, done, seen, unseen, differs, exercise }) {
  const sign = done === 0 ? "○" : done === seen ? "✓" : "◐";
  const facts = [seen && `${sign} ${done} of ${seen} done`, differs && "≠ a step differs", unseen && `◌ ${unseen} unseen`, VERDICTS[exercise]];
  const bar = Object.assign(document.createElement("progress"), { max: seen || 1, value: done, ariaHidden: "true" });
  const words = facts.filter(Boolean).map((textContent) => Object.assign(document.createElement("span"), { textContent }));
  const line = document.querySelector(`.how-far[data-name="${name}"]`);
  if (line) fresh.fill(line, ...(seen ? [bar] : []), ...words);
}

document.addEventListener("notebook", () => {
  notebook.progress.steps?.forEach(showStep);
  notebook.progress.stations?.forEach(showStation);
});
