"""A Dask scheduler as an executor. Needs the `cluster` extra."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from retivas.errors import UsageError, import_extra

_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio", "concurrent.futures")
"""Each logs a lost scheduler with tracebacks. The pool reports it in a sentence."""


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Connect to a scheduler for the length of the block."""
    distributed = import_extra("distributed", "cluster")
    for name in _LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    try:
        yield client.get_executor(pure=False)
    finally:
        try:
            client.close(timeout=10)
        except Exception:  # closing raises whatever befell the client when its scheduler went
            client.status = "closed"  # or it would try again, for a minute, as Python exits
