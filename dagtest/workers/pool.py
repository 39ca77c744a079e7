"""Spreading jobs over workers, so that each imports as few providers as possible."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue

from dagtest.model.jobs import Inspect, RunJob
from dagtest.workers.daemon.client import BorrowedWorker, Daemon
from dagtest.workers.import_scan import ImportScan
from dagtest.workers.protocol import Begin, Crash, Done, JobRequest, Order, Setup, WorkerError
from dagtest.workers.worker import OwnWorker, Worker, cores


class Dispatcher:
    """Runs the callbacks of several pools in one thread."""

    def __init__(self) -> None:
        self.results: SimpleQueue[tuple[Order, Done | Crash | Exception]] = SimpleQueue()
        self.pending = 0

    def drain(self, tick: Callable[[], None]) -> None:
        """`tick` is called at least once a second."""
        while self.pending:
            tick()
            try:
                order, result = self.results.get(timeout=1)
            except Empty:
                continue
            self.pending -= 1
            if isinstance(result, Exception):
                raise result
            order.then(result)


class WorkerPool:
    def __init__(self, setup: Setup, begin: Begin, dispatcher: Dispatcher, daemon: Daemon) -> None:
        self._setup, self._begin, self._dispatcher = setup, begin, dispatcher
        self._scan = ImportScan(setup.settings)
        self._waiting: dict[frozenset[str], deque[Order]] = defaultdict(deque)
        self._imported: dict[Worker, set[str]] = {}
        self._changed = threading.Condition()
        self._closed = False
        self._crowd = 0
        """A worker makes imports that another has made only when more than this many jobs wait for them."""
        # A debugger needs this terminal.
        self._daemon = None if setup.interactive else daemon
        self._borrow(1)

    def submit(self, orders: Sequence[Order], jobs_per_worker: int | None = None) -> None:
        """`jobs_per_worker` is how many such jobs cost as much as a worker's start; without it none is added."""
        with self._changed:
            for order in orders:
                self._waiting[order.needs].append(order)
            self._dispatcher.pending += len(orders)
            wanted = 1
            if jobs_per_worker:
                # Importing a provider costs about half as much as a start.
                self._crowd = jobs_per_worker // 2
                providers = {provider for order in orders for provider in order.needs}
                wanted = max(len(providers), 1 + len(orders) // jobs_per_worker)
                self._borrow(min(len(orders), cores()))
                for worker, imported in self._imported.items():
                    if isinstance(worker, BorrowedWorker):
                        # It has all of its libraries, and is far into the queue before another has started.
                        imported |= providers
                        wanted = 1 + len(orders) // (3 * jobs_per_worker)
            self._grow(min(wanted, len(orders), cores()))
            self._changed.notify_all()

    @property
    def leaves_a_core(self) -> bool:
        return len(self._imported) < cores()

    def start_ahead(self, wanted: int) -> None:
        """Start workers for jobs to come, on at most half of the cores."""
        with self._changed:
            self._grow(max(1, min(wanted, cores() // 2)))

    def begin(self, begin: Begin) -> None:
        """Have the workers drop all that came from the repository. No job may be pending."""
        self._begin, self._scan = begin, ImportScan(self._setup.settings)
        for worker in self._imported:
            worker.send(begin)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for worker in self._imported:
            worker.close()

    def _borrow(self, size: int) -> None:
        while self._daemon and len(self._imported) < size:
            if worker := self._daemon.borrow(self._setup.service):
                self._add(worker)
            else:
                self._daemon = None

    def _grow(self, size: int) -> None:
        while len(self._imported) < size:
            self._add(OwnWorker(self._setup))

    def _add(self, worker: Worker) -> None:
        self._imported[worker] = set()
        worker.send(self._begin)
        threading.Thread(target=self._feed, args=[worker], daemon=True).start()

    def _feed(self, worker: Worker) -> None:
        scanned: set[str] = set()
        while order := self._next(worker):
            try:
                request = JobRequest(order.job, order.seconds, self._imports(order, scanned))
                self._dispatcher.results.put((order, worker.call(request)))
            except Exception as error:
                if isinstance(error, WorkerError) and isinstance(worker, BorrowedWorker):
                    return self._go_on_without(worker, order)
                self._dispatcher.results.put((order, error))
        return None

    def _go_on_without(self, lost: Worker, order: Order) -> None:
        with self._changed:
            if not self._closed:
                lost.close()
                del self._imported[lost]
                self._waiting[order.needs].appendleft(order)
                self._add(OwnWorker(self._setup))

    def _imports(self, order: Order, scanned: set[str]) -> list[str]:
        """Name the libraries of the jobs in the same queue too, as a worker starts its forks anew for each new one."""
        if (path := getattr(order.job, "path", None)) is None or path in scanned:
            return []
        with self._changed:
            # It also runs the plugins anew, which costs more than the other queues' libraries.
            queues = self._waiting.values() if self._scan.set_up_files else [self._waiting[order.needs]]
            jobs = [order.job, *(each.job for queue in queues for each in queue)]
        paths = [job.path for job in jobs if isinstance(job, Inspect | RunJob) and job.path]
        scanned.update(paths)
        # A file that Airflow would skip is seldom loaded.
        skipped = {job.path for job in jobs if isinstance(job, Inspect) and job.probe}
        return self._scan.libraries(path for path in paths if path not in skipped)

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
        crowded = [needs for needs in queues if len(self._waiting[needs]) > self._crowd]
        for choice in (list(filter(None, own)), unclaimed, own, crowded):
            if choice:
                return max(choice, key=lambda needs: (len(needs & self._imported[worker]), len(self._waiting[needs])))
        return None
