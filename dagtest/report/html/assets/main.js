// The header, and the view that the address names.

const VERDICT = { error: "failed", passed: "success" }[DATA.verdict] ?? DATA.verdict;
const VIEWS = new Map([
  ["findings", ["Findings", findingsView, DATA.findings.length]],
  ["dags", ["DAGs", dagsView, DAGS.size]],
  ["lineage", ["Lineage", lineageView]],
  ["gaps", ["Not checked", gapsView, DATA.gaps.length]],
]);

function masthead(current) {
  const total = DATA.summary;
  const unit = DATA.command === "run" ? "task" : "file";
  const figure = (state, number, text) =>
    h("span", { class: `figure ${number ? state : "idle"}` }, h("b", {}, String(number)), text);
  const tab = ([name, [title, , size]]) =>
    h("a", { href: route(name), "aria-current": name === current && "true" }, title, size && h("small", {}, size));
  return h(
    "header",
    { class: "masthead" },
    h("h1", {}, dot(VERDICT), `dagtest ${DATA.command}`),
    h("p", { class: "faint" }, DATA.subject),
    h(
      "p",
      { class: "push" },
      figure("success", total.passed, `${unit}${total.passed === 1 ? "" : "s"} passed`),
      figure("failed", total.failed, "failed"),
      total.skipped && figure("skipped", total.skipped, "skipped"),
      total.warnings && figure("warning", total.warnings, total.warnings === 1 ? "warning" : "warnings"),
      figure("gap", total.not_checked, "not checked"),
    ),
    h("nav", { class: "tabs" }, [...VIEWS].map(tab)),
  );
}

const app = document.body.appendChild(h("div", { class: "app" }));

function render() {
  const parameters = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const view = VIEWS.has(parameters.view) ? parameters.view : DATA.findings.length ? "findings" : "dags";
  const listScroll = app.querySelector("aside .rows")?.scrollTop ?? 0;
  app.replaceChildren(masthead(view), h("div", { class: "view" }, VIEWS.get(view)[1](parameters)));
  app.querySelector("aside .rows")?.scrollTo(0, listScroll);
  app.querySelector("aside [aria-current]")?.scrollIntoView({ block: "nearest" });
}

document.title = `dagtest ${DATA.command}: ${STATES[VERDICT][1]}`;
addEventListener("hashchange", render);
render();
