"""What runs in a worker's process. It imports the standard library alone, until a request needs more."""

import importlib
import os
import pickle
import queue
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import connection
from pathlib import Path
from typing import Any, NoReturn

from retivas.errors import RetivasError, UsageError


@dataclass(frozen=True)
class Crash:
    """Stands for the value of a call that raised an unexpected error, killed its process or ran out of time."""

    reason: str


def serve(handle: int, modules: list[str]) -> NoReturn:
    """Import `modules`, then answer requests on the inherited pipe `handle` until the parent is gone.

    A request is a function and its argument. It is answered twice: with None as the call starts, then with its value.
    """
    if sys.platform == "win32":
        pipe = connection.PipeConnection(handle)
    else:
        pipe = connection.Connection(handle)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # what decoders print may quote a path or a DICOM tag
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        """Runs on a thread of its own, so that a killed run leaves no worker behind, even in the middle of a call."""
        try:
            while True:
                requests.put(pipe.recv_bytes())
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    for module in modules:
        with suppress(Exception):  # the call that needs the module will report it
            importlib.import_module(module)
    while True:
        try:
            function, argument = pickle.loads(requests.get())
        except (ImportError, AttributeError) as error:
            pipe.send(UsageError(f"a worker cannot import its work: {error}"))
            continue
        pipe.send(None)
        pipe.send(_call(function, argument))


def _call(function: Any, argument: object) -> object:
    try:
        return function(argument)
    except RetivasError as error:
        return error
    except MemoryError:
        return Crash("there was not enough memory")
    except Exception as error:
        # Not its message, which may quote a path or a DICOM tag.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Crash(f"an unexpected {type(error).__name__} at {Path(place.filename).name}:{place.lineno}")
