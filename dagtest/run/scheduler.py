"""Takes a run's tasks one at a time, each after all of its upstream."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dagtest.airflow.gates import Stop, TriggerRules
from dagtest.airflow.history import held_by_past
from dagtest.airflow.loops import carry_over, enclosing_loop, forget_iteration, goes_on
from dagtest.airflow.mapping import UnknownLength, count_instances, is_decision, operator_name
from dagtest.airflow.state import RETURN_KEY, SKIP_KEY, UNMAPPED, ActiveRun
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import TaskResult
from dagtest.run.clock import real_monotonic
from dagtest.run.inputs import TaskInputs
from dagtest.run.stubs import apply_stub

if TYPE_CHECKING:
    from dagtest.run.runner import DryRun

_FAILED = ("failed", "upstream_failed")
_MAX_UNFINISHED = 20
_MAX_NAMED = 3


class Scheduler:
    def __init__(self, dry_run: "DryRun", run: ActiveRun, start: float) -> None:
        self._dry_run, self._executor, self._run = dry_run, dry_run.executor, run
        self._gates = TriggerRules(run, go_on=dry_run.request.assume)
        self._origin = start - real_monotonic()
        self._delays: dict[str, float] = {}
        """The virtual seconds that had passed when each task ended. Tasks that run side by side share none."""
        self._stopped = False

    def execute(self) -> None:
        run = self._run
        self._executor.begin(run)
        self._expand_literals(run.dag.tasks)
        order = [task for task in _in_order(run.dag) if task.task_id not in run.absent]
        for task in order:
            self._schedule(task)
            if goes_on(run, task):
                self._repeat(task, order)
        states = {result.state for task in _leaves(run.dag) for result in run.results.get(task.task_id, {}).values()}
        is_partial = "not_run" in states or (self._dry_run.request.assume and any(map(run.has_not_run, run.results)))
        run.state = "failed" if states.intersection(_FAILED) else "not_run" if is_partial else "success"
        self._executor.end(run)
        if run.state != "not_run" and not run.absent:
            self._call_back()

    def _expand_literals(self, tasks: Iterable[Any]) -> None:
        """Airflow does this when it creates the run, which changes how those tasks are skipped."""
        for task in tasks:
            with suppress(UnknownLength):
                self._create_instances(task, count_instances(self._run, task))

    def _repeat(self, gate: Any, order: list[Any]) -> None:
        run, loop = self._run, enclosing_loop(gate)
        members = {task.task_id for task in loop}
        body, loop_id = [task for task in order if task.task_id in members], loop.group_id
        while goes_on(run, gate):
            run.iterations[loop_id] = run.iterations.get(loop_id, 1) + 1
            earlier, delay = forget_iteration(run, (task.task_id for task in body)), self._delays[gate.task_id]
            self._executor.next_iteration(run, list(earlier))
            self._expand_literals(body)
            for task in body:
                self._schedule(task, delay)
                carry_over(earlier[task.task_id], next(iter(run.results[task.task_id].values())))
        run.results[gate.task_id][UNMAPPED].notes.append(f"{run.iterations[loop_id]} iterations")

    def _schedule(self, task: Any, least_delay: float = 0) -> None:
        run = self._run
        delay = max([least_delay, *(self._delays.get(task_id, 0) for task_id in task.upstream_task_ids)])
        self._delays[task.task_id] = delay
        nearest = (each for parent in sorted(task.upstream_task_ids) for each in self._unfinished_up_to(parent))
        run.unfinished[task.task_id] = tuple(dict.fromkeys(nearest))[:_MAX_UNFINISHED]
        stop = self._expand(task)
        run.results[task.task_id] = results = {}
        for map_index in run.indexes(task.task_id):
            result = TaskResult(
                task=task.task_id,
                map_index=map_index,
                state="success",
                operator=operator_name(task),
                location=run.loaded.location(run.dag, task.task_id),
                upstream=sorted(task.upstream_task_ids),
            )
            self._decide(task, result, stop or self._gate(task, map_index), delay)
            results[map_index] = result
            self._executor.settle(run, task.task_id, map_index, result.state)
            self._stopped |= result.state == "failed" and _fails_fast(run.dag)
            self._note_shortfall(task, result)

    def _unfinished_up_to(self, task_id: str) -> tuple[str, ...]:
        own = [task_id] if task_id in self._run.shortfalls else []
        return (*own, *self._run.unfinished.get(task_id, ()))

    def _note_shortfall(self, task: Any, result: TaskResult) -> None:
        run, name = self._run, task.task_id
        if result.state == "not_run":
            taken = "each side of it runs" if is_decision(task) else "is taken to succeed"
            reason = f"{name} did not run, {'so' if is_decision(task) else 'and'} {taken}"
            run.shortfalls[name] = Obstacle("unconfirmed", reason, f"stub that with --stub {name}", name)
        elif name in run.doubts and is_decision(task):
            run.shortfalls[name] = run.doubts[name]

    def _gate(self, task: Any, map_index: int) -> Stop | None:
        stop = "skipped" if self._stopped and not task.is_teardown else self._gates.stop(task, map_index)
        return stop if isinstance(stop, str) else held_by_past(self._dry_run.runs.values(), self._run, task) or stop

    def _expand(self, task: Any) -> Stop | None:
        """Create a mapped task's instances, or else return the state of the one that stands for them."""
        run = self._run
        if task.task_id in run.counts or not task.get_needs_expansion():
            return None
        # In a mapped group, whether an instance runs depends on its own share of the group.
        in_group = task.get_closest_mapped_task_group() is not None
        stop = self._gate(task, UNMAPPED)
        if stop and not isinstance(stop, Obstacle) and not (in_group and run.counts.keys() & task.upstream_task_ids):
            return stop
        try:
            count = count_instances(run, task)
        except UnknownLength as unknown:
            return self._expand_without(task, unknown.task_id, stop)
        self._create_instances(task, count)
        return None if count else "skipped"

    def _expand_without(self, task: Any, task_id: str, stop: Stop | None) -> Stop | None:
        """The task that was to give the list has left none."""
        run, xcoms = self._run, self._dry_run.xcoms
        if not (task_id in run.absent or task_id in run.stubs or run.has_not_run(task_id)):
            return stop or "upstream_failed"
        if not isinstance(stop, Obstacle) and xcoms.stand_in_for_list(run, task_id, task):
            return self._expand(task)
        return stop or xcoms.lacking(run, task_id, RETURN_KEY)

    def _create_instances(self, task: Any, count: int | None) -> None:
        if count:
            self._run.counts[task.task_id] = count
            self._executor.expand(self._run, task)

    def _decide(self, task: Any, result: TaskResult, stop: Stop | None, delay: float) -> None:
        run, clock = self._run, self._dry_run.clock
        inputs = TaskInputs(self._dry_run.runtime, run, task)
        if task.task_id in run.stubs and not isinstance(stop, str):
            # An XCom backend may need a bucket, which only a task gets on demand.
            with self._dry_run.runtime.fakes.task():
                apply_stub(self._executor, run, task, result.map_index)
            result.notes.append("stubbed")
            result.stubbed, result.touches = True, self._dry_run.stubs.write(task)
        elif isinstance(stop, str):
            result.state = stop
            return
        elif not stop and _does_nothing(task):
            return
        elif obstacle := stop or inputs.unmet(assume=self._dry_run.request.assume):
            result.stop(obstacle)
            return
        else:
            result.assumed = [run.shortfalls[each].reason for each in run.unfinished[task.task_id][:_MAX_NAMED]]
            clock.move_to(self._origin + real_monotonic() + delay)
            before = clock.skipped
            self._dry_run.execute(run, task, result, inputs)
            self._delays[task.task_id] = max(self._delays[task.task_id], delay + clock.skipped - before)
        self._collect(result)

    def _collect(self, result: TaskResult) -> None:
        xcoms = self._executor.xcoms(self._run, result.task, result.map_index)
        if choice := xcoms.pop(SKIP_KEY, None):
            self._run.followed.setdefault(result.task, {})[result.map_index] = choice
        result.xcom = {key: value for key, value in xcoms.items() if not key.startswith("_link_")}
        result.return_value = xcoms.get(RETURN_KEY)

    def _call_back(self) -> None:
        run = self._run
        succeeded = run.state == "success"
        callbacks = run.dag.on_success_callback if succeeded else run.dag.on_failure_callback
        started = [result for result in run.all_results() if result.state in ("success", "failed")]
        if callbacks and started:
            last = next((result for result in started if result.state == "failed"), started[-1])
            context = self._executor.callback_context(run, run.dag.task_dict[last.task], last.map_index)
            context["reason"] = "success" if succeeded else "task_failure"
            for callback in callbacks if isinstance(callbacks, list) else [callbacks]:
                self._dry_run.call_back(run, last, callback, context)


def _in_order(dag: Any) -> Iterator[Any]:
    """Sort topologically, keeping to the order of definition where there is a choice."""
    tasks = list(dag.task_dict.values())
    positions = {task.task_id: position for position, task in enumerate(tasks)}
    waiting = [len(task.upstream_task_ids) for task in tasks]
    ready = [position for position, count in enumerate(waiting) if not count]
    while ready:
        task = tasks[heapq.heappop(ready)]
        yield task
        for position in map(positions.__getitem__, task.downstream_task_ids):
            waiting[position] -= 1
            if not waiting[position]:
                heapq.heappush(ready, position)


def _leaves(dag: Any) -> list[Any]:
    """Return the tasks that decide a run's state. A teardown does so only if it asks to."""

    def counts(task: Any) -> bool:
        return not task.is_teardown or task.on_failure_fail_dagrun

    return [task for task in dag.tasks if counts(task) and not any(map(counts, task.downstream_list))] or dag.leaves


def _fails_fast(dag: Any) -> bool:
    return getattr(dag, "fail_fast", False) or getattr(dag, "fail_stop", False)


def _does_nothing(task: Any) -> bool:
    """Airflow's scheduler passes such a task without starting it."""
    return task.inherits_from_empty_operator and not (
        task.on_execute_callback or task.on_success_callback or task.outlets or task.inlets
    )
