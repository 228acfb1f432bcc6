const ACTIONS = { k: ["keep"], d: ["drop"], r: ["reword"], m: ["move"], e: ["enforce", "lift"] };

function step(from, by) {
  const cards = shownCards();
  const top = Math.max(0, form.getBoundingClientRect().bottom);
  const next = from ? cards[cards.indexOf(from) + by] : cards.find((card) => card.getBoundingClientRect().top > top);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function decideByKey(card, key) {
  const action = ACTIONS[key].find((name) => card.querySelector(`[data-action=${name}]:enabled`));
  if (action) act(card, action);
  if (key === "k" || key === "d") step(card, 1);
}

// Gives nothing for a key that is the browser's to handle.
function meaningOf({ key, target, repeat, ctrlKey, metaKey, altKey }) {
  const card = target.closest(".lesson");
  if (target.matches("textarea") && key === "Enter" && (ctrlKey || metaKey)) return () => target.form.querySelector(".primary").click();
  if (ctrlKey || metaKey || altKey || target.closest("dialog, select")) return;
  if (key === "ArrowDown") return () => step(card, 1);
  if (target.matches("input")) return;
  if (key === "/") return () => (form.search.focus(), form.search.select());
  if (key === "u" && !repeat) return undoLatest;
  if (!card) return;
  if (key === "ArrowUp") return () => step(card, -1);
  if (key === "Enter" && target === card) return () => card.querySelector("summary").click();
  if (key in ACTIONS && !repeat) return () => decideByKey(card, key);
}

document.addEventListener("keydown", (event) => {
  const meaning = !event.isComposing && meaningOf(event);
  if (!meaning) return;
  event.preventDefault();
  meaning();
});
