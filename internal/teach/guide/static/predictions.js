// acklab guide: locks predictions, and shows each beside what the student's own run did.
const predictions = [...document.querySelectorAll(".prediction")];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const copyOf = (node) => node.cloneNode(true).childNodes;

function optionWording(prediction, text) {
  const option = [...prediction.querySelectorAll("input")].find(({ value }) => value === text);
  return option ? copyOf(option.nextElementSibling) : [text];
}

const settlementOf = (prediction) => notebook.progress.predictions?.find(({ question }) => question === prediction.dataset.question);
const lockedIn = (prediction) => notebook.find("prediction", prediction.dataset.question);

function lockLine(prediction, answer) {
  const step = Number(prediction.dataset.step);
  const began = notebook.progress.steps?.find(({ number }) => number === step)?.began;
  const at = new Date(answer.at);
  const line = element("p", "locked", `Locked on ${at.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}. `);
  if (began && at > new Date(began)) line.append(element("strong", "late", `⚠ Late: step ${step} had begun.`), " ");
  if (step && !settlementOf(prediction)) line.append(`Step ${step} will settle it.`);
  return line;
}

function comparison(prediction, answer, { outcome, events }) {
  const expected = element("div", "", element("p", "label", "You expected"), element("p", "own", ...optionWording(prediction, answer.text)));
  const [verdict, sign, words] = !outcome ? ["", "", "printed"] : outcome === answer.text ? ["borne-out", "✓ ", "did just that"] : ["contradicted", "≠ ", "did otherwise"];
  const run = element("div", verdict, element("p", "label", `${sign}Your run of step ${prediction.dataset.step} ${words}`));
  if (outcome) run.append(element("p", "", ...optionWording(prediction, outcome)));
  return element("div", "beside", expected, run, ...(events ? [element("pre", "", events.join("\n"))] : []));
}

function resultOf(prediction) {
  const [answer, settlement] = [lockedIn(prediction), settlementOf(prediction)];
  if (!answer) return [];
  return [lockLine(prediction, answer), ...(settlement ? [comparison(prediction, answer, settlement)] : [])];
}

function recalled(prediction) {
  const asked = element("p", "asked", "Prediction ", ...copyOf(prediction.querySelector("legend")));
  return element("div", "recalled", asked, ...resultOf(prediction));
}

function showPredictions() {
  for (const prediction of predictions) {
    prediction.querySelector(".lock").hidden = Boolean(lockedIn(prediction));
    fresh.fill(prediction.querySelector(".result"), ...resultOf(prediction));
  }
  // The student is at the step, far below the Predict section.
  const settledBy = ({ dataset }) => predictions.filter((prediction) => prediction.dataset.step === dataset.step);
  for (const step of document.querySelectorAll(".step")) {
    const open = settledBy(step).filter((prediction) => !lockedIn(prediction));
    const link = Object.assign(element("a", "", "Lock your answer"), { href: "#predict" });
    const numbers = open.map((prediction) => predictions.indexOf(prediction) + 1).join(" and ");
    const reminder = [`This step settles prediction ${numbers}. `, link, " first."];
    fresh.fill(step.querySelector(".predict-first"), ...(numbers ? reminder : []));
  }
  for (const end of document.querySelectorAll(".settled")) {
    const shown = settledBy(end).filter((prediction) => lockedIn(prediction) && settlementOf(prediction));
    fresh.fill(end, ...shown.map(recalled));
  }
}

document.addEventListener("notebook", showPredictions);
for (const prediction of predictions) {
  prediction.querySelector(".lock").addEventListener("click", () => {
    const text = prediction.querySelector("input:checked, textarea")?.value;
    if (text?.trim()) notebook.put("prediction", prediction.dataset.question, text);
    else prediction.querySelector(".result").textContent = "Give an answer first.";
  });
}
