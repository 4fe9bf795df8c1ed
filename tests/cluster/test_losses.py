"""Executors, schedulers and drivers that die, and jobs that are cancelled."""

import os
import signal
import time
from pathlib import Path

import pytest
from clusters import until
from driver import Driver
from jupyter_client import KernelManager

SPLITS = "-Dpigbook.split.bytes=1k"
JOBS = {
    "shuffles": """g = FOREACH (GROUP sales BY shop PARALLEL 12) GENERATE group, SUM(sales.id);
        r = JOIN sales BY shop, g BY $0 PARALLEL 12;""",
    "earlier-job": "r = RANK sales BY shop, id PARALLEL 12;",
    "random-keys": """g = GROUP sales BY (int)(RANDOM() * 1000) PARALLEL 12;
        r = DISTINCT (FOREACH g GENERATE FLATTEN(sales)) PARALLEL 12;""",
}


@pytest.mark.parametrize("job", JOBS)
def test_an_executor_killed_mid_shuffle_costs_no_row_and_doubles_none(
    start, finish, run, new_cluster, sales, stored, folder, job
):
    cluster, script = new_cluster().grow(2, threads=1), f"{sales(60_000)} {JOBS[job]}"
    driver = start(f"{script} STORE r INTO 'there';", *cluster.flags, SPLITS)
    victim = cluster.executors[0]
    # It has written its part of a shuffle, and the next stage has yet to end.
    until(lambda: any(path.name.endswith(".index") for path in victim.work_files()))
    time.sleep(0.05)
    victim.kill()
    assert not (folder / "there").exists()
    done = finish(driver)
    run(f"{script} STORE r INTO 'here';")
    assert len(stored("here")) == 60_000 and sorted(stored("there")) == sorted(stored("here"))
    assert "Read 60,000 records" in done.stderr
    assert not list(folder.glob(".pigbook*"))


@pytest.mark.parametrize("parts", [1, 10, 25])
def test_nor_does_one_that_is_killed_while_the_last_stage_writes(
    start, finish, new_cluster, sales, stored, folder, parts
):
    """The sums depend on the order of their rows, and then decide where those go."""
    cluster = new_cluster().grow(3)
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


@pytest.fixture
def busy(endless, start, new_cluster):
    """A cluster of one thread, and a driver whose STORE keeps that busy for days."""
    cluster = new_cluster().grow(1, threads=1)
    driver = start(endless.replace("DUMP none", "STORE none INTO 'out'"), *cluster.flags)
    until(cluster.executors[0].work_files)
    return cluster, driver


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL])
def test_a_job_is_cancelled_with_its_driver(busy, run, folder, sign):
    cluster, driver = busy
    driver.send_signal(sign)
    assert driver.wait() != 0
    cluster.scheduler.said("cancelled")
    assert "(oak,5)" in run("@trees DUMP trees;", *cluster.flags).stdout
    until(lambda: not cluster.executors[0].work_files())
    assert not (folder / "out").exists()


def test_cancelling_kills_users_commands(start, new_cluster, folder):
    cluster = new_cluster().grow(1)
    (folder / "wait.sh").write_text(f"echo $$ > {folder}/new; mv {folder}/new pid; exec sleep 999")
    driver = start("@trees r = STREAM trees THROUGH `sh wait.sh`; DUMP r;", *cluster.flags)
    until((folder / "pid").exists)
    driver.send_signal(signal.SIGINT)
    until(lambda: not Path("/proc", (folder / "pid").read_text().strip()).exists())


def test_work_waits_for_an_executor_but_not_for_ever(busy, start, finish, new_cluster, folder):
    (deserted, running), empty, late = busy, new_cluster(), new_cluster()
    hopeless, patient = (start("@trees DUMP trees;", *it.flags) for it in [empty, late])
    deserted.executors[0].kill()
    time.sleep(1)
    late.grow(1)
    assert "(oak,5)" in finish(patient).stdout
    for driver in [hopeless, running]:
        finish(driver, fails="the cluster has had no executor for 10 seconds")
    assert not (folder / "out").exists() and not list(folder.glob(".pigbook*"))


def test_a_killed_executors_files_go_at_the_next_start_and_a_living_ones_stay(busy):
    cluster, _ = busy
    [owner], arguments = cluster.executors, ["executor", "--scheduler", cluster.address]
    [workspace] = (owner.folder / "tmp").iterdir()
    cluster.start(*arguments, TMPDIR=str(workspace.parent)).said("joined")
    assert workspace.exists()
    owner.kill()
    cluster.start(*arguments, TMPDIR=str(workspace.parent)).said("joined")
    assert not workspace.exists()


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGSTOP])
def test_a_notebook_outlives_its_scheduler(jupyter, new_cluster, endless, folder, sign):
    cluster, manager = new_cluster().grow(1), KernelManager(kernel_name="pig")
    manager.start_kernel(cwd=folder)
    kernel = Driver(manager)
    try:
        first = kernel.run(f"SET pigbook.scheduler '{cluster.address}'; RUN load.pig; DUMP trees;")
        assert "3 rows" in first.shown("text/plain")
        request = kernel.client.execute(endless)
        kernel.until_progress(request)
        os.kill(cluster.scheduler.process.pid, sign)
        assert "lost the scheduler" in kernel.answer(request).reply["evalue"]
        cluster.scheduler.kill()
        assert "cannot reach the scheduler" in kernel.run("DUMP trees;").reply["evalue"]
        cluster.start("scheduler", "--listen", cluster.address).said("has joined")
        assert "3 rows" in kernel.run("DUMP trees;").shown("text/plain")
    finally:
        kernel.client.stop_channels()
        manager.shutdown_kernel(now=True)
