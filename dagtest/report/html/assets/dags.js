// The list of DAGs, and one run of one DAG.

const DAG_LIST = [...[...DAGS.values()].map(worstOf), ...BROKEN_FILES].sort(
  (a, b) => rank(a) - rank(b) || byName(a.id ?? a.path, b.id ?? b.path),
);
const MAX_MATCHING_TASKS = 20;

function dagsView(parameters) {
  if (!DAG_LIST.length) return h("main", { class: "page" }, empty("No DAG was loaded."));
  const isNamed = (item) => (parameters.dag ? item.id === parameters.dag : !item.id && item.path === parameters.file);
  const entry = parameters.dag || parameters.file ? DAG_LIST.find(isNamed) : DAG_LIST[0];
  const text = (item) => [item.id, item.path, STATES[item.state][1], ...item.tasks.map((task) => task.id)].join(" ");
  const row = (item, words) => dagRows(item, words, item === entry, parameters.task);
  const absent = () => notice(parameters.dag ? `DAG ${parameters.dag}` : `failing file ${parameters.file}`);
  return [
    h("aside", {}, searchable(BROKEN_FILES.length ? "DAG or file" : "DAG", DAG_LIST, text, row, entry)),
    h("main", {}, !entry ? absent() : entry.id ? dagPage(DAGS.get(entry.id), parameters) : filePage(entry)),
  ];
}

// A DAG's row and, where the search found it by its tasks, theirs.
function dagRows(item, words, isCurrent, currentTask) {
  const runs = DAGS.get(item.id)?.filter((run) => run.run) ?? [];
  const results = runs.flatMap((run) => run.tasks.flatMap((task) => task.results)).length;
  const size =
    runs.length > 1 ? `${count(results, "task")} in ${runs.length} runs` : runs.length && count(results, "task");
  const note = item.id ? size || (DATA.command === "run" && "could not run") : "no DAG was loaded";
  const href = route("dags", item.id ? { dag: item.id } : { file: item.path });
  const name = h("span", {}, breakable(item.id ?? item.path), note && h("small", {}, note));
  const own = `${item.id} ${item.path} ${STATES[item.state][1]}`;
  const tasks = hasAll(own, words) ? [] : item.tasks.filter((task) => hasAll(`${own} ${task.id}`, words));
  const taskRow = (task) =>
    h(
      "a",
      {
        class: "match",
        href: addressOf(item, task.id),
        "aria-current": isCurrent && task.id === currentTask && "true",
      },
      dot(task.state),
      h("span", {}, breakable(task.id)),
    );
  return [
    h("a", { href, "aria-current": isCurrent && "true" }, dot(item.state), name),
    tasks.slice(0, MAX_MATCHING_TASKS).map(taskRow),
  ];
}

const filePage = (file) => [
  h("header", {}, h("h2", {}, file.path), badge(file.state, "no DAG was loaded")),
  file.findings.map((finding) => findingCard(finding, { linked: false })),
  file.gaps.map(gapCard),
];

function dagPage(versions, parameters) {
  const absent = [];
  const narrowed = (items, key, noun) => {
    const name = key === "id" ? parameters.task : parameters[key];
    const matches = items.filter((item) => item[key] === name);
    if (name && !matches.length) absent.push(`${noun} ${name} of ${versions[0].id}`);
    return worstOf(matches.length ? matches : items);
  };
  const { env } = narrowed(versions, "env", "environment");
  const runs = versions.filter((version) => version.env === env);
  const withTask = runs.filter((each) => each.tasks.some((task) => task.id === parameters.task && task.results.length));
  const run = narrowed(parameters.run || !withTask.length ? runs : withTask, "run", "run");
  const task = narrowed(run.tasks, "id", "task");
  if (absent.length) return [absent.map(notice), link(route("dags", { dag: run.id }), `Open ${run.id}`)];
  const inEnvironment = (name) => {
    const hasTask = versions.some((each) => each.env === name && each.tasks.some((other) => other.id === task?.id));
    return route("dags", { dag: run.id, env: name, task: hasTask && task.id });
  };
  const ofNoTask = (kind) => run[kind].filter((item) => !run.tasks.some((each) => each[kind].includes(item)));
  return [
    h(
      "header",
      {},
      h("h2", {}, run.id),
      envSwitch([...new Set(versions.map((item) => item.env))], env, inEnvironment),
      DATA.command === "run" && !run.run && badge(run.state, "could not run"),
      h("p", { class: "faint push" }, h("code", {}, run.path), ` · schedule: ${run.schedule} · ${run.run || run.date}`),
    ),
    runs.length > 1 && runSwitch(runs, run, task),
    dagPicture(run, task),
    run.notes.map(faint),
    ofNoTask("findings").map((finding) => findingCard(finding, { linked: false })),
    ofNoTask("gaps").map(gapCard),
    task && taskCard(run, task),
    run.variables.length && h("article", { class: "card" }, section("Variables that this run set", variablesOf(run))),
    run.probes.length &&
      h("article", { class: "card", id: "probes" }, h("h2", {}, "Probes"), run.probes.map(probeSection)),
  ];
}

function runSwitch(runs, current, task) {
  const option = (run) =>
    h("a", { href: addressOf(run, task?.id), "aria-current": run === current && "true" }, dot(run.state), run.run);
  return oneTabStop(h("nav", { class: "runs", "aria-label": "Run" }, runs.map(option)));
}

const variablesOf = (run) =>
  bullets(run.variables.map(([name, value]) => (value === null ? `${name} was deleted` : `${name} = ${value}`)));

function probeSection({ probe, faults, not_judged: unjudged }) {
  const found = faults.some((fault) => fault.is_certain) ? "error" : "warning";
  const outcome = faults.length
    ? badge(found, count(faults.length, "fault"))
    : unjudged.length
      ? badge("gap", "not judged")
      : badge("success");
  const told = (fault) => [
    h("p", { class: "reason" }, h("code", {}, fault.task), `: ${fault.message}`),
    fault.evidence.map((evidence) =>
      h("div", {}, faint(evidence.title), sampleTable(evidence, `in the run ${fault.run}`)),
    ),
  ];
  return h(
    "section",
    { class: "probe" },
    h("header", {}, h("b", {}, probe), outcome),
    faults.map(told),
    unjudged.map(faint),
  );
}

function dagPicture(run, current) {
  const tasks = new Map(run.tasks.map((task) => [task.id, task]));
  const describe = (node) => {
    const task = node.kind === "task" && node.owner === run.id && tasks.get(node.name);
    if (task) {
      const nextInCycle = run.cycle.includes(task.id) && run.cycle[run.cycle.indexOf(task.id) + 1];
      return { id: task.id, state: task.state, href: addressOf(run, task.id), selected: task === current, nextInCycle };
    }
    const [dag, id] = node.kind === "task" ? [node.owner, node.name] : [node.kind === "dag" && node.name];
    const others = DAGS.get(dag)?.filter((other) => other.env === run.env) ?? [];
    const started = others.find((other) => other.started_by?.join() === [run.id, run.run].join());
    return { href: others.length > 0 && route("dags", { dag, env: run.env, run: started?.run, task: id }) };
  };
  const row = (task) =>
    h(
      "a",
      { href: addressOf(run, task.id), "aria-current": task === current && "true" },
      dot(task.state),
      h("span", {}, task.id),
    );
  // As in the header, each instance of a mapped task counts.
  const isFlagged = (task) => ["error", "warning"].includes(task.state);
  const counted = run.tasks.flatMap((task) => [
    task.results.map(stateOf),
    (isFlagged(task) || !task.results.length) && task.state,
  ]);
  const label = (state) => ({ error: "with errors", warning: "with warnings" })[state] ?? STATES[state][1];
  const states = [...groupBy(counted.flat().filter(Boolean), (state) => state)];
  return [
    drawPicture(run.picture, describe),
    run.picture.problem &&
      h(
        "div",
        { class: "card list" },
        searchable("task", run.tasks, (task) => task.id, row),
      ),
    h(
      "p",
      { class: "legend" },
      states.map(([state, group]) => h("span", {}, dot(state), `${group.length} ${label(state)}`)),
    ),
  ];
}
