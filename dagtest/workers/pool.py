"""Spreading jobs over workers, so that each imports as few providers as possible."""

import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from queue import SimpleQueue

from msgspec import Struct

from dagtest.model.jobs import Job
from dagtest.workers.protocol import Done, Setup
from dagtest.workers.worker import Crash, Worker


class Order(Struct):
    job: Job
    seconds: float
    then: Callable[[Done | Crash], None]
    """Called in the thread that drains."""
    needs: frozenset[str] = frozenset()
    """The slow imports that the job is expected to make."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Dispatcher:
    """Runs the callbacks of several pools in one thread."""

    def __init__(self) -> None:
        self.results: SimpleQueue[tuple[Order, Done | Crash | Exception]] = SimpleQueue()
        self.pending = 0

    def drain(self) -> None:
        while self.pending:
            order, result = self.results.get()
            self.pending -= 1
            if isinstance(result, Exception):
                raise result
            order.then(result)


class Pool:
    def __init__(self, setup: Setup, dispatcher: Dispatcher) -> None:
        self._setup, self._dispatcher = setup, dispatcher
        self._waiting: dict[frozenset[str], deque[Order]] = defaultdict(deque)
        self._imported: dict[Worker, set[str]] = {}
        self._changed = threading.Condition()
        self._closed = False
        self.share_above = 0
        """A worker makes imports that another has made only when more than this many jobs wait for them."""

    def grow(self, size: int) -> None:
        """Start workers, so that they import while other work goes on."""
        with self._changed:
            while len(self._imported) < size:
                self._imported[worker := Worker(self._setup)] = set()
                threading.Thread(target=self._feed, args=[worker], daemon=True).start()

    def submit(self, orders: Sequence[Order]) -> None:
        with self._changed:
            for order in orders:
                self._waiting[order.needs].append(order)
            self._dispatcher.pending += len(orders)
            self._changed.notify_all()
        self.grow(min(len(orders), 1))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for worker in self._imported:
            worker.close()

    def _feed(self, worker: Worker) -> None:
        while order := self._next(worker):
            try:
                self._dispatcher.results.put((order, worker.call(order.job, order.seconds)))
            except Exception as error:
                self._dispatcher.results.put((order, error))

    def _next(self, worker: Worker) -> Order | None:
        with self._changed:
            while not self._closed:
                if (needs := self._choose(worker)) is not None:
                    self._imported[worker] |= needs
                    return self._waiting[needs].popleft()
                self._changed.wait()
            return None

    def _choose(self, worker: Worker) -> frozenset[str] | None:
        """Prefer what this worker has imported for, then what nobody has, then what needs nothing, then a crowd."""
        queues = [needs for needs, orders in self._waiting.items() if orders]
        own = [needs for needs in queues if needs <= self._imported[worker]]
        unclaimed = [needs for needs in queues if not any(needs <= has for has in self._imported.values())]
        crowded = [needs for needs in queues if len(self._waiting[needs]) > self.share_above]
        for choice in (list(filter(None, own)), unclaimed, own, crowded):
            if choice:
                return max(choice, key=lambda needs: (len(needs & self._imported[worker]), len(self._waiting[needs])))
        return None
