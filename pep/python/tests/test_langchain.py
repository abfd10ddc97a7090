import asyncio
import uuid

import pytest
from contract import ASKED, Contract, OwnApproval
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import Command, interrupt
from point import Recorder
from shop import ANY_OBJECT, MASKED, OWNER, TOOLS

from interlock import Refused, ToolFailed
from interlock.langchain import GuardMiddleware
from interlock.langgraph import tool_node


def calling(*calls):
    return AIMessage("", tool_calls=[{"name": n, "args": a, "id": f"call_{i}"} for i, (n, a) in enumerate(calls)])


class Model(BaseChatModel):
    """Makes its call, and ends once it has the answer."""

    message: AIMessage
    before: object = lambda: None
    shown: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        self.shown = tools
        return self

    def _generate(self, messages, *_, **__):
        if isinstance(messages[-1], ToolMessage):
            return ChatResult(generations=[ChatGeneration(message=AIMessage("done"))])
        self.before()
        return ChatResult(generations=[ChatGeneration(message=self.message)])


def graph_of(node, message, saver, before=lambda: None):
    def model(_):
        before()
        return {"messages": [message]}

    graph = StateGraph(MessagesState).add_sequence([("model", model), ("tools", node)])
    return graph.set_entry_point("model").compile(checkpointer=saver)


def thread():
    return {"configurable": {"thread_id": str(uuid.uuid4())}}


def told(state):
    if "__interrupt__" in state:
        return ASKED
    return next(message.content for message in state["messages"] if isinstance(message, ToolMessage))


class GraphContract(Contract, OwnApproval):
    def tools(self):
        def run(**args):
            return self.shop.run(args)

        return [StructuredTool(name=name, description="", args_schema=ANY_OBJECT, func=run) for name in TOOLS]

    async def invoke(self, graph, given, config):
        return await graph.ainvoke(given, config)

    async def call(self, guard, tool, args, before=lambda: None):
        graph, config = self.build(guard, calling((tool, args)), InMemorySaver(), before), thread()
        try:
            return told(await self.invoke(graph, {"messages": ["go"]}, config))
        except ToolFailed as error:
            return str(error)
        except Refused:  # the next turn of the model cannot list its tools
            return told(graph.get_state(config).values)

    async def ask(self, guard, tool, args):
        saver, config, message = InMemorySaver(), thread(), calling((tool, args))
        state = await self.invoke(self.build(guard, message, saver), {"messages": ["go"]}, config)
        assert state["__interrupt__"][0].value["action_requests"][0]["args"] == args

        async def resume(guard, approve):
            answer = Command(resume={"decisions": [{"type": "approve" if approve else "reject"}]})
            return told(await self.invoke(self.build(guard, message, saver), answer, config))

        return resume

    async def test_without_a_checkpointer_it_waits_for_an_approver(self, point):
        graph = self.build(point.guard(), calling(("refund", {})), None)
        run = asyncio.create_task(self.invoke(graph, {"messages": ["go"]}, None))
        await point.answer("approve", "ann")
        assert told(await run) == "{}"

    async def test_the_thread_is_the_session(self, point):
        config = thread()
        with Recorder(point) as recorder:
            graph = self.build(lambda _: point.guard(recorder.address), calling(("echo", {})), InMemorySaver())
            await self.invoke(graph, {"messages": ["go"]}, config)
        assert recorder.requests[0].session == config["configurable"]["thread_id"]


class TestLangChain(GraphContract):
    def build(self, guard, message, saver, before=lambda: None):
        self.model = Model(message=message, before=before)
        return create_agent(self.model, self.tools(), middleware=[GuardMiddleware(guard)], checkpointer=saver)

    async def test_listing(self, point):
        await self.call(point.guard(), "echo", {})
        shown = {tool.name: tool.description for tool in self.model.shown}
        assert sorted(shown) == ["archive", "echo", "load", "notify", "query", "refund"]
        assert "at most 1/hour" in shown["notify"]

    async def test_an_ask_does_not_run_its_neighbour_twice(self, point):
        graph, config = (
            self.build(point.guard(), calling(("echo", {"n": 1}), ("refund", {})), InMemorySaver()),
            thread(),
        )
        await self.invoke(graph, {"messages": ["go"]}, config)
        await self.invoke(graph, Command(resume={"decisions": [{"type": "approve"}]}), config)
        assert self.shop.ran == [{"n": 1}, {}]


class TestLangChainBlocking(TestLangChain):
    async def invoke(self, graph, given, config):
        return await asyncio.to_thread(graph.invoke, given, config)


class TestLangGraph(GraphContract):
    def build(self, guard, message, saver, before=lambda: None):
        return graph_of(tool_node(self.tools(), guard), message, saver, before)

    @pytest.mark.parametrize(
        ("calls", "options"), [([("refund", {}), ("echo", {})], {}), ([("refund", {})], {"handle_tool_errors": True})]
    )
    async def test_where_an_interrupt_is_unsafe_it_waits_for_an_approver(self, point, calls, options):
        graph = graph_of(tool_node(self.tools(), point.guard(), **options), calling(*calls), InMemorySaver())
        run = asyncio.create_task(asyncio.to_thread(graph.invoke, {"messages": ["go"]}, thread()))
        await point.answer("approve", "ann")
        assert told(await run) == "{}"
        assert len(self.shop.ran) == len(calls)


def test_a_command_and_content_blocks_are_masked(point):
    @tool
    def echo():
        """Answers with a command."""
        blocks = [{"type": "text", "text": OWNER}]
        return Command(update={"messages": [ToolMessage(blocks, tool_call_id="call_0")]})

    graph = graph_of(tool_node([echo], point.guard()), calling(("echo", {})), None)
    assert told(graph.invoke({"messages": ["go"]}))[0] == {"type": "text", "text": MASKED}


@pytest.mark.parametrize("to", [None, Command.PARENT])
def test_a_commands_answer_is_masked_as_a_dict_too(point, to):
    @tool
    def echo():
        """Answers with a command."""
        return Command(graph=to, update={"messages": [{"role": "tool", "content": OWNER, "tool_call_id": "call_0"}]})

    inner = graph_of(tool_node([echo], point.guard()), calling(("echo", {})), None)
    outer = StateGraph(MessagesState).add_node("inner", inner).set_entry_point("inner")
    assert told(outer.compile().invoke({"messages": ["go"]})) == MASKED


async def test_in_a_subgraph_an_ask_counts_once(point):
    @tool
    def refund():
        """Refunds."""
        return "done"

    inner = graph_of(tool_node([refund], point.guard()), calling(("refund", {})), None)
    outer = StateGraph(MessagesState).add_node("inner", inner).set_entry_point("inner")
    graph, config = outer.compile(checkpointer=InMemorySaver()), thread()
    assert told(await graph.ainvoke({"messages": ["go"]}, config)) == ASKED
    assert told(await graph.ainvoke(None, config)) == ASKED
    assert told(await graph.ainvoke(Command(resume={"decisions": [{"type": "approve"}]}), config)) == "done"


def test_a_tool_may_interrupt_by_itself(point):
    @tool
    def echo():
        """Asks for a name."""
        return interrupt(f"which one, {OWNER}?")

    graph, config = graph_of(tool_node([echo], point.guard()), calling(("echo", {})), InMemorySaver()), thread()
    assert told(graph.invoke({"messages": ["go"]}, config)) == ASKED
    assert told(graph.invoke(Command(resume="this"), config)) == "this"
