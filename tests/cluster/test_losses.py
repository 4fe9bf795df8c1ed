"""Tests of executors, schedulers and drivers that die, and of cancelled jobs."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from clusters import until
from driver import KernelClient
from jupyter_client import KernelManager

SPLITS = "-Dpigbook.split.bytes=1k"
JOBS = {
    "shuffles": """g = FOREACH (GROUP sales BY shop PARALLEL 12) GENERATE group, SUM(sales.id);
        r = JOIN sales BY shop, g BY $0 PARALLEL 12;""",
    "shared-stage": "r = RANK sales BY shop, id PARALLEL 12;",
    "random-keys": """g = GROUP sales BY (int)(RANDOM() * 1000) PARALLEL 12;
        r = DISTINCT (FOREACH g GENERATE FLATTEN(sales)) PARALLEL 12;""",
}


@pytest.mark.parametrize("job", JOBS)
def test_an_executor_killed_mid_shuffle_costs_no_row_and_doubles_none(
    start, finish, run, new_cluster, sales, stored, folder, job
):
    cluster, script = new_cluster().add_executors(2, threads=1), f"{sales(60_000)} {JOBS[job]}"
    driver = start(f"{script} STORE r INTO 'there';", *cluster.flags, SPLITS)
    victim = cluster.executors[0]
    # Kill the executor after it has written shuffle output, but before the next stage ends.
    until(lambda: any(path.name.endswith(".arrow") for path in victim.work_files()))
    time.sleep(0.05)
    victim.kill()
    assert not (folder / "there").exists()
    done = finish(driver)
    run(f"{script} STORE r INTO 'here';")
    assert len(stored("here")) == 60_000 and sorted(stored("there")) == sorted(stored("here"))
    assert "Read 60,000 records" in done.stderr
    assert not list(folder.glob(".pigbook*"))


@pytest.mark.parametrize("parts", [1, 10, 25])
def test_an_executor_killed_while_the_last_stage_writes_loses_no_row(
    start, finish, new_cluster, sales, stored, folder, parts
):
    """A repeated task must not duplicate or lose rows, even if its result changes.

    The floating-point sums depend on row order, and they decide each row's next partition.
    """
    cluster = new_cluster().add_executors(3)
    script = f"""{sales(4000)}
        f = FOREACH sales GENERATE id % 500 AS key, id / 7.0 AS part;
        s = FOREACH (GROUP f BY key PARALLEL 6) GENERATE group AS key, SUM(f.part);
        t = DISTINCT s PARALLEL 6;
        u = FOREACH (GROUP t BY key PARALLEL 100) GENERATE FLATTEN(t);
        STORE u INTO 'out';"""
    driver = start(script, *cluster.flags, SPLITS)
    until(lambda: len(list(folder.glob(".pigbook-staging-*/*"))) >= parts)
    cluster.executors[0].kill()
    assert not (folder / "out").exists()
    finish(driver)
    assert sorted(int(line.split()[0]) for line in stored("out")) == list(range(500))


@pytest.mark.parametrize(
    "statement",
    [
        "FOREACH (GROUP every BY shop PARALLEL 20) GENERATE group, SUM(every.id)",
        "ORDER every BY shop, id PARALLEL 20",
    ],
)
def test_a_scan_is_not_repeated_on_the_executor_that_is_left(
    start, finish, run, new_cluster, sales, stored, folder, statement
):
    cluster = new_cluster().add_executors(2, "-d", "DEBUG", threads=1)
    wait = f"touch {folder}/started; until [ -e {folder}/go ]; do sleep 0.02; done; cat"
    (folder / "wait.sh").write_text(wait)
    loads = " ".join(sales(2000).replace("sales =", f"s{at} =") for at in range(30))
    script = f"""{loads} every = UNION {", ".join(f"s{at}" for at in range(30))};
        r = {statement}; s = STREAM r THROUGH `sh wait.sh`;"""
    driver = start(f"{script} STORE s INTO 'there';", *cluster.flags)
    until((folder / "started").exists)

    def tasks(executor):
        return re.findall(r"stage=(\d+) partition=(\d+).*starting the task", executor.log)

    survivor, victim = sorted(cluster.executors, key=lambda it: int(tasks(it)[-1][0]))
    kept, lost = ([task for task in tasks(it) if task[0] == "1"] for it in [survivor, victim])
    victim.kill()
    (folder / "go").touch()
    done = finish(driver)
    scans = [task for task in tasks(survivor) if task[0] == "1"]
    assert kept and lost and sorted(scans) == sorted(kept + lost)
    assert "starting again" not in done.stderr and done.stderr.count("Read 2,000 records") == 30
    run(f"{script} STORE s INTO 'here';")
    assert sorted(stored("there")) == sorted(stored("here"))


@pytest.fixture
def busy(endless, start, new_cluster):
    """Returns a one-thread cluster, and a driver whose STORE would keep it busy for days."""
    cluster = new_cluster().add_executors(1, "-d", "DEBUG", threads=1)
    driver = start(endless.replace("DUMP none", "STORE none INTO 'out'"), *cluster.flags)
    # The first two stages read the inputs that the third one crosses.
    cluster.executors[0].wait_for_log("stage=3.*starting the task")
    assert cluster.executors[0].work_files()
    return cluster, driver


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_a_job_is_cancelled_with_its_driver(busy, run, folder, signal_number):
    cluster, driver = busy
    driver.send_signal(signal_number)
    assert driver.wait() != 0
    cluster.scheduler.wait_for_log("cancelled")
    assert "(oak,5)" in run("@trees DUMP trees;", *cluster.flags).stdout
    until(lambda: not cluster.executors[0].work_files())
    assert not (folder / "out").exists()


def test_cancelling_kills_users_commands(start, new_cluster, folder):
    cluster = new_cluster().add_executors(1)
    (folder / "wait.sh").write_text(f"echo $$ > {folder}/new; mv {folder}/new pid; exec sleep 999")
    driver = start("@trees r = STREAM trees THROUGH `sh wait.sh`; DUMP r;", *cluster.flags)
    until((folder / "pid").exists)
    driver.send_signal(signal.SIGINT)
    until(lambda: not Path("/proc", (folder / "pid").read_text().strip()).exists())


def test_work_waits_for_an_executor_but_not_for_ever(busy, start, finish, new_cluster, folder):
    (abandoned, running), empty, late = busy, new_cluster(), new_cluster()
    never_served, served_late = (start("@trees DUMP trees;", *it.flags) for it in [empty, late])
    abandoned.executors[0].kill()
    time.sleep(1)
    late.add_executors(1)
    assert "(oak,5)" in finish(served_late).stdout
    for driver in [never_served, running]:
        finish(driver, fails="the cluster has had no executor for 10 seconds")
    assert not (folder / "out").exists() and not list(folder.glob(".pigbook*"))


def test_a_killed_executors_files_go_at_the_next_start_and_a_living_ones_stay(busy):
    cluster, _ = busy
    [owner], arguments = cluster.executors, ["executor", "--scheduler", cluster.address]
    [workspace] = (owner.folder / "tmp").iterdir()
    cluster.start(*arguments, TMPDIR=str(workspace.parent)).wait_for_log("joined")
    assert workspace.exists()
    owner.kill()
    cluster.start(*arguments, TMPDIR=str(workspace.parent)).wait_for_log("joined")
    assert not workspace.exists()


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_notebook_outlives_its_scheduler(jupyter, new_cluster, endless, folder, signal_number):
    cluster, manager = new_cluster().add_executors(1), KernelManager(kernel_name="pig")
    manager.start_kernel(cwd=folder)
    kernel = KernelClient(manager)
    try:
        first = kernel.run(f"SET pigbook.scheduler '{cluster.address}'; RUN load.pig; DUMP trees;")
        assert "3 rows" in first.shown("text/plain")
        request = kernel.client.execute(endless)
        kernel.until_progress(request)
        os.kill(cluster.scheduler.process.pid, signal_number)
        assert "lost the scheduler" in kernel.answer(request).reply["evalue"]
        cluster.scheduler.kill()
        assert "cannot reach the scheduler" in kernel.run("DUMP trees;").reply["evalue"]
        cluster.start("scheduler", "--listen", cluster.address).wait_for_log("has joined")
        assert "3 rows" in kernel.run("DUMP trees;").shown("text/plain")
    finally:
        kernel.client.stop_channels()
        manager.shutdown_kernel(now=True)
