// The header, and the view that the address names.

const VERDICT = { error: "failed", passed: "success" }[DATA.verdict] ?? DATA.verdict;
const VIEWS = new Map([
  ["findings", ["Findings", findingsView, DATA.findings.length]],
  ["dags", ["DAGs", dagsView, DAGS.size]],
  ["lineage", ["Lineage", lineageView]],
  ["gaps", ["Not checked", gapsView, DATA.gaps.length]],
]);
if (DATA.changes) {
  const differing = DATA.changes.diffs.filter((diff) => OUTCOMES[diff.outcome] === "warning");
  VIEWS.set("changes", ["Data changes", changesView, differing.length]);
}

function masthead(current) {
  const total = DATA.summary;
  const runs = RUNS.filter((run) => run.run).length;
  const unrun = DAGS.size > total.dags && `; ${count(DAGS.size - total.dags, "more DAG")} could not run`;
  const unit = DATA.command === "run" ? "task" : "file";
  const figure = (state, number, text) =>
    h("span", { class: `figure ${number ? state : "idle"}` }, h("b", {}, String(number)), text);
  const tab = ([name, [title, , size]]) =>
    h("a", { href: route(name), "aria-current": name === current && "true" }, title, size && h("small", {}, size));
  return h(
    "header",
    { class: "masthead" },
    h("h1", {}, dot(VERDICT), `dagtest ${DATA.command}`),
    h("p", { class: "faint" }, DATA.subject, runs > total.dags && `, over ${count(runs, "run")}`, unrun),
    h(
      "p",
      { class: "push figures" },
      figure("success", total.passed, `${unit}${total.passed === 1 ? "" : "s"} passed`),
      total.assumed && figure("assumed", total.assumed, "of them on assumptions"),
      figure("failed", total.failed, "failed"),
      total.skipped && figure("skipped", total.skipped, "skipped"),
      DATA.command === "run" && total.errors > total.failed && figure("error", total.errors, "errors"),
      total.warnings && figure("warning", total.warnings, total.warnings === 1 ? "warning" : "warnings"),
      figure("gap", total.not_checked, "not checked"),
    ),
    h("nav", { class: "tabs", "aria-label": "View" }, [...VIEWS].map(tab)),
  );
}

const app = document.body.appendChild(h("div", { class: "app" }));

const FIRST_VIEW = DATA.findings.length ? "findings" : DATA.changes ? "changes" : "dags";
// The reader's place in each entry of the browser's history.
const places = new Map();
let shown = null;

function render() {
  const parameters = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const view = parameters.view ?? FIRST_VIEW;
  const content = VIEWS.get(view)?.[1](parameters) ?? h("main", { class: "page" }, notice(`view ${view}`));
  const [previous, left] = [shown, readPlace()];
  if (previous) places.set(previous.entry, left);
  if (!history.state) history.replaceState(`${Date.now()} ${places.size}`, "");
  shown = { view, entry: history.state };
  app.replaceChildren(masthead(view), h("div", { class: "view" }, content));
  app.querySelector("main").tabIndex = -1;
  // A graph gets its size in a microtask, and scrolling must wait for that.
  queueMicrotask(() => {
    if (places.has(shown.entry)) return returnTo(places.get(shown.entry));
    if (previous) moveOnFrom(left, previous.view === view);
    const list = app.querySelector("aside .rows");
    const row = list?.querySelector("[aria-current]");
    const offset = row && row.getBoundingClientRect().top - list.getBoundingClientRect().top;
    if (row && (offset < 0 || offset > list.clientHeight - row.offsetHeight))
      list.scrollBy(0, offset - list.clientHeight / 2);
  });
}

history.scrollRestoration = "manual";
document.title = `dagtest ${DATA.command}: ${STATES[VERDICT][1]}`;
addEventListener("hashchange", render);
render();
