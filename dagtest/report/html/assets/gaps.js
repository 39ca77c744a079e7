// What was not checked, and what passed only on assumptions.

const CAUSES = {
  outside: "needs something outside",
  missing: "something is missing",
  unsupported: "dagtest cannot do it",
  unconfirmed: "unconfirmed error",
  upstream: "waits for another task",
};

const gapCard = (gap) =>
  h(
    "article",
    { class: "card finding gap" },
    h("header", {}, badge("gap"), faint(CAUSES[gap.cause]), h("code", { class: "faint" }, place(gap))),
    h("p", { class: "reason" }, gap.reason),
    gap.error && errorBlock(gap.error),
    help(gap.remedy),
  );

function whereItem(item) {
  const runs = DAGS.get(item.dag) ?? [];
  const name = [item.dag, item.instance ?? item.task, runs.length > 1 && item.run].filter(Boolean).join(" · ");
  const task = runs.some((run) => run.tasks.some((each) => each.id === item.task)) && item.task;
  const file = BROKEN_FILES.find((each) => each.path === (item.file ?? item.path))?.path;
  const href = runs.length
    ? route("dags", { dag: item.dag, env: item.env, run: item.run, task })
    : file && route("dags", { file });
  const text = [name, place(item)].filter(Boolean).join("  ") || "the repository";
  return h("li", {}, href ? link(href, text) : text, item.error && errorBlock(item.error), faint(item.remedy));
}

function reasonCard([reason, items]) {
  const { cause, remedy, state = "gap" } = items[0];
  const shared = items.every((item) => item.remedy === remedy);
  return h(
    "details",
    { class: `card reasons ${state}` },
    h(
      "summary",
      {},
      badge(state, items.length),
      " ",
      reason,
      cause && h("small", { class: "faint" }, ` · ${CAUSES[cause]}`),
    ),
    shared && help(remedy),
    h(
      "ul",
      { class: "places" },
      items.map((item) => whereItem(shared ? { ...item, remedy: null } : item)),
    ),
  );
}

const byReason = (items) => [...groupBy(items, (item) => item.reason)].sort((a, b) => b[1].length - a[1].length);

const assumptionsOf = (run) =>
  run.tasks.flatMap((task) =>
    task.results
      .filter((result) => result.state === "success")
      .flatMap(({ name, assumed }) =>
        assumed.map((reason) => ({
          reason,
          state: "assumed",
          dag: run.id,
          env: run.env,
          run: run.run,
          task: task.id,
          instance: name,
        })),
      ),
  );

function gapsView() {
  const text = ([reason, gaps]) =>
    [reason, CAUSES[gaps[0].cause], ...gaps.map((gap) => [gap.path, gap.file, gap.dag, gap.task].join(" "))].join(" ");
  const step = ({ tasks, reason, remedy }) => `${count(tasks, "task")}: ${reason}; ${remedy}`;
  const assumed = byReason(RUNS.flatMap(assumptionsOf));
  return h(
    "main",
    { class: "page" },
    DATA.gaps.length
      ? searchable("reason", byReason(DATA.gaps), text, reasonCard)
      : empty("Nothing was left unchecked."),
    assumed.length && [
      h("h2", {}, `${count(DATA.summary.assumed, "task")} passed on assumptions`),
      assumed.map(reasonCard),
    ],
    DATA.next_steps.length && [
      h("h2", {}, "To check more"),
      h("div", { class: "card" }, bullets(DATA.next_steps.map(step))),
    ],
  );
}
