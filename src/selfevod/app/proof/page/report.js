const form = document.getElementById("filters");
const lessons = [...document.querySelectorAll(".lesson")].map((card) => ({
  card,
  text: card.textContent.toLowerCase(),
}));

function filter() {
  const { search, ...chosen } = Object.fromEntries(new FormData(form));
  const words = search.toLowerCase().split(/\s+/);
  for (const { card, text } of lessons) {
    const fits = Object.entries(chosen).every(([field, value]) => !value || card.dataset[field] === value);
    card.hidden = !(fits && words.every((word) => text.includes(word)));
  }
  const shown = lessons.filter(({ card }) => !card.hidden).length;
  document.getElementById("shown").value = shown;
  document.getElementById("no-match").hidden = shown > 0;
}

// A link to a lesson opens it, even if the filters were hiding it.
function reveal(hash) {
  const card = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!card?.matches(".lesson")) return;
  if (card.hidden) {
    form.reset();
    filter();
  }
  card.open = true;
}

form.addEventListener("input", filter);
form.addEventListener("change", filter);
form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => reveal(event.target.hash ?? ""));
reveal(location.hash);
