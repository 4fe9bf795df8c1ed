"""The shared secret, on every port."""

import hashlib
import subprocess

import pytest
from pyarrow import flight

SECRET = "hush, ünïcode"
SCRIPT = "@trees r = GROUP trees BY kind PARALLEL 4; EXPLAIN r; DUMP r;"


@pytest.fixture
def guarded(new_cluster):
    return new_cluster(PIGBOOK_CLUSTER_TOKEN=SECRET).grow(2, threads=1)


def test_the_right_token_works_from_a_file_and_is_never_shown(run, guarded, folder, monkeypatch):
    (folder / "token").write_text(f"{SECRET}\n")
    monkeypatch.setenv("PIGBOOK_CLUSTER_TOKEN_FILE", "token")
    done = run(f"{SCRIPT} e = STREAM trees THROUGH `env`; DUMP e; SET;", *guarded.flags)
    assert "(elm,{(elm,)})" in done.stdout and "TMPDIR=" in done.stdout
    said = done.stdout + done.stderr + "".join(server.log for server in guarded.servers)
    assert "hush" not in said and hashlib.sha256(SECRET.encode()).hexdigest() not in said


@pytest.mark.parametrize("token", ["", "wrong"])
def test_a_wrong_token_is_refused(run, guarded, monkeypatch, token):
    monkeypatch.setenv("PIGBOOK_CLUSTER_TOKEN", token)
    assert "(oak" not in run(SCRIPT, *guarded.flags, fails="token is wrong or missing").stdout
    executor = guarded.start(
        "executor", "--scheduler", guarded.address, PIGBOOK_CLUSTER_TOKEN=token
    )
    assert executor.process.wait() == 1 and "token is wrong or missing" in executor.log


def test_an_executor_serves_no_data_without_it(guarded):
    client = flight.connect(f"grpc://{guarded.executors[0].address}")
    with pytest.raises(flight.FlightUnauthenticatedError):
        client.do_get(flight.Ticket(b""))


def test_ballistas_own_service_needs_it_too(guarded):
    url = f"http://{guarded.address}/ballista.protobuf.SchedulerGrpc/PollWork"
    options = ["--http2-prior-knowledge", "--noproxy", "*", "-H", "content-type: application/grpc"]
    reply = subprocess.run(["curl", "-si", "-XPOST", *options, url], capture_output=True, text=True)
    assert "grpc-status: 16" in reply.stdout


def test_an_executor_with_a_token_refuses_an_open_scheduler(new_cluster):
    cluster = new_cluster()
    executor = cluster.start("executor", "--scheduler", cluster.address, PIGBOOK_CLUSTER_TOKEN="x")
    assert executor.process.wait() == 1 and "the scheduler has no token" in executor.log


def test_without_a_token_only_loopback_is_listened_on(new_cluster):
    cluster = new_cluster().grow(1)
    assert cluster.executors[0].address.startswith("127.0.0.1:")
    for command in [["scheduler"], ["executor", "--scheduler", cluster.address]]:
        server = cluster.start(*command, "--listen", "0.0.0.0:0")
        assert server.process.wait() == 1 and "needs a token" in server.log
