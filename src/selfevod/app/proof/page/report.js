const form = document.getElementById("filters");
const allCards = (within = document) => [...within.querySelectorAll(".lesson")];
const shownCards = (within) => allCards(within).filter((card) => !card.hidden);
// The served page adds the lessons that have the words in some other form.
let alsoFound = { search: "", ids: [] };

function searchedText(card) {
  card.searched ??= [...card.querySelectorAll(".searched")].map((part) => part.textContent).join(" ").toLowerCase();
  return card.searched;
}

function filter() {
  const { search, ...chosen } = Object.fromEntries(new FormData(form));
  const words = search.toLowerCase().split(/\s+/);
  const found = new Set(alsoFound.search === search ? alsoFound.ids : []);
  for (const card of allCards()) {
    const fits = Object.entries(chosen).every(([field, value]) => !value || card.dataset[field] === value);
    card.hidden = !(fits && (found.has(card.id) || words.every((word) => searchedText(card).includes(word))));
  }
  for (const group of document.querySelectorAll(".group")) {
    const count = shownCards(group).length;
    group.hidden = count === 0;
    group.querySelector(".count").textContent = count;
  }
  const shown = shownCards().length;
  document.getElementById("shown").value = shown;
  document.getElementById("no-match").hidden = shown > 0;
  document.body.classList.toggle("filtered", [search.trim(), ...Object.values(chosen)].some(Boolean));
}

// A link leads to its place even if the filters were hiding it, and opens a lesson.
function reveal(hash) {
  const place = hash && document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!place) return;
  if (!place.offsetParent) {
    form.reset();
    filter();
  }
  if (place.matches(".lesson")) place.querySelector("details").open = true;
}

form.addEventListener("input", filter);
form.addEventListener("change", filter);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  shownCards()[0]?.focus();
});
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash));
reveal(location.hash);
