"""What every adapter must do. A subclass says how to make a call in its framework."""

import asyncio
import json

import pytest
from point import TESTDATA, Recorder
from shop import CARD, MASKED, OWNER, Shop

ASKED = "the framework asks its user"
UNLISTED = "the framework knows no tool that was left out of its list"


class Contract:
    @pytest.fixture(autouse=True)
    def _shop(self):
        self.shop = Shop()

    async def call(self, guard, tool, args, before=lambda: None):
        """Returns what the agent is told. `before` runs between the listing of the tools and the call."""
        raise NotImplementedError

    async def test_allowed(self, point):
        assert await self.call(point.guard(), "echo", {"n": 1}) == '{"n":1}'
        assert self.shop.ran == [{"n": 1}]
        await point.expect_outcomes("ok")

    async def test_denied(self, point):
        assert "rule path.forbidden" in await self.call(point.guard(), "load", {"path": ".env"})
        assert self.shop.ran == []

    async def test_rewritten(self, point):
        await self.call(point.guard(), "query", {"sql": "SELECT a FROM t", "n": 2**62 + 1})
        assert self.shop.ran == [{"sql": "SELECT a FROM t LIMIT 10", "n": 2**62 + 1}]

    async def test_masked(self, point):
        told = await self.call(point.guard(), "echo", {"to": OWNER})
        assert MASKED in told
        assert OWNER not in told
        assert self.shop.ran == [{"to": OWNER}]

    async def test_blocked(self, point):
        told = await self.call(point.guard(), "echo", {"pay": CARD})
        assert "rule output.blocked" in told
        assert CARD not in told
        await point.expect_outcomes("ok")

    async def test_error_is_masked(self, point):
        assert f"broken, ask {MASKED}" in await self.call(point.guard(), "echo", {"do": "break"})
        await point.expect_outcomes("error")

    async def test_approved(self, point):
        call = asyncio.create_task(self.call(point.guard(), "archive", {"n": 1}))
        await point.approval("pending")
        assert self.shop.ran == []
        await point.answer("approve", "ann", "bob")
        assert await call == '{"n":1}'
        await point.expect_outcomes("ok")

    async def test_not_approved(self, point):
        call = asyncio.create_task(self.call(point.guard(), "archive", {}))
        await point.answer("deny", "ann")
        assert "rule approval.denied" in await call
        assert self.shop.ran == []

    async def test_approval_timed_out(self, start):
        point = start(replace=("timeout_seconds: 60", "timeout_seconds: 1"))
        assert "rule approval.timeout" in await self.call(point.guard(), "archive", {})
        assert self.shop.ran == []

    async def test_decision_timed_out(self, point):
        assert "rule pdp.unavailable" in await self.call(point.guard(timeout=1), "echo", {}, before=point.freeze)
        assert self.shop.ran == []

    async def test_point_gone(self, point):
        assert "rule pdp.unavailable" in await self.call(point.guard(), "echo", {}, before=point.stop)
        assert self.shop.ran == []

    async def test_result_names_its_call(self, point):
        with Recorder(point) as recorder:
            await self.call(point.guard(recorder.address), "query", {"sql": "SELECT 1 FROM t", "do": "break"})
        call, output = recorder.requests
        assert (output.stage, output.tool, output.failed) == ("output", "query", True)
        assert output.session == call.session != ""
        assert (output.result_of, output.outcome) == (recorder.decisions[0].id, "error")
        assert json.loads(output.args_json) == self.shop.ran[0]

    async def test_agrees_with_the_other_adapters(self, start):
        point = start(policy=TESTDATA / "agreement/policy")
        guard = point.guard()
        for line in (TESTDATA / "agreement/calls.jsonl").read_text().splitlines():
            case = json.loads(line)
            self.shop.ran.clear()
            told = await self.call(guard, case["tool"], json.loads(case["args"]))
            if case["effect"] == "allow":
                assert told == case.get("forwarded", case["args"]).replace("ROOT", str(point.root)), case
                continue
            assert self.shop.ran == [], case
            if told == UNLISTED:
                assert (case["effect"], guard.filter_tools([case["tool"]])) == ("deny", []), case
                continue
            if told == ASKED:
                assert case["effect"] == "ask", case
                continue
            assert f"rule {case['rule']}" in told or (case.get("hidden") and "Unknown tool" in told), case


class OwnApproval:
    """For a framework that asks its own user."""

    async def ask(self, guard, tool, args):
        """Makes a call that is interrupted. Returns `async resume(guard, approve)`, which answers as `call` does."""
        raise NotImplementedError

    async def test_user_approves_and_it_counts_once(self, point):
        guard = point.guard()
        resume = await self.ask(guard, "refund", {"n": 1})
        assert self.shop.ran == []
        assert await resume(guard, True) == '{"n":1}'
        assert self.shop.ran == [{"n": 1}]
        assert point.lines("approvals", "list", "--all") == []
        assert "rule rate.limit" in await self.call(guard, "refund", {"n": 1})
        await point.expect_outcomes("ok")

    async def test_another_process_resumes(self, point):
        resume = await self.ask(point.guard(), "refund", {"n": 1})
        with Recorder(point) as recorder:
            assert await resume(point.guard(recorder.address), True) == '{"n":1}'
        assert recorder.requests[0].HasField("resumes")  # which counts nothing, however late it comes

    async def test_user_rejects(self, point):
        guard = point.guard()
        resume = await self.ask(guard, "refund", {"n": 1})
        assert "approve" in await resume(guard, False)
        assert self.shop.ran == []

    async def test_a_yes_is_decided_again(self, point):
        with Recorder(point) as recorder:
            guard = point.guard(recorder.address)
            resume = await self.ask(guard, "refund", {"n": 1})
            await resume(guard, True)
        asked, allowed, _ = recorder.decisions
        output, *reports = recorder.requests[2:]
        assert (allowed.rule, output.result_of) == ("approval.resumed", allowed.id)
        assert [report.decision_id for report in reports] == [asked.id]

    async def test_an_ask_can_be_kept_from_the_user(self, point):
        call = asyncio.create_task(self.call(point.guard(ask_user=False), "refund", {}))
        await point.answer("approve", "ann")
        assert await call == "{}"

    async def test_a_repeated_call_id_counts_again(self, point):
        guard = point.guard()
        assert await self.call(guard, "notify", {}) == "{}"
        assert "rule rate.limit" in await self.call(guard, "notify", {})
