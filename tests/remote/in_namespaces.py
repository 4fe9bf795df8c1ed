"""Tests in Linux namespaces, above all of a cluster whose machines share only a network.

`make test-network` runs this file. Pytest does not find it alone, since it needs user namespaces.
"""

import hashlib
import random
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import duckdb
import pytest
from clusters import TIMEOUT_SECONDS, until
from namespaces import BRIDGE_ADDRESS, Capture, Node, make_bridge

TOKEN = "hush-0123456789abcdef0123456789abcdef"
SCHEDULER_PORT, EXECUTOR_PORT = 50050, 50051
MARKER = "confidential"
JOIN = """
orders = LOAD '$FROM/orders' AS (id:long, customer:long, note:chararray);
customers = LOAD '$FROM/customers' AS (id:long, name:chararray);
joined = JOIN orders BY customer LEFT, customers BY id PARALLEL 6;
kept = FILTER joined BY note != 'confidential-literal';
STORE kept INTO '$TO/out';"""


@pytest.fixture(scope="session")
def server_host():
    make_bridge()
    return BRIDGE_ADDRESS


@pytest.fixture
def expected(on_hdfs, tmp_path):
    """Puts generated tables on HDFS, and returns the sorted lines of DuckDB's join of them."""
    pick = random.Random(4)

    def text():
        return f"{MARKER}-{pick.getrandbits(128):x}"

    tables = {
        "orders": [f"{row}\t{pick.randrange(70_000)}\t{text()}\n" for row in range(90_000)],
        "customers": [f"{row}\t{text()}\n" for row in range(60_000)],
    }
    for name, lines in tables.items():
        (tmp_path / f"{name}.tsv").write_text("".join(lines))
        on_hdfs.put({f"{name}/part-{part}": "".join(lines[part::6]) for part in range(6)})
    rows = duckdb.sql(f"""FROM read_csv('{tmp_path}/orders.tsv', header = false) o
        LEFT JOIN read_csv('{tmp_path}/customers.tsv', header = false) c
        ON o.column1 = c.column0""").fetchall()
    return sorted("\t".join("" if it is None else str(it) for it in row) for row in rows)


@pytest.fixture
def nodes(server_host, tmp_path_factory):
    home, logs = tmp_path_factory.getbasetemp(), tmp_path_factory.mktemp("logs")
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Node(number, home, logs))) for number in range(2, 7)]


@pytest.fixture
def capture(server_host):
    with closing(Capture()) as capture:
        capture.start()
        yield capture


@pytest.mark.parametrize("link", ["stays down", "returns at once", "returns after its timeout"])
def test_a_join_survives_a_cut_link_and_shows_nothing_on_the_wire(
    pigbook, nodes, capture, on_hdfs, on_s3, expected, monkeypatch, link
):
    monkeypatch.setenv("PIGBOOK_CLUSTER_TOKEN", TOKEN)
    monkeypatch.setenv("NO_PROXY", BRIDGE_ADDRESS)
    laptop, head, *workers = nodes
    address = f"{head.address}:{SCHEDULER_PORT}"
    scheduler = head.start(pigbook, "scheduler", "--listen", f"0.0.0.0:{SCHEDULER_PORT}")
    flags = ["--scheduler", address, "--listen", f"0.0.0.0:{EXECUTOR_PORT}", "-Dpigbook.threads=1"]
    executors = [worker.start(pigbook, "executor", *flags) for worker in workers]
    for executor in executors:
        executor.wait_for_log("joined")
    settings = on_s3.store.properties | {"pigbook.scheduler": address, "pigbook.split.bytes": "1m"}
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    flags += ["-d", "WARN"]
    driver = laptop.start(pigbook, *flags, "-p", f"FROM={on_hdfs}", "-p", f"TO={on_s3}", "-e", JOIN)

    def is_sending_a_shuffle(worker):
        assert driver.process.poll() is None, driver.log
        return capture.bytes_from[worker.address, EXECUTOR_PORT] > 100_000

    victim = until(lambda: next(filter(is_sending_a_shuffle, workers), None))
    victim.set_link("down")
    assert "out/_SUCCESS" not in on_s3.files()
    if link == "returns after its timeout":
        scheduler.wait_for_log(f"at {victim.address} has left")
    if link != "stays down":
        victim.set_link("up")
    assert driver.process.wait(TIMEOUT_SECONDS) == 0, driver.log
    assert link == "returns at once" or "an executor are lost" in driver.log
    assert "Read 90,000 records" in driver.log

    parts = [name for name in on_s3.files() if name.startswith("out/part-")]
    assert sorted(b"".join(map(on_s3.get, parts)).decode().splitlines()) == expected
    assert on_s3.files() == ["out/_SUCCESS", *parts]

    ours, others = {}, b""
    for segment in list(capture.segments):
        if {segment.source[1], segment.target[1]} & {SCHEDULER_PORT, EXECUTOR_PORT}:
            ours.setdefault((segment.source, segment.target), []).append(segment.payload)
        elif len(others) < 1_000_000:
            others += segment.payload
    sent = b"".join(payload for payloads in ours.values() for payload in payloads)
    assert len(sent) > 2_000_000
    digest = hashlib.sha256(TOKEN.encode())
    for secret in [MARKER, "orders", "hush", "HUSH", digest.hexdigest(), "grpc", "HTTP/2"]:
        assert secret.encode() not in sent
    assert digest.digest() not in sent
    # The same capture does show rows where they are not encrypted, on their way to this S3 server.
    assert MARKER.encode() in others


def test_the_default_memory_follows_the_limit_of_a_nested_cgroup(pigbook, tmp_path):
    """The limit is a file that covers the real one in a private namespace, so no cgroup changes."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    if "memory" in groups:
        limit = f"/sys/fs/cgroup/memory{groups['memory']}/memory.limit_in_bytes"
    else:
        limit = f"/sys/fs/cgroup{groups['']}/memory.max"
    (tmp_path / "limit").write_text("400000000\n")
    script = f"""mount --bind limit {limit} && exec "$0" -d debug -e "DUMP (LOAD 'limit');" """
    command = ["unshare", "--mount", "sh", "-c", script, pigbook]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "memory=300000000" in done.stderr
