// Sends the owner's decisions one by one, so that nobody has to wait for one before the next.
const { language } = document.documentElement.dataset;
const [toast, statusLine, faults, undoButton] = ["toast", "status", "faults", "undo"].map((id) => document.getElementById(id));
const undoable = []; // for each thing that was done here, the ids of its lessons
let sending = Promise.resolve();
let unsent = 0;
let renewals = 0;

function address(path, values) {
  const query = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...values });
  return `${path}?${query}`;
}

async function ask(path, values, options) {
  const response = await fetch(address(path, values), options).catch(() => {
    throw new Error(toast.dataset.gone);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function warn(message) {
  if (!faults.textContent.includes(message)) faults.textContent += `${message}\n`;
  toast.hidden = false;
}

// Lessons keep their places, so that nothing moves from under the pointer.
async function renew() {
  const own = ++renewals;
  const markup = await (await ask("/", { language })).text();
  if (own !== renewals || unsent) return;
  const fresh = new DOMParser().parseFromString(markup.slice(markup.indexOf("<body>")), "text/html");
  for (const old of document.querySelectorAll(".lesson, [data-renewed]")) {
    const now = fresh.getElementById(old.id);
    old.ariaBusy = null;
    if (!now) old.remove();
    else if (now.outerHTML !== old.drawnFrom) replace(old, now);
  }
  for (const card of allCards(fresh).filter(({ id }) => !document.getElementById(id))) {
    document.getElementById(card.parentElement.id).append(card);
  }
  filter();
  offerKeepRest();
}

function replace(old, now) {
  const hadFocus = old.contains(document.activeElement);
  const folds = old.querySelectorAll("details");
  now.drawnFrom = now.outerHTML;
  now.querySelectorAll("details").forEach((fold, at) => (fold.open = folds[at]?.open ?? fold.open));
  old.replaceWith(now);
  if (hadFocus) now.focus({ preventScroll: true });
}

function send(cards, action, details = {}) {
  if (!cards.length) return;
  if (!unsent) faults.textContent = "";
  const done = [];
  if (action !== "undo") undoable.push(done);
  for (const card of cards) {
    const body = JSON.stringify({ lesson: card.id, version: card.dataset.version, action, language, ...details });
    card.ariaBusy = "true";
    unsent += 1;
    sending = sending.then(async () => {
      statusLine.textContent = `${toast.dataset.saving} ${unsent > 1 ? unsent : ""}`;
      toast.hidden = false;
      try {
        (await (await ask("/decide", { language }, { method: "POST", body })).json()).forEach(warn);
        done.push(card.id);
        if (action === "undo") forget(card.id);
      } catch (error) {
        warn(error.message);
      }
      const what = cards.length > 1 ? done.length : (details.text ?? card.querySelector(".told").textContent);
      statusLine.textContent = done.length ? `${toast.dataset[action]} · ${what}` : "";
      undoButton.hidden = !undoable.some((ids) => ids.length);
      if (--unsent === 0) renew().catch(failedToRenew);
    });
  }
}

function failedToRenew(error) {
  allCards().forEach((card) => (card.ariaBusy = null));
  warn(error.message);
}

function forget(id) {
  const ids = undoable.findLast((ids) => ids.includes(id));
  ids?.splice(ids.indexOf(id), 1);
}

async function undoLatest() {
  while (unsent) await sending;
  const cards = (undoable.findLast((ids) => ids.length) ?? []).map((id) => document.getElementById(id)).filter(Boolean);
  send(cards, "undo");
  cards[0]?.focus();
}

function askFirst(card, action) {
  const dialog = document.getElementById(action);
  const fields = dialog.querySelector("form");
  if (action === "reword") fields.text.value = card.dataset.editable;
  for (const radio of fields.scope ?? []) {
    radio.checked = radio.autofocus = radio.value === card.dataset.scope;
    radio.disabled = !card.dataset.scopes.split(" ").includes(radio.value);
  }
  fields.onsubmit = ({ submitter }) => submitter.value && send([card], action, Object.fromEntries(new FormData(fields)));
  dialog.onclose = () => document.getElementById(card.id)?.focus();
  dialog.showModal();
}

function act(card, action) {
  if (card.ariaBusy) return; // a double click is one decision
  if (action === "reword" || action === "move") askFirst(card, action);
  else send([card], action);
}

const keepRest = document.querySelectorAll(".keep-rest");
const undecided = (button) => shownCards(button.closest(".group")).filter((card) => !card.ariaBusy && "waiting" in card.dataset);

function offerKeepRest() {
  for (const button of keepRest) {
    const { length } = undecided(button);
    button.hidden = length === 0;
    button.textContent = length > button.dataset.atOnce ? button.dataset.next : button.dataset.rest;
  }
}

// It is read from the transcript, which is too slow to do for every lesson.
async function showExcerpt(card) {
  const place = card.querySelector(".excerpt");
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  try {
    const lines = await (await ask("/excerpt", { lesson: card.id, language })).json();
    place.textContent = lines.length ? "" : place.dataset.none;
    for (const [speaker, text] of lines) {
      const line = place.appendChild(element("p", { className: "seen" }));
      line.append(element("span", { textContent: speaker }), element("samp", { textContent: text }));
    }
  } catch (error) {
    place.textContent = error.message;
  }
}

let typing;
form.search.addEventListener("input", () => {
  const search = form.search.value;
  clearTimeout(typing);
  if (!search.trim()) return;
  typing = setTimeout(async () => {
    // Without the server, the page's own search still works.
    const ids = await ask("/search", { words: search }).then((response) => response.json(), () => []);
    if (search !== form.search.value) return;
    alsoFound = { search, ids };
    filter();
    offerKeepRest();
  }, 250);
});
form.addEventListener("input", offerKeepRest);
document.addEventListener("click", ({ target }) => target.dataset.action && act(target.closest(".lesson"), target.dataset.action));
document.addEventListener("toggle", ({ target }) => target.matches(".lesson [open]") && showExcerpt(target.closest(".lesson")), true);
keepRest.forEach((button) => button.addEventListener("click", () => send(undecided(button).slice(0, button.dataset.atOnce), "keep")));
undoButton.addEventListener("click", undoLatest);
undoButton.hidden = true;
offerKeepRest();
document.getElementById("dismiss").addEventListener("click", () => (toast.hidden = true));
document.getElementById("other-language").href = address("/", { language: language === "zh" ? "en" : "zh" });
document.querySelectorAll(".lesson, [data-renewed]").forEach((part) => (part.drawnFrom = part.outerHTML));
// The daemon and the terminal go on while the owner is elsewhere.
window.addEventListener("focus", () => renew().catch(failedToRenew));
window.addEventListener("beforeunload", (event) => unsent && event.preventDefault());
