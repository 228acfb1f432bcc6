// Added to the end of a report. It uses the page as a reader would, and leaves what it saw as JSON.
const cards = [...document.querySelectorAll(".lesson")];
const folds = cards.map((card) => card.querySelector("details"));
const visible = () => cards.filter((card) => card.checkVisibility()).length;

function visibleWith(name, value) {
  const field = document.querySelector(`[name=${name}]`);
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  const count = visible();
  field.value = "";
  field.dispatchEvent(new Event("input", { bubbles: true }));
  return count;
}

const seen = { visible: visible(), filtered: FILTERS.map((filter) => visibleWith(...filter)) };
document.querySelector("#cost a")?.click();
seen.openedByLink = folds.filter((fold) => fold.open).length;
folds.forEach((fold) => (fold.open = true));
document.body.style.width = "360px"; // a headless window cannot be this narrow
seen.overflow = document.body.scrollWidth - document.body.clientWidth;
seen.background = getComputedStyle(document.body).backgroundColor;
seen.bars = [...document.querySelectorAll("svg rect")].filter((bar) => bar.getBBox().height).length;
seen.foreignElements = document.querySelectorAll("img, script").length - 2;
seen.requests = performance.getEntriesByType("resource").length;
seen.text = document.body.innerText;
document.body.textContent = JSON.stringify(seen);
