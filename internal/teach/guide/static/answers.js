// acklab guide: ties a station's fields to the notebook. A field is known by its wording, so that an edited worksheet never gets another question's answer.
function showAnswers() {
  for (const field of document.querySelectorAll("[data-note]")) {
    const prediction = field.closest(".prediction");
    const locked = prediction && notebook.find("prediction", prediction.dataset.question);
    const text = (locked ?? notebook.find("note", field.dataset.note))?.text ?? "";
    if (field.matches("input")) {
      field.checked = field.value === text;
      field.disabled = Boolean(locked);
    } else {
      if (field.value !== text) field.value = text;
      field.readOnly = Boolean(locked);
    }
  }
}

document.addEventListener("notebook", showAnswers);
document.querySelector("main").addEventListener("input", ({ target: field }) => {
  if (!field.matches("[data-note]")) return;
  const written = field.matches("textarea");
  notebook.put("note", field.dataset.note, written || field.checked ? field.value : "", { written });
});
document.querySelector("main").addEventListener("change", () => notebook.sync());
