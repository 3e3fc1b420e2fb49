"""Spreading calls over workers: on this machine, or wherever an executor runs its tasks."""

import itertools
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from retivas.cohort.workers.child import Crash
from retivas.cohort.workers.cores import allowed_cores
from retivas.cohort.workers.worker import Worker
from retivas.errors import RetivasError, UsageError

__all__ = ["Crash", "Pool", "open_pool"]

Item = TypeVar("Item")
Value = TypeVar("Value")
_this_thread = threading.local()


def retivas_task(function: Callable[[Any], object], argument: object, timeout: float) -> object:
    """An executor's task. Each of its threads keeps a worker, so a crash or a hang never reaches the executor."""
    if not hasattr(_this_thread, "worker"):
        _this_thread.worker = Worker()
    return _this_thread.worker.call(function, argument, timeout)


@dataclass(frozen=True)
class Pool:
    executor: Executor
    task: Callable[[Any, Any, float], object] = retivas_task
    in_flight: int = 4096
    """The most calls that are submitted and unfinished, which bounds the memory of coordinator and scheduler."""

    def map(
        self, function: Callable[[Item], Value], items: Iterable[Item], timeout: float
    ) -> Generator[tuple[Item, Value | Crash], None, None]:
        """Call `function` on each item in a worker, and give each item with its value as the calls finish.

        `function` must be importable by name, and items and values must pickle. The items are drawn as they are needed.
        A call that raises an unexpected error, or twice kills its worker or takes over `timeout` seconds, gives a
        `Crash`. One that raises a `RetivasError` stops them all, and that error is raised here.
        """
        pending: dict[Future[object], Item] = {}
        done: queue.SimpleQueue[Future[object]] = queue.SimpleQueue()
        items = iter(items)
        try:
            while True:
                for item in itertools.islice(items, self.in_flight - len(pending)):
                    try:
                        future = self.executor.submit(self.task, function, item, timeout)
                    except Exception as error:
                        raise _lost(error) from error
                    pending[future] = item
                    future.add_done_callback(done.put)
                if not pending:
                    return
                try:
                    future = done.get(timeout=1)  # a wait without end is deaf to Ctrl-C on Windows
                except queue.Empty:
                    continue
                yield pending.pop(future), _value(future)
        finally:
            for future in pending:
                future.cancel()


def _value(future: Future[object]) -> Any:
    try:
        reply = future.result()
    except Exception as error:
        if type(error).__name__ == "KilledWorker":  # Dask's, after several workers were lost over one task
            return Crash("every cluster worker that took this image died")
        raise _lost(error) from error
    if isinstance(reply, RetivasError):
        raise reply
    return reply


def _lost(error: Exception) -> RetivasError:
    gone = isinstance(error, CancelledError) or type(error).__name__ == "ClosedClientError"
    cause = "their scheduler is gone, or cancelled the work" if gone else repr(error)
    return RetivasError(f"the workers cannot go on: {cause}. Run the same command to resume")


@contextmanager
def open_pool(workers: int | Executor | Pool | None = None, *, preload: Iterable[str] = ()) -> Iterator[Pool]:
    """Give a pool of `workers` processes, by default one for each allowed core, or one that uses an executor.

    Processes start as work comes, and end with the block. With `preload`, one starts at once and imports those modules.
    An executor or a pool that is given is left open.
    """
    if isinstance(workers, Executor | Pool):
        yield workers if isinstance(workers, Pool) else Pool(workers)
        return
    if not (workers is None or (isinstance(workers, int) and workers > 0)):
        raise UsageError(f"workers must be a number above 0 or a concurrent.futures.Executor, got {workers!r}")
    local = [Worker() for _ in range(workers or allowed_cores())]
    idle: queue.LifoQueue[Worker] = queue.LifoQueue()  # the last one used is the one that has started

    def task(function: Callable[[Any], object], argument: object, timeout: float) -> object:
        worker = idle.get()
        try:
            return worker.call(function, argument, timeout)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(local))
    try:
        for worker in local:
            idle.put(worker)
        if modules := list(preload):
            local[-1].start(modules)
        yield Pool(threads, task, 4 * len(local))
    finally:
        for worker in local:
            worker.close()
        threads.shutdown(cancel_futures=True)
        for worker in local:
            worker.release()
