// One task's details: what happened in the run, kept apart from what is only expected of it.

function taskCard(run, task) {
  const seconds = task.results.reduce((sum, result) => sum + result.seconds, 0);
  const [only] = task.results.length === 1 ? task.results : [];
  const facts = [
    task.operator,
    task.results.length > 1 && count(task.results.length, "instance"),
    only?.tries > 1 && `${only.tries} tries`,
    seconds && `${Math.round(seconds * 1000)} ms`,
  ];
  const instance = (result) =>
    h(
      "details",
      { open: result === worstOf(task.results) && "open" },
      h("summary", {}, dot(stateOf(result)), " ", result.name),
      resultSections(run, task, result),
    );
  return [
    task.findings.map((finding) => findingCard(finding, { linked: false, detailed: finding.rule !== "task-failed" })),
    task.gaps.map(gapCard),
    h(
      "article",
      { class: "card", id: "task" },
      h(
        "header",
        {},
        h("h2", {}, task.id),
        badge(only ? stateOf(only) : task.state),
        only?.cause && badge("gap", CAUSES[only.cause]),
        h("span", { class: "faint" }, facts.filter(Boolean).join(" · ")),
        h("code", { class: "faint push" }, task.place),
      ),
      only ? resultSections(run, task, only) : task.results.map(instance),
      task.expected && expectedSections(run, task.expected),
    ),
  ];
}

const columns = (left, right) => h("div", { class: "columns" }, h("div", {}, left), h("div", {}, right));
const tableLink = (run, uri) => h("p", { class: "places" }, link(route("lineage", { env: run.env, table: uri }), uri));

function expectedSections(run, { sql, reads, writes }) {
  const titles =
    DATA.command === "run"
      ? ["SQL, rendered but not sent", "Would read", "Would write"]
      : ["Rendered SQL", "Reads", "Writes"];
  const tables = (title, uris) =>
    uris.length &&
    section(
      title,
      uris.map((uri) => tableLink(run, uri)),
    );
  return columns(sql.length && section(titles[0], sql.map(sqlBlock)), [
    tables(titles[1], reads),
    tables(titles[2], writes),
  ]);
}

// A list, which is most often of rows, gets one item a line.
const readable = (value) =>
  Array.isArray(value) && value.length
    ? `[\n${value.map((item) => `  ${JSON.stringify(item)}`).join(",\n")}\n]`
    : JSON.stringify(value, null, 2);

function resultSections(run, task, result) {
  const block = (title, text) => text.trim() && section(title, h("pre", {}, text));
  const statement = ([sql, times]) => [sqlBlock(sql), times > 1 && faint(`sent ${times} times`)];
  const written = ([uri, effect]) => {
    const sample = run.samples.find((item) => item.uri === uri);
    const repeated = sample && effect === count(sample.total, "row");
    return h(
      "div",
      { class: "written" },
      tableLink(run, uri),
      !repeated && faint(effect),
      sample && sampleTable(sample, "when the dry run ended"),
    );
  };
  // A failure's finding stands just above, and its reason is its error.
  const isTold = result.error && task.findings.some((finding) => finding.message === errorText(result.error));
  const reason =
    result.state === "upstream_failed"
      ? "an upstream task failed"
      : !(result.state === "failed" && result.error) && result.reason;
  return [
    reason && h("p", { class: "reason" }, result.cause === "unconfirmed" && "It may fail only here: ", reason),
    result.error && !isTold && errorBlock(result.error),
    help(result.remedy),
    result.notes.map(faint),
    result.assumed.length && section("Assumed", bullets(result.assumed)),
    columns(
      [
        result.sql.length &&
          section("SQL", result.sql.map(statement), result.more_sql && faint(`and ${result.more_sql} more`)),
        block("The smallest failing input, to save as a test", result.case),
        block("Traceback", result.traceback),
        result.value !== null && block("Returned", readable(result.value)),
        block("Log", result.log),
      ],
      [
        result.reads.length &&
          section(
            "Read",
            result.reads.map((uri) => tableLink(run, uri)),
          ),
        result.writes.length && section("Wrote", result.writes.map(written)),
      ],
    ),
  ];
}
