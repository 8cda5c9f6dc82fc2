// acklab guide: starts the record, says whether it holds everything, and downloads the hand-in.
const recordPanel = document.getElementById("your-record");

function showRecord() {
  const { student } = notebook.progress;
  fresh.warn("trouble", notebook.trouble);
  fresh.fill(recordPanel.querySelector(".other-tabs"), [...new Set(notebook.clashes)].join("\n"));
  if (student === undefined) return;
  for (const part of document.querySelectorAll(".recording")) part.hidden = !student;
  for (const part of document.querySelectorAll(".not-recording")) part.hidden = Boolean(student);
  recordPanel.querySelector(".recording b").textContent = student;
  const waiting = notebook.unsent().length;
  recordPanel.querySelector(".saving").textContent = waiting ? `… ${waiting} not saved yet.` : "✓ All saved.";
}

// act reports what a button's work returns, or why it failed.
async function act(button, work) {
  const status = recordPanel.querySelector(".record-status");
  button.disabled = true;
  status.textContent = await work().catch((error) => `⚠ ${error.message}`);
  button.disabled = false;
}

async function startRecord({ student, login }) {
  await notebook.post("record", { name: student.value, id: login.value });
  await notebook.sync();
  return "";
}

async function handIn() {
  await notebook.sync();
  const { name, content, leftOut, hasCode } = await notebook.post("handin", {});
  const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([bytes], { type: "application/zip" })), download: name }).click();
  const lines = [
    notebook.unsent().length > 0 && "⚠ It lacks the answers that are not saved yet.",
    !hasCode && "⚠ It holds no code, as the guide found no exercises folder. To hand that in too, start the guide in the lab root.",
    leftOut && `⚠ These are too large, and were left out: ${leftOut.join(", ")}`,
    `Check that ${name} is in your downloads.`,
  ];
  return lines.filter(Boolean).join("\n");
}

document.addEventListener("notebook", showRecord);
recordPanel.querySelector(".hand-in").addEventListener("click", ({ target }) => act(target, handIn));
recordPanel.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  act(event.target.querySelector("button"), () => startRecord(event.target.elements));
});
