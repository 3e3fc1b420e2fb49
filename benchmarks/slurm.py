"""The two Slurm recipes of docs/cohorts.md, as they are printed, on a real Slurm, each with a job cancelled midway.

    apt-get install slurmctld slurmd slurm-client munge iproute2
    sudo env PATH="$PATH" python benchmarks/slurm.py FOLDER

It needs root on Linux, and a FOLDER that is new. The one-node cluster lives in network and process namespaces of its
own: nothing outside can reach it, it can reach nothing, and every daemon ends with this script.
"""

import argparse
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

MANUAL = Path(__file__).parents[1] / "docs" / "cohorts.md"
NAMESPACES = ("unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child")
NETWORK = (
    "ip link set lo up; ip link add ib0 type veth peer name ib1; ip address add 10.0.0.1/24 dev ib0; "
    "ip link set ib0 up; ip link set ib1 up"
)
# The node claims the cores and memory of two jobs, whatever the machine has.
CONFIGURATION = """
ClusterName=retivas
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=20000
PartitionName=all Nodes=localhost Default=YES State=UP
"""


def shell(command, folder=None):
    return subprocess.run(["bash", "-ec", command], cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_for(condition, seconds=1800):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.5)
    return found


def start_slurm(folder):
    (folder / "state").mkdir(parents=True)
    socket.sethostname("localhost")
    shell(NETWORK)
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    files = " ".join(f"--{name}-file {folder}/munge.{name}" for name in ("key", "pid", "log", "seed"))
    shell(f"mungekey --keyfile {folder}/munge.key; munged --force --socket {folder}/munge.socket {files}")
    shell("slurmctld; slurmd")
    wait_for(lambda: shell("sinfo --noheader --format %t").strip() == "idle", 60)


def new_study(folder, count):
    """The demo photograph, turned by another angle in each file."""
    import skimage.data
    from PIL import Image

    (folder / "photos").mkdir(parents=True)
    photograph = Image.fromarray(skimage.data.retina()).resize((700, 700))
    for number in range(count):
        photograph.rotate(20 * number / count, Image.BICUBIC).save(folder / f"photos/{number}.jpg", quality=90)
    rows = "".join(f"{folder}/photos/{number}.jpg,p{number:03},{number // 2}\n" for number in range(count))
    return f"image,id,subject\n{rows}"


def recipe(word):
    return next(block for block in re.findall(r"```text\n(.*?)```", MANUAL.read_text(), re.DOTALL) if word in block)


def results(folder):
    return len(list(folder.glob("study/images/*/*/result.json")))


def cancel_a_job(folder, count):
    """Wait until a fifth of the work is done, then cancel the job that has run longest."""
    wait_for(lambda: results(folder) >= count // 5)
    job = wait_for(lambda: shell("squeue --noheader --array --states running --sort S --format %i").split())[0]
    done = results(folder)
    shell(f"scancel {job}")
    return f"job {job}, after {done} results"


def job_array(folder, count):
    shell(recipe("sbatch"), folder)
    cancelled = cancel_a_job(folder, count)
    wait_for(lambda: not shell("squeue --noheader"))
    last = max(folder.glob("slurm-*.out"), key=lambda path: path.stat().st_mtime).read_text()
    left = count - int(re.search(r"(\d+) already done", last)[1])
    return f"{cancelled}; it left {left} to the last run"


def jobqueue(folder, count):
    with subprocess.Popen([sys.executable, "-c", recipe("SLURMCluster")], cwd=folder) as script:
        cancelled = cancel_a_job(folder, count)
    assert script.returncode == 0
    wait_for(lambda: not shell("squeue --noheader"))
    return cancelled


def local(folder, count):
    shell("retivas analyze --manifest cohort.csv -o study --workers 1", folder)
    return "none"


def main(folder, count):
    start_slurm(folder / "slurm")
    manifest, tables = new_study(folder, count), []
    print(
        f"{shell('sinfo --version')}\n| Recipe | Cancelled | Results | Same table as the local run |\n|---|---|---|---|"
    )
    for run in (local, job_array, jobqueue):
        (place := folder / run.__name__).mkdir()
        (place / "cohort.csv").write_text(manifest)
        cancelled = run(place, count)
        tables.append((place / "study" / "results.csv").read_bytes())
        print(f"| {run.__name__} | {cancelled} | {results(place)} | {tables[-1] == tables[0]} |", flush=True)
    return len(set(tables)) > 1 or (folder / "slurm" / "jobs.log").read_text().count("JobState=CANCELLED") < 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=60, help="the number of photographs")
    arguments = parser.parse_args()
    if os.getpid() != 1:
        os.execvp("unshare", [*NAMESPACES, sys.executable, *sys.argv])
    if child := os.fork():  # the first process of a namespace must reap the daemons' orphans
        while (ended := os.wait())[0] != child:
            pass
        sys.exit(os.waitstatus_to_exitcode(ended[1]))
    sys.exit(main(arguments.folder.absolute(), arguments.count))
