// The question form: follow-ups, one key per answer, and sending as soon as nothing is left to ask.
(() => {
  const card = () => document.querySelector("form.answer");
  const asked = (form) => [...form.querySelectorAll("fieldset.question:not([hidden])")];
  const isAnswered = (question) => question.querySelector(":checked") || question.querySelector("textarea")?.value.trim();

  function showFollowUps(form) {
    for (const question of form.querySelectorAll("fieldset[data-after]")) {
      const wanted = JSON.parse(question.dataset.afterOptions);
      const given = new FormData(form).getAll(question.dataset.after);
      question.hidden = question.disabled = !given.some((value) => wanted.includes(value));
    }
  }

  function pick(input) {
    const form = input.form;
    if (form.dataset.busy) return;
    input.checked = input.type === "radio" || !input.checked;
    showFollowUps(form);
    if (input.type !== "radio") return;
    const questions = asked(form);
    const next = questions.find((question) => !isAnswered(question));
    if (next) (next.querySelector("textarea") || next).focus();
    else if (questions.at(-1).contains(input)) form.requestSubmit();
  }

  // A key belongs to the question in hand, or else to any other that is showing.
  function inputFor(form, key) {
    const questions = asked(form);
    const current = questions.find((question) => question.contains(document.activeElement))
      || questions.find((question) => !isAnswered(question));
    return [current, ...questions].map((question) => question?.querySelector(`input[data-key="${key}"]`)).find(Boolean);
  }

  function onEnter(event, form) {
    if (event.target.closest("a, button, summary")) return;
    event.preventDefault();
    const questions = asked(form);
    const later = questions.slice(questions.findIndex((question) => question.contains(event.target)) + 1);
    const next = later.find((question) => !isAnswered(question));
    if (next) (next.querySelector("textarea") || next).focus();
    else form.requestSubmit();
  }

  document.addEventListener("keydown", (event) => {
    const form = card();
    const typing = event.target.closest("textarea, select, input:not([data-key])");
    if (event.repeat || event.altKey || event.target.closest("dialog")) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && form?.contains(event.target)) return onEnter(event, form);
    if (typing || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" && form) return onEnter(event, form);
    // Some layouts need Shift for a digit, and some have no Latin letters: fall back on the key's position.
    const key = /^[a-z0-9]$/i.test(event.key) ? event.key.toLowerCase() : /^(?:Key|Digit)(.)$/.exec(event.code)?.[1].toLowerCase();
    const input = key && form && inputFor(form, key);
    const tool = key && document.querySelector(`[data-shortcut="${key}"]`);
    if (!input && !tool) return;
    event.preventDefault();
    if (input) pick(input);
    else tool.click();
  });

  // Only a pointer reaches a label. Arrow keys move among the inputs without sending, as screen readers need.
  document.addEventListener("click", (event) => {
    const label = event.target.closest("form.answer .options label");
    if (!label) return;
    event.preventDefault();
    pick(label.control);
  });
  document.addEventListener("change", (event) => event.target.form?.matches(".answer") && showFollowUps(event.target.form));
  document.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-preview]")) return;
    event.preventDefault();
    event.target.reset();
    showFollowUps(event.target);
    event.target.querySelector("[role=status]").textContent = "The next item would appear now. A preview stores nothing.";
  });
})();
