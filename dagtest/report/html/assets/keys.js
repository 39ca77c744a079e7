// Keyboard use, and keeping the reader's place when the page is drawn again.

const STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity };

// Tab stops once in a list or a graph, at its current link. The arrow keys move among the rest.
function oneTabStop(group) {
  const links = [...group.querySelectorAll("a[href]")];
  const stopAt = (chosen) => links.forEach((each) => each.setAttribute("tabindex", each === chosen ? 0 : -1));
  stopAt(links.findLast((each) => each.hasAttribute("aria-current")) ?? links[0]);
  group.onkeydown = (event) => {
    const index = links.indexOf(event.target);
    if (index < 0 || !(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = links[Math.max(0, Math.min(links.length - 1, index + STEPS[event.key]))];
    stopAt(next);
    next.focus();
  };
  return group;
}

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || event.target.matches("input") || !search) return;
  event.preventDefault();
  search.select();
  search.focus();
});

const REGIONS = [".tabs", "aside", ".switch", ".runs", ".canvas", "main"];
const SCROLLERS = ["main", "aside .rows", "html"];
const controlsOf = (region) => [...document.querySelectorAll(`${region} :is(a[href], summary, button, input)`)];

function readPlace() {
  const active = document.activeElement;
  const region = REGIONS.find((selector) => active.closest(selector));
  return {
    region,
    href: active.getAttribute("href"),
    index: region && controlsOf(region).indexOf(active),
    open: [...document.querySelectorAll("details")].map((details) => details.open),
    scrolls: SCROLLERS.map((selector) => document.querySelector(selector)?.scrollTop ?? 0),
  };
}

const scrollLike = (place, selector) =>
  document.querySelector(selector)?.scrollTo(0, place.scrolls[SCROLLERS.indexOf(selector)]);

function returnTo(place) {
  document.querySelectorAll("details").forEach((details, index) => (details.open = place.open[index] ?? details.open));
  SCROLLERS.forEach((selector) => scrollLike(place, selector));
  const control = place.region && controlsOf(place.region)[place.index];
  (control || document.querySelector("main")).focus({ preventScroll: true });
}

// After a link in a list, a switch or a graph, the focus stays there. After any other, it goes to what was opened.
function moveOnFrom(place, isSameView) {
  const stays = place.region === ".tabs" || (isSameView && place.region && place.region !== "main");
  const controls = stays ? controlsOf(place.region) : [];
  const control =
    controls.find((each) => each.getAttribute("href") === place.href) ??
    controls.findLast((each) => each.hasAttribute("aria-current"));
  if (isSameView) scrollLike(place, "aside .rows");
  else scrollTo(0, 0);
  if (control && place.region !== "aside") scrollLike(place, "main");
  const opened = document.querySelector("main .node[aria-current]") ?? document.querySelector("main");
  (control ?? opened).focus({ preventScroll: true });
}
