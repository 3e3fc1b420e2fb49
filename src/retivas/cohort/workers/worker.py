"""A child process that calls functions on one thread, and that can crash or hang without harm to its parent.

On every system it is a fresh interpreter, spawned with one end of a `multiprocessing` pipe. It is not a
`multiprocessing.Process`, which would run the caller's script a second time unless that has a `__main__` guard, and
which a daemonic process, such as a Dask worker, may not start. Its standard input is closed, because a thread that
reads standard input makes the import of NumPy and SciPy hang on Windows.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from retivas.cohort.workers.child import Crash
from retivas.errors import RetivasError, UsageError

_SET_TO_ONE = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("OPENCV_FOR_THREADS_NUM", "ORT_DISABLE_TELEMETRY"),
)
ONE_THREAD = dict.fromkeys(_SET_TO_ONE, "1")
"""The environment of a worker. Libraries read it as they are imported."""
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(256 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
"""With these, glibc keeps one photograph's memory for the next. Dask's own setting makes it fetch every array anew."""
_START_SECONDS = 600
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[3:]; "
    "from retivas.cohort.workers.child import serve; serve(int(sys.argv[1]), sys.argv[2].split())"
)


class Worker:
    """Starts its process when first needed, and again after each crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._starting = threading.Lock()

    def start(self, modules: Sequence[str] = ()) -> None:
        """Start the process unless it runs, and have it import `modules` while it waits for work."""
        with self._starting:
            if self._closed:
                raise RetivasError("the run was stopped")
            if self._process is None:
                self._pipe, theirs = multiprocessing.Pipe()
                with theirs:
                    self._process = _spawn(theirs.fileno(), modules)
                self._end = weakref.finalize(self, _end, self._process, self._pipe, os.getpid())

    def call(self, function: Callable[[Any], object], argument: object, timeout: float) -> object:
        """Give the function's value, the `RetivasError` that it raised, or a `Crash`.

        A call that kills or stalls its process is tried twice, as the first time may not have been its fault.
        """
        for _ in range(2):
            self.start()
            started = False
            try:
                self._pipe.send((function, argument))
                if refusal := self._receive(_START_SECONDS):
                    return refusal
                started = True
                return self._receive(timeout)
            except (OSError, EOFError) as error:
                status = self.release(patience=0 if isinstance(error, TimeoutError) else 2)
                if self._closed:
                    return RetivasError("the run was stopped")
                if isinstance(error, TimeoutError):
                    crash = Crash(f"the analysis timed out after {timeout:g} seconds")
                else:
                    how = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"status {status}"
                    crash = Crash(f"the worker died on this image ({how})")
        if not started and status > 0:
            return UsageError(f"a worker cannot start: {sys.executable} ended with status {status}")
        return crash

    def close(self) -> None:
        """Kill the process, and start no other. This may be called from any thread."""
        with self._starting:
            self._closed = True
            if process := self._process:
                process.kill()

    def release(self, patience: float = 0) -> int:
        """End the process, after `patience` seconds in which it may end by itself, and give its exit status."""
        if (process := self._process) is None:
            return 0
        try:
            process.wait(patience)
        except subprocess.TimeoutExpired:
            process.kill()
        self._end()
        self._process = None
        return process.wait()

    def _receive(self, seconds: float) -> object:
        if not self._pipe.poll(seconds):
            raise TimeoutError
        return self._pipe.recv()


def _spawn(handle: int, modules: Sequence[str]) -> subprocess.Popen[bytes]:
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        inherit: dict[str, Any] = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})}
    else:
        inherit: dict[str, Any] = {"pass_fds": [handle]}
    command = [sys.executable, "-P", "-c", _PROGRAM, str(handle), " ".join(modules), *map(str, sys.path)]
    nothing = subprocess.DEVNULL
    environment = os.environ | ONE_THREAD | _KEEP_MEMORY
    return subprocess.Popen(command, stdin=nothing, stdout=nothing, env=environment, **inherit)


def _end(process: subprocess.Popen[bytes], pipe: Any, parent: int) -> None:
    if os.getpid() == parent:
        process.kill()
        process.wait()
    pipe.close()
