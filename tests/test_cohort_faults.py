"""Real processes that are killed, interrupted, starved of disk or aimed at one folder."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import get_context
from pathlib import Path

import psutil
import pytest
import stand_in
from stand_in import analyzing, called, calls, contents, ended, photographs, started, wait_for

from retivas import RetivasError, UsageError, analyze_cohort
from retivas.cohort import task
from retivas.cohort.jobs import Entry, Job, Settings
from retivas.store import records
from retivas.store.table import read_rows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these send POSIX signals")
WORDS = {"a.jpg": "x", "b.jpg": "xx", "c.jpg": "held", "d.jpg": "large", "e.jpg": "blurred", "f.jpg": "xxx"}


def analyse(photos, out, **options):
    return analyze_cohort(photos, out=out, **{"workers": 1, "stage": stand_in.stage} | options)


@pytest.fixture
def photos(tmp_path):
    return photographs(tmp_path / "photos", WORDS)


@pytest.fixture
def expected(photos, tmp_path):
    """The files of an uninterrupted run. After it, c.jpg keeps its worker until `.hold` is removed."""
    analyse(photos, tmp_path / "whole")
    called(photos)
    (photos / ".hold").touch()
    return contents(tmp_path / "whole")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def held(photos, process):
    """The worker that has c.jpg, and its parent."""

    def found():
        assert process.poll() is None, process.stderr.read()
        return [processes for name, *processes in calls(photos) if name == "c.jpg"]

    return wait_for(found)[0]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("send", "sign", "status"), [(os.kill, "SIGKILL", -9), (os.killpg, "SIGINT", 130)])
def test_a_stopped_run_leaves_no_worker_and_resumes(photos, out, expected, send, sign, status):
    with analyzing(photos, "-o", out, "--workers", 1) as process:
        worker, _ = held(photos, process)
        send(process.pid, getattr(signal, sign))
        code, messages = ended(process)
        wait_for(lambda: is_gone(worker))
    assert code == status
    assert sign == "SIGKILL" or "run the same command" in messages
    (photos / ".hold").unlink()
    assert analyse(photos, out).reused == 2
    assert contents(out) == expected


def test_a_kill_at_any_step_of_writing_is_mended(tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    def perform(out, av):
        entry = Entry("a", {"photograph": str(tmp_path / "a.jpg")})
        job = Job(entry, Settings("default", av, None, True, False, "method"), out, stand_in.stage)
        return task.finished(job) or task.perform(job)

    def dying(function):
        def step(*arguments, **options):
            nonlocal steps
            if (steps := steps - 1) < 0:
                raise Killed
            return function(*arguments, **options)

        return step

    photographs(tmp_path, {"a.jpg": "x"})
    perform(tmp_path / "whole", "colour")
    for allowed in range(100):
        out, steps = tmp_path / str(allowed), allowed
        perform(out, "network")
        try:
            with monkeypatch.context() as patch:
                for name in ("unlink", "replace", "write_bytes"):
                    patch.setattr(Path, name, dying(getattr(Path, name)))
                perform(out, "colour")
            break
        except Killed:
            (folder,) = out.glob("images/*/*")
            assert not (folder / "result.json").exists() or all(
                (folder / name).exists() for name in records.read_record(folder).files
            )
        perform(out, "colour")
        assert contents(out) == contents(tmp_path / "whole")
    assert 10 < allowed < 99


def test_only_the_culprit_fails_when_a_worker_dies_or_hangs(photos, out, expected):
    photographs(photos, {"b1.jpg": "crash", "b2.jpg": "hang", "t.jpg": "threads"})
    with analyzing(photos, "-o", out, "--workers", 2, "--timeout", 4) as process:
        os.kill(held(photos, process)[0], signal.SIGKILL)  # not its image's fault
        (photos / ".hold").unlink()
        status, messages = ended(process)
    assert status == 1
    assert "9 image(s): 6 ok, 1 ungradable, 2 failed" in messages
    assert "1 failed: the worker died on this image (signal 9" in messages
    assert "1 failed: the analysis timed out after 4 seconds" in messages
    assert [row["id"] for row in read_rows(out) if row["status"] == "failed"] == ["b1.jpg", "b2.jpg"]
    assert [row["notes"] for row in read_rows(out) if row["id"] == "t.jpg"] == ["1 1 1"]
    assert {name: expected[name] for name in expected if name.count("/") == 3}.items() < contents(out).items()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_stops_the_run_and_it_resumes(photos, out, expected):
    (photos / ".hold").replace(photos / ".full")
    with analyzing(photos, "-o", out, "--workers", 1) as process:
        status, messages = ended(process)
    assert status == 1
    assert "No space left on device. Make room" in messages
    assert not (out / "results.csv").exists()
    assert not list(out.glob("images/*/d_jpg*/result.json"))
    (photos / ".full").unlink()
    assert analyse(photos, out).reused >= 3
    assert contents(out) == expected


def test_a_second_run_is_refused_and_the_first_is_unharmed(photos, out, expected):
    with analyzing(photos, "-o", out, "--workers", 1) as process:
        held(photos, process)
        for options in ({}, {"av": "colour"}, {"shard": (1, 2)}):
            with pytest.raises(UsageError, match="another run is writing"):
                analyse(photos, out, **options)
        (photos / ".hold").unlink()
        assert ended(process)[0] == 0
    assert contents(out) == expected


def test_shards_run_together_unless_they_overlap_or_differ(photos, out, expected):
    with analyzing(photos, "-o", out, "--workers", 1, "--shard", "1/2") as process:
        held(photos, process)
        for options in ({}, {"shard": (1, 2)}, {"shard": (2, 3)}, {"shard": (2, 2), "av": "colour"}):
            with pytest.raises(UsageError, match="another run is writing"):
                analyse(photos, out, **options)
        assert analyse(photos, out, shard=(2, 2)).count("ok") == 3
        (photos / ".hold").unlink()
        assert ended(process)[0] == 0
    assert analyse(photos, out).reused == 6
    assert contents(out) == expected


def test_a_crash_does_not_break_a_process_pool(photos, out):
    photographs(photos, {"b.jpg": "crash", "t.jpg": "threads"})
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        analyse(photos, out, workers=executor)
    assert [row["id"] for row in read_rows(out) if row["status"] == "failed"] == ["b.jpg"]
    assert [row["notes"] for row in read_rows(out) if row["id"] == "t.jpg"] == ["1 1 1"]


def test_an_executor_that_is_gone_stops_the_run(photos, out):
    with ThreadPoolExecutor(1) as executor:
        pass
    with pytest.raises(RetivasError, match="the workers cannot go on"):
        analyse(photos, out, workers=executor)
    assert not (out / "results.csv").exists()


@contextmanager
def dask_cluster(tmp_path, count):
    """The address, the scheduler and the workers of a cluster that listens on this machine alone."""

    def dask(*arguments):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = ("-m", "dask", *arguments, *local, "--scheduler-file", tmp_path / "scheduler.json")
        return stack.enter_context(started(*command, stderr=log, stdout=subprocess.DEVNULL, cwd=tmp_path))

    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "dask.log").open("w"))
        scheduler = dask("scheduler", "--port", 0)
        workers = [dask("worker", "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path) for _ in range(count)]
        found = tmp_path / "scheduler.json"
        wait_for(
            lambda: found.exists() and found.read_text().rstrip().endswith("}") and '"address"' in found.read_text()
        )
        yield json.loads(found.read_text())["address"], scheduler, workers


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(photos, out, expected, tmp_path):
    with (
        dask_cluster(tmp_path, 2) as (address, _, workers),
        analyzing(photos, "-o", out, "--scheduler", address) as process,
    ):
        child, parent = held(photos, process)
        (victim,) = (worker for worker in workers if worker.pid == parent)
        victim.kill()
        wait_for(lambda: is_gone(child))
        (photos / ".hold").unlink()
        assert ended(process)[0] == 0
    assert called(photos).count("c.jpg") == 2
    assert contents(out) == expected
    assert str(photos) not in (tmp_path / "dask.log").read_text()


def test_losing_the_dask_scheduler_is_named(tmp_path, out):
    photos = photographs(tmp_path / "photos", {f"{number}.jpg": "x" for number in range(5000)})
    with (
        dask_cluster(tmp_path, 0) as (address, scheduler, _),
        analyzing(photos, "-o", out, "--scheduler", address) as process,
    ):
        assert process.stderr.readline().startswith("Analysing")  # so the scheduler goes while work is handed out
        scheduler.kill()
        status, messages = ended(process)
    assert status == 1 and "the workers cannot go on: their scheduler is gone" in messages
    assert len(messages.splitlines()) < 10
