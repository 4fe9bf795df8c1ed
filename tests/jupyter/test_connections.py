"""Transports, faulty messages, several clients, and the kernel's end."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile

import pytest
import zmq
from driver import LOAD_TREES, PATIENCE
from jupyter_client import KernelManager, write_connection_file
from jupyter_client.session import Session


@pytest.fixture
def connect(kernel):
    """Opens bare sockets to the kernel."""
    context = zmq.Context()
    context.rcvtimeo = PATIENCE * 1000
    sockets = []

    def open_socket(kind, port, **options):
        sockets.append(context.socket(kind))
        for name, value in options.items():
            setattr(sockets[-1], name, value)
        sockets[-1].connect(f"tcp://{kernel.manager.ip}:{port}")
        return sockets[-1]

    yield open_socket
    context.destroy(linger=0)


def frames(session, kind, content):
    return session.serialize(session.msg(kind, content))


def test_ipc_works_and_survives_a_kill(start):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        manager = KernelManager(kernel_name="pig", transport="ipc", ip=f"{folder}/kernel")
        assert start(manager).run(LOAD_TREES).reply["status"] == "ok"
        manager.restart_kernel(now=True)
        assert start(manager).run(LOAD_TREES).reply["status"] == "ok"


def test_an_empty_key_turns_signing_off(start):
    manager = KernelManager(kernel_name="pig", session=Session(key=b""))
    assert start(manager).run("pwd").reply["status"] == "ok"


def test_the_heartbeat_echoes_while_a_cell_runs(kernel, connect, endless):
    kernel.until_progress(kernel.client.execute(endless))
    heartbeat = connect(zmq.REQ, kernel.manager.hb_port)
    heartbeat.send(b"\x00anything")
    assert heartbeat.recv() == b"\x00anything"


def test_forged_replayed_and_broken_messages_run_nothing(kernel, connect):
    session, shell = kernel.client.session, connect(zmq.DEALER, kernel.manager.shell_port)
    cell = frames(session, "execute_request", {"code": "pwd"})
    forged = frames(Session(key=b"wrong"), "execute_request", {"code": "pwd"})
    unsigned = [cell[0], b"", *cell[2:]]
    headless = [b"[]", b"{}", b"{}", b"{}"]
    faulty = [
        forged,
        unsigned,
        cell[:4],
        cell[1:],
        [b""],
        [cell[0], session.sign(headless), *headless],
    ]
    for message in [*faulty, cell, cell, frames(session, "execute_request", {"code": "ls"})]:
        shell.send_multipart(message)
    counts = [json.loads(shell.recv_multipart()[-1])["execution_count"] for _ in range(2)]
    assert counts == [1, 2]
    history = kernel.ask("history_request", {"hist_access_type": "tail"})["history"]
    assert [code for _, _, code in history] == ["pwd", "ls"]


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("execute_request", {"code": 7}, "malformed"),
        ("complete_request", {"code": "", "cursor_pos": -1}, "malformed"),
        ("history_request", {"hist_access_type": "sideways"}, "malformed"),
        ("teleport_request", {}, "does not know teleport_request"),
    ],
)
def test_a_request_that_cannot_be_served_gets_an_error(kernel, kind, content, cause):
    reply = kernel.ask(kind, content)
    assert reply["status"] == "error" and cause in reply["evalue"]
    assert kernel.run("pwd").reply["status"] == "ok"


def test_an_oversized_request_is_refused(kernel):
    assert "larger than 64 MB" in kernel.run(" " * (65 << 20)).reply["evalue"]
    assert kernel.run("pwd").reply["status"] == "ok"


def test_a_caller_that_does_not_speak_zeromq_does_no_harm(kernel):
    for port in kernel.manager.ports:
        with socket.create_connection((kernel.manager.ip, port)) as stranger:
            stranger.sendall(b"GET / HTTP/1.1\r\n" * 10)
    assert kernel.run("pwd").reply["status"] == "ok"


def test_two_clients_share_aliases_and_outputs(start):
    first = start()
    second = start(first.manager)
    first.run(LOAD_TREES)
    request = second.client.execute("DUMP trees")
    assert second.answer(request).messages == first.until_idle(request)


def test_a_stalled_subscriber_does_not_hold_up_another(kernel, connect, tmp_path):
    stalled = connect(zmq.SUB, kernel.manager.iopub_port, rcvhwm=1, rcvbuf=1024)
    stalled.subscribe(b"")
    assert b"iopub_welcome" in stalled.recv_multipart()[3]
    # In all, far more than the sockets' buffers hold.
    (tmp_path / "long").write_text("x" * 150_000)
    for _ in range(100):
        assert len(kernel.run("cat long").printed) == 150_000


def test_a_client_that_reads_late_holds_up_nobody_and_loses_no_reply(kernel, connect):
    late = connect(zmq.DEALER, kernel.manager.shell_port, rcvhwm=1, rcvbuf=4096)
    # Each reply repeats its request's header, so in all they are more than any buffer holds.
    requests = [kernel.client.session.msg("comm_info_request", {}) for _ in range(300)]
    for request in requests:
        request["header"]["padding"] = "x" * 60_000
        late.send_multipart(kernel.client.session.serialize(request))
    assert kernel.run("pwd").reply["status"] == "ok"
    answered = [json.loads(late.recv_multipart()[3])["msg_id"] for _ in requests]
    assert answered == [request["msg_id"] for request in requests]


def test_a_client_that_connects_again_gets_the_reply_that_it_awaits(kernel, connect, endless):
    session, port = kernel.client.session, kernel.manager.shell_port
    first = connect(zmq.DEALER, port, identity=b"same")
    request = session.send(first, "execute_request", {"code": endless})["msg_id"]
    kernel.until_progress(request)
    second = connect(zmq.DEALER, port, identity=b"same")
    session.send(second, "kernel_info_request", {})
    assert b"kernel_info_reply" in second.recv_multipart()[2]
    first.close()
    kernel.manager.interrupt_kernel()
    assert json.loads(second.recv_multipart()[3])["msg_id"] == request


def test_a_message_with_an_oversized_header_is_dropped(kernel):
    message = kernel.client.session.msg("execute_request", {"code": "pwd"})
    message["header"]["padding"] = "x" * (64 << 10)
    kernel.client.shell_channel.send(message)
    assert kernel.run("pwd").reply["execution_count"] == 1


def test_an_unknown_message_that_is_no_request_gets_no_reply(kernel):
    kernel.until_idle(kernel.send("comm_msg", {"comm_id": "none", "data": {}}))
    assert kernel.run("pwd").reply["status"] == "ok"


def test_each_user_expression_is_answered(kernel):
    answers = kernel.run("pwd", user_expressions={"sum": "1 + 1"}).reply["user_expressions"]
    assert {name: answer["status"] for name, answer in answers.items()} == {"sum": "error"}


def test_every_one_of_thousands_of_aborted_cells_is_answered(kernel, endless):
    running = kernel.client.execute(endless)
    kernel.until_progress(running)
    waiting = [kernel.client.execute("pwd") for _ in range(2500)]
    # Its reply shows that all of them have arrived.
    kernel.ask("kernel_info_request", {})
    kernel.manager.interrupt_kernel()
    assert kernel.answer(running).reply["status"] == "error"
    replies = [kernel.client.get_shell_msg(timeout=PATIENCE)["content"] for _ in waiting]
    assert replies == [{"status": "aborted", "execution_count": 1}] * len(waiting)
    kernel.until_idle(waiting[-1])
    idle = [it for it in kernel.heard if it["content"].get("execution_state") == "idle"]
    assert [it["parent_header"]["msg_id"] for it in idle[-len(waiting) :]] == waiting


def test_a_restart_forgets_the_aliases(start):
    kernel = start()
    kernel.run(LOAD_TREES)
    kernel.manager.restart_kernel()
    reply = start(kernel.manager).run("DUMP trees").reply
    assert (reply["status"], reply["execution_count"]) == ("error", 1)


@pytest.mark.parametrize("means", ["message", "signal"])
def test_a_shutdown_ends_a_running_cell(kernel, endless, means):
    kernel.until_progress(kernel.client.execute(endless))
    if means == "message":
        reply = kernel.ask("shutdown_request", {"restart": True}, "control")
        assert reply == {"status": "ok", "restart": True}
    else:
        kernel.manager.signal_kernel(signal.SIGTERM)
    assert kernel.manager.provisioner.process.wait(PATIENCE) == 0


def test_the_kernel_ends_with_its_parent(jupyter):
    program = (
        "import jupyter_client, os;"
        "manager, client = jupyter_client.manager.start_new_kernel(kernel_name='pig');"
        "print('started', flush=True); os._exit(0)"
    )
    # The kernel inherits the pipe, so the output ends only when the kernel does.
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=PATIENCE)
    assert done.stdout == b"started\n"


def test_a_port_in_use_is_named(pigbook, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        path, _ = write_connection_file(os.fspath(tmp_path / "kernel.json"), shell_port=port)
        done = subprocess.run([pigbook, "kernel", path], capture_output=True, timeout=PATIENCE)
    assert done.returncode == 1
    assert f"cannot listen on tcp://127.0.0.1:{port}" in done.stderr.decode()
