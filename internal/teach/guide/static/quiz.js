// acklab guide: checks the answers to a station's questions, and says which one is marked.
const questions = [...document.querySelectorAll(".question")];
const checkedKey = `checked ${document.querySelector("main").dataset.station}`;
const lastChecked = tab.get(checkedKey) ?? {}; // each question's option

function showFirstAnswer(question, first) {
  const line = question.querySelector(".first-answer");
  const option = [...question.querySelectorAll("input")].find(({ value }) => value === first?.text);
  if (!line) return;
  if (option) fresh.fill(line, `Your first answer is the one that counts: ${option.nextElementSibling.textContent}`);
  else fresh.fill(line, "The first answer that you check is the one that is marked, if you hand in a record.");
}

function showQuestion(question) {
  const first = notebook.find("quiz", question.dataset.question);
  const chosen = question.querySelector("input:checked");
  showFirstAnswer(question, first);
  if (!chosen) return;
  const wasChecked = chosen.value === (lastChecked[question.dataset.question] ?? first?.text);
  const feedback = chosen.parentElement.querySelector("template").content.cloneNode(true);
  for (const program of feedback.querySelectorAll(".program")) program.textContent = platform.value;
  fresh.fill(question.querySelector(".feedback"), ...(wasChecked ? feedback.childNodes : []));
}

function check(question) {
  const chosen = question.querySelector("input:checked");
  if (!chosen) {
    fresh.fill(question.querySelector(".feedback"), "Choose an answer first.");
    return;
  }
  lastChecked[question.dataset.question] = chosen.value;
  tab.set(checkedKey, lastChecked);
  notebook.put("quiz", question.dataset.question, chosen.value);
  showQuestion(question);
}

document.addEventListener("notebook", () => questions.forEach(showQuestion));
for (const question of questions) question.querySelector(".check").addEventListener("click", () => check(question));
