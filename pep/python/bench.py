"""Compares a guarded call with its three bare round trips: the call, its result and its outcome.

The two take turns, against one decision point, and each figure is a median.
"""

import asyncio
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

import grpc

from interlock import Guard
from interlock.v1 import decision_pb2 as pb
from interlock.v1.decision_pb2_grpc import DecisionServiceStub

WARM_UP, ROUNDS = 500, 3000
ARGS = {"path": "notes.txt"}
RESULT = {"lines": ["one", "two"]}


def call_request(root: str) -> pb.DecideRequest:
    return pb.DecideRequest(
        id=uuid.uuid4().hex, tool="read_file", args_json='{"path":"notes.txt"}', cwd=root, session="s"
    )


def result_request(root: str, allowed: pb.DecideResponse) -> pb.DecideRequest:
    assert allowed.effect == "allow", allowed.reason
    return pb.DecideRequest(
        stage="output",
        tool="read_file",
        args_json=allowed.args_json,
        result_json='{"lines":["one","two"]}',
        result_of=allowed.id,
        outcome="ok",
        cwd=root,
        session="s",
    )


async def compare(name: str, *ways: Callable[[], Awaitable[object]]) -> None:
    times: list[list[float]] = [[] for _ in ways]
    for _ in range(WARM_UP + ROUNDS):
        for way, taken in zip(ways, times, strict=True):
            began = time.perf_counter()
            await way()
            taken.append(time.perf_counter() - began)
    bare, guarded = (statistics.median(taken[WARM_UP:]) * 1e6 for taken in times)
    print(f"{name}: bare {bare:.0f} µs, guarded {guarded:.0f} µs, ratio {guarded / bare:.2f}")


async def measure(address: str, root: str) -> None:
    guard = Guard(address, root=root, session="s")
    stub_of: Any = DecisionServiceStub
    blocking = stub_of(grpc.insecure_channel(address))
    on_loop = stub_of(grpc.aio.insecure_channel(address))

    async def bare() -> None:
        allowed = blocking.Decide(call_request(root), timeout=3)
        blocking.Decide(result_request(root, allowed), timeout=3)

    async def guarded() -> None:
        guard.run("read_file", ARGS, lambda _: RESULT)

    async def bare_on_loop() -> None:
        allowed = await on_loop.Decide(call_request(root), timeout=3)
        await on_loop.Decide(result_request(root, allowed), timeout=3)

    await compare("Python, run", bare, guarded)
    await compare("Python, arun", bare_on_loop, lambda: guard.arun("read_file", ARGS, lambda _: RESULT))


def main() -> None:
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as state:
        command = ["interlock", "serve", "--private", "--log-level=warn", "--state", state]
        with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as point:
            assert point.stdout is not None
            asyncio.run(measure(point.stdout.readline().strip(), root))


if __name__ == "__main__":
    main()
