// The lists of findings and of what was not checked.

const SCOPES = new Map(DATA.findings.map((finding, index) => [finding, DATA.scopes[index]]));
const RULES = new Map(Object.entries(DATA.rules));

function excerpt(finding) {
  const characters = [...finding.excerpt];
  const indent = finding.excerpt.length - finding.excerpt.trimStart().length;
  const caret = finding.column ? Math.max(indent, finding.column - 1) : characters.length;
  const [, culprit, rest] = characters.slice(caret).join("").match(/^([\p{L}\p{N}_]+|[^]?)([^]*)$/u);
  return h(
    "pre",
    { class: "excerpt" },
    h("span", { class: "number" }, finding.line),
    characters.slice(indent, caret).join(""),
    culprit && h("mark", {}, culprit),
    rest,
  );
}

function findingCard(finding, { linked = true, detailed = true } = {}) {
  const detail = ({ title, text }) =>
    h("details", {}, h("summary", {}, title), title.includes("SQL") ? sqlBlock(text) : h("pre", {}, text));
  const target = route("dags", { dag: finding.dag, env: finding.envs[0], task: finding.task });
  return h(
    "article",
    { class: `card finding ${finding.severity}` },
    h(
      "header",
      {},
      badge(finding.severity),
      h("code", { class: "rule", title: RULES.get(finding.rule) }, finding.rule),
      h("code", { class: "faint" }, place(finding)),
      linked && DAGS.has(finding.dag) && h("a", { class: "push", href: target }, "Show in the graph"),
    ),
    h("p", { class: "message" }, finding.message),
    finding.excerpt && excerpt(finding),
    SCOPES.get(finding).map((note) => h("p", { class: "faint" }, note)),
    finding.help && h("p", { class: "help" }, h("b", {}, "Help "), finding.help),
    detailed && finding.details.map(detail),
  );
}

function findingsView() {
  const hidden = DATA.baselined && empty(`The baseline hides ${count(DATA.baselined, "finding")}.`);
  if (!DATA.findings.length) return h("main", { class: "page" }, empty("No findings."), hidden);
  const errorsFirst = [...DATA.findings].sort((a, b) => a.severity.localeCompare(b.severity));
  const text = (item) => [item.severity, item.rule, item.message, item.path, item.dag, item.task].join(" ");
  return h("main", { class: "page" }, searchable("finding", errorsFirst, text, (item) => findingCard(item)), hidden);
}

function gapCard([reason, gaps]) {
  const where = (gap) => {
    const text = [place(gap), gap.task].filter(Boolean).join("  ");
    return text && h("li", {}, DAGS.has(gap.dag) ? link(route("dags", { dag: gap.dag, task: gap.task }), text) : text);
  };
  return h(
    "details",
    { class: "card gap" },
    h("summary", {}, badge("gap", gaps.length), " ", reason),
    h("ul", { class: "places" }, gaps.map(where)),
  );
}

function gapsView() {
  const groups = [...groupBy(DATA.gaps, (gap) => gap.reason)].sort((a, b) => b[1].length - a[1].length);
  const text = ([reason, gaps]) => [reason, ...gaps.map((gap) => `${gap.path} ${gap.dag}`)].join(" ");
  return h(
    "main",
    { class: "page" },
    groups.length ? searchable("reason", groups, text, gapCard) : empty("Nothing was left unchecked."),
  );
}
