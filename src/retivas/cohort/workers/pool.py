"""Spreading jobs over workers: on this machine, or wherever an executor runs its tasks."""

import itertools
import math
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from retivas.cohort.jobs import Job, Outcome
from retivas.cohort.workers.worker import Worker
from retivas.errors import RetivasError

_Reply = Outcome | RetivasError
_this_thread = threading.local()


def retivas_image(job: Job, timeout: float) -> _Reply:
    """An executor's task. Each of its threads keeps a worker, so a crash or a hang never reaches the executor."""
    if not hasattr(_this_thread, "worker"):
        _this_thread.worker = Worker()
    worker: Worker = _this_thread.worker
    return worker.perform(job, timeout)


@dataclass(frozen=True)
class Pool:
    executor: Executor
    task: Callable[[Job, float], _Reply] = retivas_image
    in_flight: int = 4096
    """The most jobs that are submitted and unfinished, which bounds the memory of coordinator and scheduler."""

    def outcomes(self, jobs: Iterable[Job], timeout: float) -> Generator[tuple[str, Outcome], None, None]:
        """Each job's id and outcome, as they finish."""
        pending: dict[Future[_Reply], str] = {}
        done: queue.SimpleQueue[Future[_Reply]] = queue.SimpleQueue()
        jobs = iter(jobs)
        try:
            while True:
                for job in itertools.islice(jobs, self.in_flight - len(pending)):
                    try:
                        future = self.executor.submit(self.task, job, timeout)
                    except Exception as error:
                        raise _lost(error) from error
                    pending[future] = job.entry.id
                    future.add_done_callback(done.put)
                if not pending:
                    return
                with suppress(queue.Empty):  # a wait without end is deaf to Ctrl-C on Windows
                    future = done.get(timeout=1)
                    yield pending.pop(future), _outcome(future)
        finally:
            for future in pending:
                future.cancel()


def _outcome(future: Future[_Reply]) -> Outcome:
    try:
        reply = future.result()
    except Exception as error:
        if type(error).__name__ == "KilledWorker":  # Dask's, after several workers were lost over one task
            return Outcome("failed", "every cluster worker that took this image died")
        raise _lost(error) from error
    if isinstance(reply, RetivasError):
        raise reply
    return reply


def _lost(error: Exception) -> RetivasError:
    cause = "their scheduler is gone, or cancelled the work" if isinstance(error, CancelledError) else repr(error)
    return RetivasError(f"the workers cannot go on: {cause}. Run the same command to resume")


@contextmanager
def local_pool(count: int) -> Iterator[Pool]:
    workers = [Worker() for _ in range(count)]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def task(job: Job, timeout: float) -> _Reply:
        worker = idle.get()
        try:
            return worker.perform(job, timeout)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        for worker in workers:
            worker.fork()
            idle.put(worker)
        yield Pool(threads, task, 4 * count)
    finally:
        for worker in workers:
            worker.close()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.release()


def allowed_cores() -> int:
    """The cores that this process may use: its affinity, as a batch scheduler sets it, and a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores
