"""A cluster's logs include its libraries' logs, and show neither the token nor a secret."""

from clusters import until

TOKEN = "hush-token"


def test_the_finest_logs_show_libraries_and_no_secret(run, new_cluster, monkeypatch, folder):
    (folder / "in-hushhush9").write_text("oak\n")
    cluster = new_cluster(PIGBOOK_CLUSTER_TOKEN=TOKEN, PIGBOOK_LOG="trace").add_executors(1)
    monkeypatch.setenv("PIGBOOK_CLUSTER_TOKEN", TOKEN)
    monkeypatch.setenv("PIGBOOK_LOG", "trace")
    script = """f = FILTER (LOAD 'in-$api_key' AS (kind:chararray)) BY kind != '$api_key';
        DUMP (GROUP f BY kind PARALLEL 2);
        DUMP (STREAM f THROUGH `false $api_key`);"""
    done = run(script, *cluster.flags, "-p", "api_key=hushhush9", fails="false ***")
    cluster.scheduler.wait_for_log("has failed")
    # Ballista logs with the `log` crate, and h2 with `tracing`.
    assert "ballista_scheduler::" in cluster.scheduler.log and "h2::" in done.stderr
    assert (
        "ballista_executor::" in cluster.executors[0].log and "in-***" in cluster.executors[0].log
    )
    logs = done.stderr + "".join(server.log for server in cluster.servers)
    assert "submitted a job" in done.stderr and "starting the task" in logs
    assert "hush" not in logs and str(list(b"hush"))[1:-1] not in logs


def test_servers_take_the_logging_options(new_cluster):
    executor = new_cluster().add_executors(1, "-l", "file").executors[0]
    until(lambda: "joined the scheduler" in (executor.folder / "file").read_text())
    assert "INFO" not in executor.log


def test_a_lost_executor_is_reported_as_a_second_attempt(
    start, finish, new_cluster, folder, stored
):
    cluster = new_cluster().add_executors(1)
    wait = f"touch {folder}/started; until [ -e {folder}/go ]; do sleep 0.02; done; cat"
    (folder / "wait.sh").write_text(wait)
    # The rows of `d` could change if it ran again, and one STORE has already used them.
    script = """@trees d = DISTINCT trees; s = STREAM d THROUGH `sh wait.sh`;
        STORE d INTO 'first'; STORE s INTO 'second';"""
    driver = start(script, *cluster.flags)
    until((folder / "started").exists)
    cluster.add_executors(1).executors[0].kill()
    (folder / "go").touch()
    done = finish(driver)
    assert "starting again (attempt 2): the cluster lost the results" in done.stderr
    assert len(stored("first")) == 3 and stored("second") == stored("first")
