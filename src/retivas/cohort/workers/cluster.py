"""A Dask scheduler as an executor. Needs the `cluster` extra."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from retivas.errors import UsageError, import_extra


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    distributed = import_extra("distributed", "cluster")
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs a lost scheduler with tracebacks
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)
