// The list of findings.

const SCOPES = new Map(DATA.findings.map((finding, index) => [finding, DATA.scopes[index]]));
const RULES = new Map(Object.entries(DATA.rules));

function excerpt(finding) {
  const characters = [...finding.excerpt];
  const indent = finding.excerpt.length - finding.excerpt.trimStart().length;
  const caret = finding.column ? Math.max(indent, finding.column - 1) : characters.length;
  const [, culprit, rest] = characters
    .slice(caret)
    .join("")
    .match(/^([\p{L}\p{N}_]+|[^]?)([^]*)$/u);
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
  const target = linked && homeOf(finding);
  return h(
    "article",
    { class: `card finding ${finding.severity}` },
    h(
      "header",
      {},
      badge(finding.severity),
      h("code", { class: "rule", title: RULES.get(finding.rule) }, finding.rule),
      h("code", { class: "faint" }, place(finding)),
      target && h("a", { class: "push", href: target }, "Show in the graph"),
    ),
    h("p", { class: "message" }, finding.message),
    finding.excerpt && excerpt(finding),
    SCOPES.get(finding).map(faint),
    help(finding.help),
    detailed && finding.details.map(detail),
  );
}

function findingsView() {
  const hidden = DATA.baselined && empty(`The baseline hides ${count(DATA.baselined, "finding")}.`);
  if (!DATA.findings.length) return h("main", { class: "page" }, empty("No findings."), hidden);
  const errorsFirst = [...DATA.findings].sort((a, b) => a.severity.localeCompare(b.severity));
  const text = (item) =>
    [item.severity, item.rule, item.message, item.path, item.dag, item.task, item.affects, item.other_tasks].join(" ");
  return h(
    "main",
    { class: "page" },
    searchable("finding", errorsFirst, text, (item) => findingCard(item)),
    hidden,
  );
}
