import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from point import TESTDATA, eventually

from interlock import Guard, Refused

POLICY = TESTDATA / "packages/rules.yaml"


def test_a_policy_needs_no_daemon(tmp_path):
    with Guard(POLICY, state=tmp_path) as guard:
        assert guard.run("echo", {"n": 1}, lambda args: args) == {"n": 1}
    with pytest.raises(Refused, match=r"pdp\.unavailable"):
        guard.run("echo", {}, pytest.fail)
    log = subprocess.check_output(["interlock", "audit", "list", "--json", "--state", tmp_path], text=True)
    assert '"outcome":"ok"' in log


@pytest.mark.parametrize("is_killed", [False, True])
async def test_it_ends_with_its_parent(tmp_path, is_killed):
    script = (
        "import interlock, sys; g = interlock.Guard(sys.argv[1], state=sys.argv[2]); print(g._private.address); input()"
    )
    parent = await asyncio.create_subprocess_exec(
        *(sys.executable, "-uc", script, POLICY, tmp_path),
        cwd=Path(__file__).parents[1] / "src",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    folder = Path((await parent.stdout.readline()).decode().removeprefix("unix://")).parent
    assert folder.stat().st_mode & 0o777 == 0o700
    if is_killed:
        parent.kill()
    await parent.communicate(b"\n")
    await eventually(lambda: not folder.exists())


FORKING = """
import asyncio, interlock, multiprocessing, sys
guard = interlock.Guard(sys.argv[1], state=sys.argv[2])
def work(is_async):
    try:
        print(asyncio.run(guard.acheck_input("ran")) if is_async else guard.check_input("ran"))
    except interlock.Refused as refusal:
        print("after a fork" in refusal.decision.reason)
for _ in ("before its first call", "after it"):
    for is_async in (False, True):
        child = multiprocessing.get_context("fork").Process(target=work, args=[is_async], daemon=True)
        child.start()
        child.join(20)
    work(False)
"""


def test_a_fork_works_before_the_first_call_and_is_named_after_it(tmp_path):
    command = [sys.executable, "-uc", FORKING, POLICY, tmp_path]
    out = subprocess.check_output(command, cwd=Path(__file__).parents[1] / "src", text=True)
    assert out.split() == ["ran", "ran", "ran", "True", "True", "ran"]


def test_a_failed_start_names_its_cause(tmp_path):
    broken = tmp_path / "rules.yaml"
    broken.write_text("alowed_dirs: [.]\n")
    with pytest.raises(RuntimeError, match=r"rules\.yaml:1.*alowed_dirs"):
        Guard(broken, state=tmp_path / "state")
    with pytest.raises(FileNotFoundError, match="neither a policy's path"):
        Guard("localhost")
    with pytest.raises(FileNotFoundError, match="cannot find the program"):
        Guard(POLICY, program=tmp_path / "absent")
