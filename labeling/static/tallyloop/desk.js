// Sending answers. Each waits in the browser's storage until the server confirms it, so none is lost on the way.
(() => {
  const desk = document.getElementById("card");
  const status = document.getElementById("desk-status");
  const prefix = `tallyloop:${desk.dataset.seat}:`;
  const RETRY_MS = 2000;
  let shownAt = performance.now();
  let retry;

  // Where the browser forbids storage, answers are still kept while the page is open.
  let outbox = {};
  try {
    outbox = localStorage;
  } catch {}
  const waiting = () => Object.keys(outbox).filter((key) => key.startsWith(prefix));

  function say(text, link) {
    status.textContent = text;
    if (link) status.append(" ", Object.assign(document.createElement("a"), { href: location.href, textContent: link }));
  }

  function sendWaiting() {
    const [key] = waiting();
    if (!key) return;
    desk.querySelector("form.answer")?.setAttribute("data-busy", "yes");
    htmx.ajax("POST", key.slice(prefix.length), { source: desk, target: desk, values: JSON.parse(outbox[key]) }).catch(() => {});
  }

  function showCard() {
    shownAt = performance.now();
    desk.querySelector("[data-focus]")?.focus({ preventScroll: true });
    if (desk.getBoundingClientRect().top < 0) desk.scrollIntoView({ behavior: "instant" });
  }

  // Until an answer is confirmed nothing else goes out, so a second key press cannot land on an item not yet seen.
  desk.addEventListener("htmx:confirm", (event) => {
    if (event.detail.elt !== desk && desk.querySelector("[data-busy]")) event.preventDefault();
  });

  desk.addEventListener("htmx:configRequest", ({ detail }) => {
    detail.headers["X-CSRFToken"] = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
    if (!detail.elt.matches("form.answer")) return;
    detail.formData.set("ms", Math.round(performance.now() - shownAt));
    const names = [...detail.formData.keys()];
    outbox[prefix + detail.path] = JSON.stringify(Object.fromEntries(names.map((name) => [name, detail.formData.getAll(name)])));
    detail.elt.dataset.busy = "yes";
  });

  desk.addEventListener("htmx:beforeOnLoad", ({ detail }) => finish(detail.requestConfig.path, detail.xhr));
  for (const failure of ["htmx:sendError", "htmx:timeout"]) {
    desk.addEventListener(failure, ({ detail }) => finish(detail.requestConfig.path, detail.xhr));
  }

  function finish(path, { status: code, responseText }) {
    const isAnswer = prefix + path in outbox;
    const kept = isAnswer ? "Your answer is kept in this browser. " : "";
    clearTimeout(retry);
    if (code === 401 || code === 403) {
      say(`${kept}You are no longer signed in.`, "Sign in again to go on.");
    } else if (code === 0 || code === 429 || code >= 500) {
      say(`${kept}The server cannot be reached; ${isAnswer ? "still trying…" : "please try again."}`);
      retry = setTimeout(sendWaiting, RETRY_MS);
    } else {
      delete outbox[prefix + path];
      desk.querySelector("[data-busy]")?.removeAttribute("data-busy");
      if (code === 204) say("Flagged for review. Thank you.");
      else say(code === 422 ? responseText : code >= 400 ? "This study is no longer open to you." : "");
    }
  }

  desk.addEventListener("htmx:afterSwap", showCard);
  desk.addEventListener("click", (event) => {
    if (event.target.closest("[data-open-flag]")) desk.querySelector("dialog").showModal();
    if (event.target.closest("[data-close]")) desk.querySelector("dialog").close();
  });
  document.addEventListener("DOMContentLoaded", () => {
    showCard();
    sendWaiting();
  });
})();
