// Each DAG in each environment and run, with the findings and gaps that concern it.

const RUNS = DATA.dags.flatMap(({ runs, ...dag }) => runs.map((run) => ({ ...dag, ...run })));
const DAGS = groupBy(RUNS, (run) => run.id);

const isAbout = (item, run, task) =>
  [[item.dag, item.task], ...(item.other_tasks ?? [])].some(
    ([dagId, taskId]) => dagId === run.id && taskId === task.id,
  );
const stateOf = (result) => (result.state === "success" && result.assumed.length ? "assumed" : result.state);
const hasFailed = (task) => task.results.some((result) => result.state === "failed");

function concerns(finding, run) {
  if (finding.envs.length && !finding.envs.includes(run.env)) return false;
  if (finding.rule === "task-failed") return run.tasks.some((task) => isAbout(finding, run, task) && hasFailed(task));
  const named = [finding.dag, ...finding.other_tasks.map(([dagId]) => dagId)];
  if (named.includes(run.id)) return true;
  return finding.dag
    ? finding.affects.includes(run.path) && DAGS.get(finding.dag)?.[0].path !== run.path
    : [finding.path, ...finding.affects].includes(run.path);
}

const GAPS = groupBy(
  DATA.gaps.filter((gap) => !gap.run),
  (gap) => (gap.dag ? `dag ${gap.dag}` : `file ${gap.file ?? gap.path}`),
);

function annotate(run) {
  run.findings = DATA.findings.filter((finding) => concerns(finding, run));
  run.gaps = [`dag ${run.id}`, `file ${run.path}`].flatMap((key) => GAPS.get(key) ?? []);
  run.written = new Set(
    run.tasks.flatMap((task) => task.results.flatMap((result) => result.writes.map(([uri]) => uri))),
  );
  const resting = DATA.command === "run" ? "idle" : "checked";
  for (const task of run.tasks) {
    task.findings = run.findings.filter((finding) => isAbout(finding, run, task));
    task.gaps = run.gaps.filter((gap) => isAbout(gap, run, task));
    const states = [...task.results.map(stateOf), ...task.findings.map((item) => item.severity)];
    const isCircular = run.cycle.includes(task.id);
    task.state = worst([...states, isCircular && "error", task.gaps.length && "gap", !task.results.length && resting]);
  }
  const states = [...run.tasks.map((task) => task.state), ...run.findings.map((finding) => finding.severity)];
  run.state = worst([...states, run.gaps.length && "gap", resting]);
}
RUNS.forEach(annotate);

// The files that gave no DAG, because of an error or because something is lacking here.
const LOADED = new Set(RUNS.map((run) => run.path));
const BROKEN_FILES = DATA.files
  .filter((path) => !LOADED.has(path))
  .map((path) => {
    const findings = DATA.findings.filter((finding) => [finding.path, ...finding.affects].includes(path));
    const gaps = DATA.gaps.filter((gap) => (gap.file ?? gap.path) === path);
    return {
      path,
      findings,
      gaps,
      tasks: [],
      state: worst([...findings.map((item) => item.severity), gaps.length && "gap"]),
    };
  })
  .filter((file) => file.state);

const rank = (item) => Object.keys(STATES).indexOf(item.state);
const worstOf = (items) => items.reduce((a, b) => (rank(b) < rank(a) ? b : a), items[0]);
const addressOf = (run, task) => route("dags", { dag: run.id, env: run.env, run: run.run, task });

function homeOf(finding) {
  const run = DAGS.get(finding.dag)?.find((each) => each.findings.includes(finding));
  if (!run) return null;
  const task = run.tasks.find((each) => each.id === finding.task);
  return addressOf(run, task?.id ?? run.cycle[0]);
}
