// The list of tables, the flow around one, and who writes and reads it.

const collides = (table) => table.written_in.length > 1;

function lineageView(parameters) {
  const known = DATA.lineage.filter((item) => item.tables.length);
  if (!known.length) return h("main", { class: "page" }, empty("No task is known to read or write a table."));
  const { env, flows, tables } = known.find((item) => item.env === parameters.env) ?? known[0];
  const list = [...tables].sort((a, b) => collides(b) - collides(a) || byName(a.uri, b.uri));
  const named = groupBy(tables, (item) => item.uri);
  const find = (uri, server) => named.get(uri)?.find((item) => item.server === server) ?? named.get(uri)?.[0];
  const table = find(parameters.table, parameters.server) ?? list[0];
  if (parameters.table && table.uri !== parameters.table) {
    return h(
      "main",
      { class: "page" },
      notice(`table ${parameters.table} in ${env}`),
      link(route("lineage", { env }), "All tables"),
    );
  }
  const text = (item) =>
    [item.uri, ...[...item.writers, ...item.readers].map((user) => `${user.dag} ${user.task}`)].join(" ");
  const hrefOf = (item, name = env) => route("lineage", { env: name, table: item.uri, server: item.server });
  const row = (item) =>
    h(
      "a",
      { href: hrefOf(item), "aria-current": item === table && "true" },
      collides(item) && dot("warning"),
      h("span", {}, breakable(item.label), h("small", {}, item.home)),
    );
  const describe = (node) => {
    if (node.kind === "task") return { href: route("dags", { dag: node.owner, env, task: node.name }) };
    const item = find(node.name, node.owner);
    return { href: hrefOf(item), selected: item === table, state: collides(item) ? "warning" : null };
  };
  const inEnvironment = (name) => {
    const isThere = known.find((item) => item.env === name).tables.some((item) => item.uri === table.uri);
    return isThere ? hrefOf(table, name) : route("lineage", { env: name });
  };
  const collisions = tables.filter(collides).length;
  return [
    h("aside", { class: "wide" }, searchable("table", list, text, row, table)),
    h(
      "main",
      {},
      parameters.env && parameters.env !== env && notice(`table in the environment ${parameters.env}`),
      h(
        "header",
        {},
        h("h2", {}, "Lineage"),
        envSwitch(
          known.map((item) => item.env),
          env,
          inEnvironment,
        ),
      ),
      drawPicture(flows[table.flow], describe),
      h(
        "p",
        { class: "legend" },
        collisions && h("span", {}, dot("warning"), `${collisions} written by more than one environment`),
      ),
      tableCard(table, env),
    ),
  ];
}

function tableCard(table, env) {
  const task = (item) => h("li", {}, link(route("dags", { ...item, env }), `${item.dag} · ${item.task}`));
  const users = (title, items) =>
    h(
      "div",
      {},
      section(title, items.length ? h("ul", { class: "places" }, items.map(task)) : "No task in this report."),
    );
  const samples = RUNS.filter((run) => run.env === env && run.written.has(table.uri)).flatMap((run) =>
    run.samples
      .filter((item) => item.uri === table.uri)
      .map((item) => sampleTable(item, `after ${run.id}, ${run.run}`)),
  );
  return h(
    "article",
    { class: "card", id: "table" },
    h(
      "header",
      {},
      h("h2", {}, table.uri),
      table.server && h("span", { class: "faint" }, `on ${table.server}`),
      collides(table) && badge("warning", `collision: written in ${table.written_in.join(" and ")}`),
    ),
    h("div", { class: "columns" }, users("Written by", table.writers), users("Read by", table.readers)),
    samples.length && section("Rows", samples),
  );
}
