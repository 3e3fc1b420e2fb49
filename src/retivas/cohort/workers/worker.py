"""A child process that performs jobs on one thread, and that can crash or hang without harm to its parent."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn

from retivas.cohort import folders
from retivas.cohort.jobs import Job, Outcome
from retivas.cohort.task import perform
from retivas.errors import RetivasError, UsageError

_SET_TO_ONE = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("OPENCV_FOR_THREADS_NUM", "ORT_DISABLE_TELEMETRY"),
)
ONE_THREAD = dict.fromkeys(_SET_TO_ONE, "1")
"""The environment of a worker. Libraries read it as they are imported."""
_START_SECONDS = 600
_PROGRAM = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from retivas.cohort.workers.worker import serve
serve()
"""


class Worker:
    """Starts its process when first needed, and again after each crash."""

    def __init__(self) -> None:
        self._process: _Forked | subprocess.Popen[bytes] | None = None
        self._ready = self._closed = False

    def fork(self) -> None:
        """Start now as a copy of this process, if that is safe. A copy need not spend a second on imports."""
        tasks = Path("/proc/self/task")
        if tasks.is_dir() and len(list(tasks.iterdir())) == 1:
            self._adopt(_Forked())

    def perform(self, job: Job, timeout: float) -> Outcome | RetivasError:
        """A job that kills or stalls its process is tried twice, as the first time may not have been its fault."""
        reply = self._attempt(job, timeout)
        if isinstance(reply, str):
            reply = self._attempt(job, timeout)
        if not isinstance(reply, str):
            return reply
        if self._closed:
            return RetivasError("the run was stopped")
        with suppress(OSError):
            folders.clear(job.out / job.entry.folder)
        return Outcome("failed", reply)

    def close(self) -> None:
        """May be called from any thread."""
        self._closed = True
        if process := self._process:
            process.kill()

    def release(self) -> None:
        """Wait for the process's end, once no thread uses this worker."""
        if self._process:
            self._end()
            self._process = None

    def _adopt(self, process: "_Forked | subprocess.Popen[bytes]") -> None:
        self._process, self._ready = process, False
        self._end = weakref.finalize(self, _end, process, os.getpid())

    def _attempt(self, job: Job, timeout: float) -> Outcome | RetivasError | str:
        """The process's reply, or in words what became of the process."""
        if self._closed:
            return "closed"
        if self._process is None:
            command, pipe = [sys.executable, "-P", "-c", _PROGRAM, *sys.path], subprocess.PIPE
            self._adopt(subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | ONE_THREAD))
        process = self._process
        assert process and process.stdin
        try:
            self._ready = self._ready or _receive(process, _START_SECONDS)
            _send(process.stdin, job)
            reply: Outcome | RetivasError = _receive(process, timeout)
            return reply
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.release()
            status = process.wait()
            if not self._ready and status > 0:
                return UsageError(f"a worker cannot start: {sys.executable} ended with status {status}")
            if isinstance(error, TimeoutError):
                return str(error)
            how = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"status {status}"
            return f"the worker died on this image ({how})"


class _Forked:
    """A copy of this process that serves jobs, with as much of `Popen`'s interface as `Worker` uses."""

    def __init__(self) -> None:
        (jobs, to_child), (from_child, replies) = os.pipe(), os.pipe()
        self.returncode: int | None = None
        self.pid = os.fork()
        if self.pid == 0:
            try:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                os.dup2(jobs, 0)
                os.dup2(replies, 1)
                os.closerange(3, 1 + max(int(path.name) for path in Path("/proc/self/fd").iterdir()))
                os.environ.update(ONE_THREAD)
                serve()
            finally:
                os._exit(1)
        os.close(jobs)
        os.close(replies)
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")

    def kill(self) -> None:
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> int:
        if self.returncode is None:
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.returncode


def _end(process: Any, parent: int) -> None:
    if os.getpid() == parent:
        process.kill()
        process.wait()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            pipe.close()


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _receive(process: Any, seconds: float) -> Any:
    late = threading.Event()

    def give_up() -> None:
        late.set()
        process.kill()

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
    try:
        return pickle.load(process.stdout)
    except EOFError:
        if late.is_set():
            raise TimeoutError(f"the analysis timed out after {seconds:g} seconds") from None
        raise
    finally:
        timer.cancel()


def serve() -> NoReturn:
    """Answer jobs from standard input on standard output, until the parent is gone."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 1)
    import cv2

    cv2.setNumThreads(1)
    os.dup2(nowhere, 2)  # what decoders print may quote a path or a DICOM tag
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()

    def listen() -> None:
        """On a thread of its own, so that a killed run leaves no worker behind, even in the middle of a job."""
        try:
            while True:
                jobs.put(pickle.load(requests))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    _send(replies, True)
    while True:
        try:
            _send(replies, perform(jobs.get()))
        except RetivasError as error:
            _send(replies, error)
