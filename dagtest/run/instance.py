"""Runs one task instance to its final state, through retries, reschedules and deferrals."""

import cmd
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from dagtest.airflow.loops import has_read_data
from dagtest.airflow.mapping import base_named
from dagtest.airflow.patches import Patches
from dagtest.airflow.state import Attempt, Deferral, NotRun, Outcome, Run
from dagtest.model.runs import Failure, TaskResult
from dagtest.run.capture import Capture
from dagtest.run.clock import real_monotonic
from dagtest.run.doubts import inherited_excuse
from dagtest.run.failures import add_cause_from_log
from dagtest.run.isolation import keep_process_state, keep_task_globals
from dagtest.run.limits import TimeLimit, TimeLimitExceeded
from dagtest.run.observation import Observation
from dagtest.run.operators import adapt_operator
from dagtest.run.triggers import TRIGGER_TIMEOUT, await_trigger, initial_deferral
from dagtest.run.waiting import NEVER_MET, Patience

if TYPE_CHECKING:
    from dagtest.run.runner import DryRun

_TIME_SENSORS = ("DateTimeSensor", "TimeSensor", "TimeDeltaSensor")
_TIMEOUTS = ("AirflowSensorTimeout", "AirflowTaskTimeout", "TaskDeferralTimeout")
_FAILED = ("failed", "up_for_retry")
_SAME_FAILURES = 5
_POLLING_SLEEPS = 20


class Instance:
    def __init__(self, dry_run: "DryRun", run: Run, task: Any, result: TaskResult) -> None:
        self._dry_run, self._clock = dry_run, dry_run.clock
        self.run, self.task, self.result = run, task, result
        self._errors: list[BaseException] = []
        """What ended each try."""
        self.pulled: set[str] = set()
        """The tasks whose XComs it has asked for."""

    def execute(self) -> None:
        """Fill in the result."""
        dry_run, result, began = self._dry_run, self.result, real_monotonic()
        with Patches() as patches:
            self._set_up(patches)
            try:
                with dry_run.watchdog.enforcing(self.limit):
                    outcome = self._attempts()
            except (NotRun, TimeLimitExceeded) as stop:
                outcome = Outcome("failed", stop)
            result.log = self._capture.text()
            self._judge(outcome)
        activity = self.observation.activity
        result.touches, result.sql = activity.touches + result.touches, activity.sql
        result.notes += activity.notes
        result.seconds = real_monotonic() - began
        if result.failure and dry_run.request.pdb:
            import pdb

            print(f"{result.task} failed: {result.reason}")
            pdb.post_mortem(self._errors[0].__traceback__)

    def excuse(self, error: BaseException | None) -> str | None:
        """Return why the task counts as not run, if it does."""
        observation = self.observation
        reason = observation.excuse(error, self._capture.text() if error else "")
        if reason or error is None:
            return reason
        if self._waited_in_vain(error):
            return observation.with_remedy(NEVER_MET)
        reason = inherited_excuse(self.run, self.task, self.pulled, observation.activity, observation.incident(error))
        return reason and observation.with_remedy(reason)

    def _set_up(self, patches: Patches) -> None:
        runtime, task = self._dry_run.runtime, self.task
        keep_process_state(patches)
        keep_task_globals(task, self.run.loaded.module, runtime.modules, patches)
        self._capture = Capture()
        patches.callback(self._capture.close)
        self.observation = Observation(runtime, self.run, task.task_id, patches, f"stub it with --stub {task.task_id}")
        self.limit = TimeLimit(runtime.settings.limits.task_seconds, self.observation.programs)
        self._patience = Patience(self.observation.activity)
        if base_named(task, "BaseSensorOperator"):
            self._patience.polling = True
            self._patience.timeout = getattr(task, "timeout", None) or self._patience.timeout
        patches.set(self._clock, "stretch", self._patience.stretch)
        patches.set(self._clock, "is_busy", self.observation.programs.running)
        patches.wrap(cmd.Cmd, "cmdloop", self._prompt)
        adapt_operator(task, patches, self.result.notes.append)
        self._dry_run.links.adapt_sensor(self.run, task, patches)

    def _prompt(self, loop: Callable[..., None], debugger: cmd.Cmd, *args: Any) -> None:
        """Let a debugger take its time, on the screen. pytest gives it the screen itself, unless run with `-s`."""
        self.limit.cancel()
        if debugger.stdout is self._capture.stream:
            self._capture.release()
            debugger.stdout, debugger.use_rawinput = sys.__stdout__ or sys.stdout, False
        loop(debugger, *args)

    def _attempts(self) -> Outcome:
        attempt = Attempt(self.task, self.result.map_index, 1, self._clock.now())
        trigger_error = None
        while True:
            self.result.tries = attempt.try_number
            outcome = self._start(attempt)
            if isinstance(outcome.error, KeyboardInterrupt):
                raise outcome.error
            if outcome.deferral:
                attempt, trigger_error, ended = self._resume(attempt, outcome.deferral)
                if ended:
                    return ended
            elif outcome.reschedule_date:
                pause = max(0, (outcome.reschedule_date - self._clock.now()).total_seconds())
                self._patience.polling = True
                self._clock.advance(self._patience.stretch(pause))
                attempt = replace(attempt, reschedules=attempt.reschedules + 1, resumption=None)
            elif outcome.state in _FAILED:
                outcome.error = trigger_error or outcome.error or RuntimeError("Airflow marked the task as failed")
                self._errors.append(outcome.error)
                if outcome.state == "failed" or self.limit.exceeded or self.excuse(outcome.error):
                    return outcome
                attempt, trigger_error = self._retry(attempt, outcome.error), None
            else:
                return outcome

    def _start(self, attempt: Attempt) -> Outcome:
        try:
            deferral = None if attempt.resumption else initial_deferral(self.task)
        except Exception as error:
            return Outcome("failed", error)
        return Outcome("deferred", deferral=deferral) if deferral else self._dry_run.executor.attempt(self.run, attempt)

    def _resume(self, attempt: Attempt, deferral: Deferral) -> tuple[Attempt, BaseException | None, Outcome | None]:
        self._patience.polling = True
        resumption, event, error = await_trigger(deferral, self._clock)
        ended = None
        # With `end_from_trigger`, the event carries the final state.
        if state := getattr(event, "task_instance_state", None):
            for key, value in (event.xcoms or {}).items():
                self._dry_run.executor.push(self.run, self.task, attempt.map_index, key, value)
            ended = Outcome(state.value, RuntimeError("its trigger ended it as failed") if state == "failed" else None)
        return replace(attempt, resumption=resumption), error, ended

    def _retry(self, attempt: Attempt, error: BaseException) -> Attempt:
        self._capture.note(f"Try {attempt.try_number} failed with {type(error).__name__}: {error}")
        self._clock.advance(self.task.retry_delay.total_seconds())
        recent = [repr(error) for error in self._errors[-_SAME_FAILURES:]]
        stuck = recent.count(repr(error)) == _SAME_FAILURES
        following = self.task.retries + 1 if stuck else attempt.try_number + 1
        return Attempt(self.task, attempt.map_index, following, self._clock.now())

    def _waited_in_vain(self, error: BaseException) -> bool:
        if self.limit.exceeded:
            return self._patience.sleeps > _POLLING_SLEEPS
        if type(error).__name__ == "LoopMaxIterationsExceeded":
            return bool(self.observation.activity.touches) or has_read_data(self.run, self.task)
        timed_out = type(error).__name__ in _TIMEOUTS or TRIGGER_TIMEOUT in str(error)
        # The clock alone decides these, so a scheduled run would time out too.
        certain = base_named(self.task, *_TIME_SENSORS) and self.run.plan.kind == "scheduled"
        return timed_out and self._patience.polling and not certain

    def _judge(self, outcome: Outcome) -> None:
        result, activity = self.result, self.observation.activity
        error = outcome.error if outcome.state in _FAILED else None
        left_out = sorted(self.run.absent & self.task.upstream_task_ids)
        if reason := self.excuse(error):
            offer = ", or use --with-upstream" if left_out and activity.missing else ""
            result.state, result.reason, result.missing = "not_run", reason + offer, activity.missing
        elif error:
            # A retry often trips over what the first try left behind, so the first error is the cause.
            self._errors.append(error)
            result.state, result.failure = "failed", self._describe(self._errors[0])
            result.reason = result.failure.summary
            result.notes += [f"{name} was left out; if it is needed, use --with-upstream" for name in left_out[:1]]
        else:
            result.state = "skipped" if outcome.state == "skipped" else "success"
            result.notes += map(str, activity.gaps[:1])
            self._pass_on_doubts()

    def _pass_on_doubts(self) -> None:
        doubts = self.run.doubts
        refused = (f"it {want.reason}" for want in self.observation.wants() if want.answer == "refusal")
        inherited = (doubts[task_id] for task_id in sorted(self.pulled & doubts.keys()))
        if doubt := next(chain(map(str, self.observation.activity.gaps), refused, inherited), None):
            doubts[self.task.task_id] = doubt

    def _describe(self, error: BaseException) -> Failure:
        runtime = self._dry_run.runtime
        failure = runtime.code.failure(error, self.run.loaded.location(self.run.dag, self.task.task_id))
        if isinstance(error, TimeLimitExceeded):
            seconds = runtime.settings.limits.task_seconds
            failure.message = f"it was still running after {seconds:g} s, the limit in limits.task-seconds"
        add_cause_from_log(failure, self.task, self.result.log, runtime.code)
        failure.message = runtime.code.portable(failure.message)
        return failure
