"""Starts a decision point for this process alone."""

import collections
import os
import shutil
import subprocess
import sys
import threading
import weakref
from typing import IO

from interlock._channel import File

_STOP_SECONDS = 10


class PrivatePoint:
    """`interlock serve --private`, which ends when its input does, and so also when this process is killed."""

    def __init__(self, policy: str, program: File, state: File | None) -> None:
        if "://" not in policy and not os.path.exists(policy):
            raise FileNotFoundError(f"{policy!r} is neither a policy's path, nor HOST:PORT, nor unix:///PATH")
        path = shutil.which(program)
        if path is None:
            raise FileNotFoundError(f"cannot find the program {os.fspath(program)!r}: put it on PATH, or set program=")
        command = [path, "serve", "--private", "--log-level=warn", f"--policy={policy}"]
        if state is not None:
            command.append(f"--state={os.fspath(state)}")
        pipe = subprocess.PIPE
        # In a session of its own it outlasts a Ctrl-C that this process handles.
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace", start_new_session=True
        )
        assert process.stdout is not None
        self.close = weakref.finalize(self, _stop, process, os.getpid())
        last_lines: collections.deque[str] = collections.deque(maxlen=20)
        relay = threading.Thread(target=_relay, args=(process.stderr, last_lines), daemon=True)
        relay.start()
        with process.stdout:
            self.address: str = process.stdout.readline().strip()
        if not self.address:
            self.close()
            relay.join()
            raise RuntimeError(f"the decision point for {policy} did not start: {''.join(last_lines).strip()}")


def _relay(log: IO[str], last_lines: collections.deque[str]) -> None:
    with log:
        for line in log:
            last_lines.append(line)
            print(line, end="", file=sys.stderr)


def _stop(process: subprocess.Popen[str], parent: int) -> None:
    assert process.stdin is not None
    process.stdin.close()
    if os.getpid() != parent:
        return
    process.terminate()  # a forked child may still hold the pipe
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
