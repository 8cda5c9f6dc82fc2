// acklab guide: downloads a station's answers as notes.
const { station, namespaces, live } = document.querySelector("main").dataset;
const downloadStatus = document.getElementById("download-status");
const haveFile = document.getElementById("have-file");

let offered = ""; // the answers in the last download

const wording = (field) => field.closest("label").querySelector("span").textContent;

const literal = (text) => text.replace(/\s+/g, " ").replace(/[\\`*_<[\]&~$]/g, "\\$&");

// The fence outruns any in the text, which then renders exactly as it was typed.
function fenced(text) {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function noteOf(item) {
  const field = item.querySelector("textarea, input");
  if (item.matches(".tick")) return `- [${field.checked ? "x" : " "}] ${literal(wording(field))}`;
  const chosen = item.querySelector("input:checked");
  const typed = field?.matches("textarea") && field.value;
  const blocks = [`**${literal(item.querySelector("legend, span").textContent)}**`];
  if (chosen) blocks.push(`Chosen: ${literal(wording(chosen))}`);
  else blocks.push(typed ? fenced(typed) : "(no answer)");
  for (const line of item.querySelectorAll(".result p, .result pre")) {
    blocks.push(line.matches("pre") ? fenced(line.textContent) : literal(line.textContent));
  }
  return blocks.join("\n\n");
}

function notes() {
  const blocks = [`# ${literal(document.querySelector("h1").textContent)}`];
  for (const section of document.querySelectorAll("section:has(textarea, input)")) {
    blocks.push(`## ${section.querySelector("h2").textContent}`, ...[...section.querySelectorAll(".prediction, .prompt, .tick, .question")].map(noteOf));
  }
  return blocks.join("\n\n");
}

// Lines that begin with "> " say what the evidence lacks.
async function evidence() {
  const program = document.getElementById("platform").value;
  const commands = (namespaces.match(/\S+/g) ?? []).map((name) => `    ${program} evidence --namespace ${name}\n`).join("");
  if (!commands) return "This station makes no evidence.\n";
  const byHand = (reason) => `> The file holds no evidence: ${reason}. It lists the commands whose output to paste in.\n\n${commands}`;
  if (live === undefined) return byHand("this page has no lab behind it");
  try {
    const response = await fetch(`evidence/${station}`, { signal: AbortSignal.timeout(8000) });
    return response.ok ? await response.text() : byHand("the guide could not read it");
  } catch {
    return byHand("the guide has stopped, or does not answer");
  }
}

async function download({ target: button }) {
  button.disabled = haveFile.hidden = true;
  downloadStatus.textContent = "Reading the evidence…";
  const found = await evidence();
  // The answers are read only now, so that typing during the wait is in the file.
  offered = notebook.heldOnlyHere(station);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`${notes()}\n\n## Evidence\n\n${found}`], { type: "text/markdown" }));
  link.download = `${station}-notes.md`;
  link.click();
  const gaps = [...found.matchAll(/^> (.*)/gm)].map(([, gap]) => `⚠ ${gap.replaceAll("`", "")}`);
  downloadStatus.textContent = [...gaps, `Check that ${link.download} is in your downloads.`].join("\n");
  button.disabled = haveFile.hidden = false;
}

// A page cannot tell whether its download was saved, so only the student can end the warning.
function confirmFile() {
  tab.set(`downloaded ${station}`, offered);
  haveFile.hidden = true;
  const atRisk = notebook.stationsAtRisk();
  if (atRisk.includes(station)) downloadStatus.textContent = "Your answers have changed since. Download again.";
  else if (atRisk.length > 0) downloadStatus.textContent = `Only this tab holds your answers to ${atRisk.join(", ")}.`;
  else downloadStatus.textContent = "You can close this tab now.";
}

if (haveFile) {
  document.querySelector("main").addEventListener("input", () => {
    if (haveFile.hidden) downloadStatus.textContent = "";
    if (tab.keeps) return;
    downloadStatus.textContent = "This browser keeps nothing, so a reload would lose the answers that no record holds.";
  });
  document.getElementById("download").addEventListener("click", download);
  haveFile.addEventListener("click", confirmFile);
}
