"""The pool of workers, by itself and from the kinds of program that call it."""

import itertools
import os
import subprocess
import sys
import time

import pytest
from stand_in import ENVIRONMENT, PATIENCE, photographs

from retivas.cohort.workers.cores import allowed_cores
from retivas.cohort.workers.pool import Crash, open_pool
from retivas.errors import InputError, UsageError
from retivas.store.table import read_rows


def act(word):
    if word == "exit":
        os._exit(3)
    if word == "hang":
        time.sleep(PATIENCE)
    if word == "refuse":
        raise InputError("refused")
    return {"stdin": sys.stdin.read, "pid": os.getpid}[word]()


def test_a_call_gives_its_value_or_what_became_of_it():
    with open_pool(1) as pool:
        found = dict(pool.map(act, ["exit", "hang", "stdin", "bug"], timeout=0.5))
        with pytest.raises(InputError, match="refused"):
            list(pool.map(act, ["refuse"], timeout=PATIENCE))
    assert found.pop("bug").reason.startswith("an unexpected KeyError at test_workers.py:")
    assert found == {
        "exit": Crash("the worker died on this image (status 3)"),
        "hang": Crash("the analysis timed out after 0.5 seconds"),
        "stdin": "",
    }


def test_items_are_drawn_as_they_are_needed():
    numbers = itertools.count()
    with open_pool(1) as pool:
        assert list(itertools.islice(pool.map(hex, numbers, PATIENCE), 3)) == [(0, "0x0"), (1, "0x1"), (2, "0x2")]
    assert next(numbers) < 10


def test_a_worker_is_a_fresh_process_and_one_item_starts_only_one():
    with open_pool(8, preload=["colorsys"]) as pool:
        ((_, modules),) = pool.map(eval, ["set(__import__('sys').modules)"], PATIENCE)
        assert len({pid for _ in range(3) for _, pid in pool.map(act, ["pid"], PATIENCE)}) == 1
    assert "colorsys" in modules
    assert not {"numpy", "pytest"} & modules


def test_a_worker_does_not_inherit_the_allocator_setting_of_dask(monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    with open_pool(1) as pool:
        ((_, threshold),) = pool.map(os.getenv, ["MALLOC_TRIM_THRESHOLD_"], PATIENCE)
    assert int(threshold) > 100e6


def test_a_function_that_a_worker_cannot_import_is_named(monkeypatch):
    def local(_):
        pass

    local.__module__, local.__qualname__ = "__main__", "local"
    monkeypatch.setattr(sys.modules["__main__"], "local", local, raising=False)
    with open_pool(1) as pool, pytest.raises(UsageError, match=r"cannot import its work.*local"):
        list(pool.map(local, [1], PATIENCE))


UNGUARDED = """
import multiprocessing, retivas, stand_in
multiprocessing.set_start_method("spawn")
multiprocessing.current_process().daemon = True  # as in a Dask worker
print(retivas.analyze_cohort("photos", out="out", workers=2, stage=stand_in.stage).count("ok"))
"""


@pytest.mark.parametrize("source", ["script.py", "-"])
def test_a_script_without_a_guard_runs_once(tmp_path, source):
    photographs(tmp_path, {"photos/a.jpg": "x", "photos/b.jpg": "xx", "script.py": UNGUARDED})
    options = {"cwd": tmp_path, "env": ENVIRONMENT, "capture_output": True, "text": True, "timeout": PATIENCE}
    ended = subprocess.run([sys.executable, source], input=UNGUARDED, **options)
    assert (ended.stdout, ended.stderr) == ("2\n", "")
    assert [row["crae_px"] for row in read_rows(tmp_path / "out")] == ["1", "2"]


V1, V2 = "sys/fs/cgroup/cpu,cpuacct", "sys/fs/cgroup"


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 16),
        ({f"{V2}/cpu.max": "max 100000"}, 16),
        ({f"{V2}/cpu.max": "250000 100000"}, 3),
        ({"proc/self/cgroup": "0::/job/step", f"{V2}/job/cpu.max": "400000 100000"}, 4),
        ({f"{V2}/cpu/cpu.cfs_quota_us": "-1", f"{V2}/cpu/cpu.cfs_period_us": "100000"}, 16),
        ({f"{V2}/cpu/cpu.cfs_quota_us": "50000\n", f"{V2}/cpu/cpu.cfs_period_us": "100000\n"}, 1),
        (
            {
                "proc/self/cgroup": "5:memory:/other\n4:cpu,cpuacct:/pod/one",
                f"{V1}/pod/one/cpu.cfs_quota_us": "200000",
                f"{V1}/pod/one/cpu.cfs_period_us": "100000",
            },
            2,
        ),
    ],
)
def test_a_quota_limits_the_cores(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert allowed_cores(photographs(tmp_path, files)) == cores
