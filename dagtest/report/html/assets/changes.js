// How the written data differs between two commits.

const OUTCOMES = { changed: "warning", added: "warning", removed: "warning", not_compared: "gap", same: "success" };

function diffRows(diff, { before, after }) {
  const row = (mark, kind, cells, other, absent) => {
    const differs = (index) => other && JSON.stringify(cells[index]) !== JSON.stringify(other[index]);
    const shown = (name, index) =>
      cell(absent.includes(name) ? "" : cells[index], differs(index) ? { class: "differs" } : {});
    return cells && h("tr", { class: `diff ${kind}` }, h("td", {}, mark), diff.columns.map(shown));
  };
  return [
    row("−", "failed", before, after, diff.added_columns),
    row("+", "success", after, before, diff.removed_columns),
  ];
}

function diffCard(diff) {
  const total = diff.changed_rows + diff.added_rows + diff.removed_rows;
  const caption = diff.rows.length < total && `first ${diff.rows.length} of ${count(total, "row")} that differ`;
  const writer = DAGS.has(diff.dag) ? link(route("dags", { dag: diff.dag, env: diff.env }), diff.dag) : diff.dag;
  return h(
    "article",
    { class: `card finding ${OUTCOMES[diff.outcome]}` },
    h(
      "header",
      {},
      h("h2", {}, diff.uri),
      h("span", { class: "faint" }, "by ", writer, diff.env !== "default" && ` in ${diff.env}`),
    ),
    h("p", { class: "message" }, diff.headline),
    diff.notes.map(faint),
    diff.rows.length &&
      figureOf(
        ["", ...diff.columns],
        diff.rows.map((row) => diffRows(diff, row)),
        caption,
      ),
  );
}

function changesView() {
  const order = Object.keys(OUTCOMES);
  const diffs = [...DATA.changes.diffs].sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  const text = (diff) => [diff.uri, diff.dag, diff.headline].join(" ");
  return h(
    "main",
    { class: "page" },
    h("h2", {}, DATA.changes.conclusion),
    diffs.length && searchable("output", diffs, text, diffCard),
  );
}
