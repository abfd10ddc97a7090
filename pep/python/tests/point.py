"""A real `interlock serve`, and what an operator does with it."""

import asyncio
import gc
import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from interlock import Guard, Principal
from interlock.v1 import decision_pb2 as pb

TESTDATA = Path(__file__).parents[2] / "testdata"
TOKENS = {"ann": "a" * 32, "bob": "b" * 32}


class Point:
    def __init__(self, folder, *flags):
        self.root = folder / "policy/work"
        self.root.mkdir()
        self.state = folder / "state"
        tokens = folder / "tokens"
        tokens.write_text("".join(f"{name} {token}\n" for name, token in TOKENS.items()))
        tokens.chmod(0o600)
        command = ["interlock", "serve", "--private", "--policy", folder / "policy", "--state", self.state]
        self.process = subprocess.Popen(
            [*command, "--admin-tokens", tokens, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.address = self.process.stdout.readline().strip()
        self.guards = []

    def guard(self, address=None, **options):
        options = {"root": self.root, "server": "shop", "principal": Principal("agent-1", ["dev"])} | options
        self.guards.append(Guard(address or self.address, **options))
        return self.guards[-1]

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)  # until then, a thread may still answer a call

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.communicate()

    def end(self):
        for guard in self.guards:
            guard.close()
        gc.collect()  # grpc.aio keeps a connection until its calls are collected, and the server would wait for that
        if self.process.returncode is None:
            self.stop()

    def lines(self, *command):
        out = subprocess.check_output(["interlock", *command, "--json", "--state", self.state], text=True)
        return [json.loads(line) for line in out.splitlines()]

    async def approval(self, state):
        def find():
            return [a["id"] for a in self.lines("approvals", "list", "--all") if a["state"] == state]

        return (await eventually(find))[0]

    async def answer(self, verb, *people):
        approval = await self.approval("pending")
        for name in people:
            command = ["env", f"INTERLOCK_ADMIN_TOKEN={TOKENS[name]}", "interlock", "approvals", verb, approval]
            await asyncio.to_thread(subprocess.check_output, [*command, "--pdp", self.address])

    async def expect_outcomes(self, *wanted):
        def outcomes():
            records = self.lines("audit", "list", "--effect", "allow")
            return tuple(record.get("outcome") for record in records if record["stage"] == "tool")

        await eventually(lambda: outcomes() == wanted, outcomes)


async def eventually(holds, describe=lambda: "it never held"):
    deadline = time.monotonic() + 20
    while not (value := await asyncio.to_thread(holds)):
        assert time.monotonic() < deadline, describe()
        await asyncio.sleep(0.02)
    return value


class Recorder(grpc.GenericRpcHandler):
    """Stands between a guard and the decision point. It keeps the requests, and may edit the decisions."""

    def __init__(self, point, edit=lambda _: None):
        self.requests = []
        self.decisions = []
        self.edit = edit
        self.channel = grpc.insecure_channel(point.address)
        self.server = grpc.server(ThreadPoolExecutor(4), [self])
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop(1).wait()
        self.channel.close()

    def service(self, details):
        def relay(request, _):
            response = self.channel.unary_unary(details.method)(request)
            if details.method.endswith("/ReportOutcome"):
                self.requests.append(pb.ReportOutcomeRequest.FromString(request))
            if not details.method.endswith("/Decide"):
                return response
            self.requests.append(pb.DecideRequest.FromString(request))
            self.decisions.append(pb.DecideResponse.FromString(response))
            self.edit(self.decisions[-1])
            return self.decisions[-1].SerializeToString()

        return grpc.unary_unary_rpc_method_handler(relay)
