"""A front end for tests, on real sockets."""

import re
import uuid
from dataclasses import dataclass
from pathlib import Path

# Only a hang takes this long.
PATIENCE = 60
TREES = "oak\t3\nelm\t4\noak\t5\n"
LOAD_TREES = "trees = LOAD 'trees' AS (kind:chararray, height:int);"


@dataclass
class Answer:
    reply: dict
    messages: list

    @property
    def kinds(self):
        return [message["msg_type"] for message in self.messages]

    def contents(self, kind):
        return [message["content"] for message in self.messages if message["msg_type"] == kind]

    def shown(self, form):
        return "\n".join(content["data"][form] for content in self.contents("display_data"))

    @property
    def printed(self):
        return "".join(content["text"] for content in self.contents("stream"))


class Driver:
    def __init__(self, manager):
        self.manager = manager
        self.client = manager.client()
        # The session is the client's address, and those of one manager would all have the same.
        self.client.session.session = str(uuid.uuid4())
        self.client.start_channels()
        self.client.wait_for_ready(timeout=PATIENCE)
        self.heard = []

    @property
    def kilobytes(self):
        """The memory that the kernel has written to."""
        status = Path(f"/proc/{self.manager.provisioner.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])

    def run(self, code, **options):
        return self.answer(self.client.execute(code, **options))

    def send(self, kind, content, channel="shell"):
        message = self.client.session.msg(kind, content)
        getattr(self.client, f"{channel}_channel").send(message)
        return message["header"]["msg_id"]

    def ask(self, kind, content, channel="shell"):
        return self.answer(self.send(kind, content, channel), channel).reply

    def answer(self, request, channel="shell"):
        """The next reply, which must be to this request, and all that it caused on IOPub."""
        reply = getattr(self.client, f"{channel}_channel").get_msg(timeout=PATIENCE)
        assert reply["parent_header"]["msg_id"] == request
        return Answer(reply["content"], self.until_idle(request))

    def until_idle(self, request):
        return self.until(request, lambda it: it["content"].get("execution_state") == "idle")

    def until_progress(self, request):
        return self.until(request, lambda it: it["msg_type"] == "update_display_data")

    def until(self, request, is_wanted):
        def caused(message):
            return message["parent_header"].get("msg_id") == request

        found = any(caused(message) and is_wanted(message) for message in self.heard)
        while not found:
            self.heard.append(self.client.get_iopub_msg(timeout=PATIENCE))
            found = caused(self.heard[-1]) and is_wanted(self.heard[-1])
        return list(filter(caused, self.heard))


def rows(text):
    """The rows of the first table in an output's text form, as lists of values."""
    lines = text.split("─\n", 1)[1].splitlines()
    end = next(at for at, line in enumerate(lines) if re.match(r"\S.* rows?$", line))
    return [re.split(r" {2,}", line.strip()) for line in lines[:end]]
