import json
import sys
from collections import namedtuple
from pathlib import Path

import pytest
from agents import Agent, ModelBehaviorError, Runner, RunState, WebSearchTool, function_tool, set_tracing_disabled
from agents.items import ModelResponse
from agents.mcp import MCPServerStdio
from agents.models.interface import Model
from agents.tool import FunctionTool, default_tool_error_function
from agents.usage import Usage
from contract import ASKED, UNLISTED, Contract, OwnApproval
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage
from pydantic import BaseModel, Field
from shop import ANY_OBJECT, MASKED, OWNER, TOOLS

from interlock import Refused
from interlock.openai_agents import protect

set_tracing_disabled(True)


class Scripted(Model):
    """Makes one call, and ends once it has the answer."""

    def __init__(self, tool, args, before=lambda: None):
        self.call = ResponseFunctionToolCall(type="function_call", call_id="1", name=tool, arguments=json.dumps(args))
        self.before = before

    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        self.shown = tools
        output = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[])
        if input[-1].get("type") != "function_call_output":
            self.before()
            output = self.call
        return ModelResponse([output], Usage(), None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


def told(result):
    if result.interruptions:
        return ASKED
    return next(item.output for item in result.new_items if item.type == "tool_call_output_item")


def agent_of(guard, model, tools=(), **options):
    return protect(
        Agent("shop", model=model, tools=list(tools), tool_use_behavior="stop_on_first_tool", **options), guard
    )


class TestOpenAiAgents(Contract, OwnApproval):
    def tools(self):
        async def run(_, arguments):
            return self.shop.run(json.loads(arguments))

        @function_tool(name_override="query", strict_mode=False)
        def query(sql: str, n: int | None = None, do: str | None = None):
            return self.shop.run({key: value for key, value in (("sql", sql), ("n", n), ("do", do)) if value})

        return [query, *(FunctionTool(name, "", ANY_OBJECT, run, False) for name in TOOLS if name != "query")]

    async def call(self, guard, tool, args, before=lambda: None):
        self.model = Scripted(tool, args, before)
        try:
            return told(await Runner.run(agent_of(guard, self.model, self.tools()), "go"))
        except ModelBehaviorError:
            return UNLISTED
        except Exception as error:
            return str(error)

    async def ask(self, guard, tool, args):
        result = await Runner.run(agent_of(guard, Scripted(tool, args), self.tools()), "go")
        assert told(result) == ASKED
        saved = result.to_state().to_json()

        async def resume(guard, approve):
            agent = agent_of(guard, Scripted(tool, args), self.tools())
            state = await RunState.from_json(agent, saved)
            (state.approve if approve else state.reject)(state.get_interruptions()[0])
            return told(await Runner.run(agent, state))

        return resume

    async def test_listing(self, point):
        await self.call(point.guard(), "echo", {})
        shown = {tool.name: tool.description for tool in self.model.shown}
        assert sorted(shown) == ["archive", "echo", "load", "notify", "query", "refund"]
        assert "at most 1/hour" in shown["notify"]
        point.stop()
        with pytest.raises(Refused, match=r"pdp\.unavailable"):
            await Runner.run(agent_of(point.guard(), self.model, self.tools()), "go")

    async def test_a_clone_is_guarded(self, point):
        agent = agent_of(lambda _: point.guard(), Scripted("load", {"path": ".env"})).clone(tools=self.tools())
        assert "rule path.forbidden" in told(await Runner.run(agent, "go"))


async def test_a_tools_own_approval_still_applies(point):
    @function_tool(needs_approval=True)
    def notify():
        return OWNER

    agent = agent_of(point.guard(), Scripted("notify", {}), [notify])
    result = await Runner.run(agent, "go")
    state = result.to_state()
    state.approve(result.interruptions[0])
    assert told(await Runner.run(agent, state)) == MASKED


async def test_calls_that_are_always_approved_still_count(point):
    @function_tool
    def refund():
        return "done"

    agent = agent_of(point.guard(), Scripted("refund", {}), [refund])
    result = await Runner.run(agent, "go")
    state = result.to_state()
    state.approve(result.interruptions[0], always_approve=True)
    result = await Runner.run(agent, state)
    assert told(result) == "done"
    other = agent_of(point.guard(), Scripted("refund", {}), [refund])
    assert "rule rate.limit" in told(await Runner.run(other, "go", context=result.context_wrapper))


async def test_a_yes_does_not_cover_a_later_call_with_the_same_id(start):
    class Repeating(Scripted):
        async def get_response(self, *_, **__):
            return ModelResponse([self.call], Usage(), None)

    @function_tool
    def pay(n: int):
        paid.append(n)
        model.call = Scripted("pay", {"n": 1000}).call

    point = start(replace=("echo: {}", "pay: {mode: ask}"))
    paid, model = [], Repeating("pay", {"n": 1})
    agent = protect(Agent("shop", model=model, tools=[pay]), point.guard())
    result = await Runner.run(agent, "go")
    state = result.to_state()
    state.approve(result.interruptions[0])
    assert told(await Runner.run(agent, state)) == ASKED
    assert paid == [1]


async def test_an_agent_that_is_a_tool_may_ask_too(start):
    @function_tool
    def refund():
        return "done"

    point = start(replace=("echo: {}", "pay: {mode: ask}"))
    helper = agent_of(point.guard(), Scripted("refund", {}), [refund])
    agent = agent_of(point.guard(), Scripted("pay", {"input": "go"}), [helper.as_tool("pay", "")])
    result = await Runner.run(agent, "go")
    for name in ("pay", "refund"):
        assert [asked.name for asked in result.interruptions] == [name]
        state = result.to_state()
        state.approve(result.interruptions[0])
        result = await Runner.run(agent, state)
    assert told(result) == "done"


async def model_reads(point, value):
    tools = [function_tool(lambda: value, name_override="echo")]
    result = await Runner.run(agent_of(point.guard(), Scripted("echo", {}), tools), "go")
    return result.to_input_list()[-1]["output"]


async def test_the_model_reads_nothing_that_the_json_left_out(point):
    class User(BaseModel):
        name: str
        mail: str = Field("", exclude=True)

    user = User(name="ann", mail=OWNER)
    assert await model_reads(point, user) == "name='ann' mail=''"
    assert OWNER not in await model_reads(point, {"users": namedtuple("Pair", "a b")(user, [user])})


async def test_field_rules_see_the_text_beside_an_image(start):
    point = start(replace=("echo: {}", "echo: {output: {allowed_fields: [name]}}"))
    parts = [{"type": "text", "text": '{"name":"ann","pay":1}'}, {"type": "image", "image_url": "data:,"}]
    text, image, *_ = await model_reads(point, parts)
    assert (text["text"], image["image_url"]) == ('{"name":"ann"}', "data:,")


async def test_a_handled_error_is_masked_and_is_a_failure(point):
    @function_tool(failure_error_function=default_tool_error_function)
    def echo():
        raise RuntimeError(OWNER)

    assert MASKED in told(await Runner.run(agent_of(point.guard(), Scripted("echo", {}), [echo]), "go"))
    await point.expect_outcomes("error")


async def test_mcp_tools_are_guarded(point, tmp_path):
    server = tmp_path / "server.py"
    server.write_text(
        "from mcp.server.fastmcp import FastMCP\n"
        "server = FastMCP()\n"
        f"server.tool('load')(lambda path: path + ' by {OWNER}')\n"
        "server.run()\n"
    )
    async with MCPServerStdio(
        {"command": sys.executable, "args": [str(server)]}, client_session_timeout_seconds=30
    ) as s:
        agent = agent_of(point.guard(), Scripted("load", {"path": "a"}), mcp_servers=[s])
        assert told(await Runner.run(agent, "go"))[0]["text"] == f"{Path(point.root, 'a')} by {MASKED}"


def test_a_hosted_tool_must_be_named(point):
    agent = Agent("searcher", tools=[WebSearchTool()])
    with pytest.raises(TypeError, match="web_search is no function tool"):
        protect(agent, point.guard())
    assert protect(agent, point.guard(), unguarded=["web_search"]) is agent
