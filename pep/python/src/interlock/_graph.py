"""What the adapters for LangChain and LangGraph share: one tool call in a graph."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command

from interlock._call import Args, Call
from interlock._errors import Refused
from interlock._guard import Guard, GuardFor, guard_for
from interlock._interrupt import decide_or_interrupt
from interlock._output import Form
from interlock._point import Point, complete
from interlock._scope import Scope

Result = ToolMessage | Command[Any]
Source = GuardFor[Runtime[Any]]


def scope_of(guard: Guard, config: RunnableConfig) -> Scope:
    thread = config.get("configurable", {}).get("thread_id")
    return guard._scope.or_else(None if thread is None else str(thread))


def schema_of(tool: BaseTool | None) -> object:
    """Returns the parameters as a model is shown them."""
    return None if tool is None else convert_to_openai_tool(tool)["function"].get("parameters")


def call_tool(
    source: Source, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result], *, may_interrupt: bool
) -> Result:
    async def invoke(checked: ToolCallRequest) -> Result:
        return handler(checked)

    guard = guard_for(source, get_runtime())
    return complete(_serve(guard, guard._blocking, request, invoke, may_interrupt))


async def acall_tool(
    source: Source,
    request: ToolCallRequest,
    handler: Callable[[ToolCallRequest], Awaitable[Result]],
    *,
    may_interrupt: bool,
) -> Result:
    guard = guard_for(source, get_runtime())
    return await _serve(guard, guard._async, request, handler, may_interrupt)


async def _serve(
    guard: Guard,
    point: Point,
    request: ToolCallRequest,
    handler: Callable[[ToolCallRequest], Awaitable[Result]],
    may_interrupt: bool,
) -> Result:
    async def run(checked: Args) -> Result:
        return await handler(request.override(tool_call={**request.tool_call, "args": checked}))

    tool = request.tool_call["name"]
    call_id = request.tool_call["id"] or ""
    config = request.runtime.config
    call = Call(scope_of(guard, config), tool, request.tool_call["args"], schema=schema_of(request.tool))
    try:
        agrees = may_interrupt and guard._asks.may_ask_user and await decide_or_interrupt(point, call, config)
        return await call.run(point, run, _MessageForm(call_id), user_agrees=agrees)
    except Refused as refusal:
        text = f"Unknown tool: {tool}" if refusal.decision.hidden else str(refusal)
        return ToolMessage(text, name=tool, tool_call_id=call_id, status="error")


class _MessageForm(Form[Result]):
    """Shows the gate the content of the call's own message, which is what the model reads."""

    signals = (GraphBubbleUp,)

    def __init__(self, call_id: str) -> None:
        self._call_id = call_id

    def show(self, result: Result) -> object:
        contents = [answer["content"] for answer in self._answers(result)]
        if len(contents) > 1:
            raise ValueError("a command has several answers to one call")
        content = contents[0] if contents else ""
        return content if isinstance(content, str) else {"content": content}

    def read(self, masked: Any, result: Result) -> Result:
        for answer in self._answers(result):
            answer["content"] = masked if isinstance(masked, str) else masked["content"]
        return result

    def is_failure(self, result: Result) -> bool:
        return any(answer.get("status") == "error" for answer in self._answers(result))

    def _answers(self, result: Result) -> list[dict[str, Any]]:
        if isinstance(result, ToolMessage):
            return [vars(result)]
        return [message for message in _messages_in(result.update) if message["tool_call_id"] == self._call_id]


def _messages_in(update: object, depth: int = 3) -> list[dict[str, Any]]:
    """Returns the fields of each tool message, which a command may give as a dict."""
    if not isinstance(update, Mapping):
        update = getattr(update, "__dict__", update)
    if isinstance(update, dict) and {"tool_call_id", "content"} <= update.keys():
        return [update]
    if depth == 0:
        return []
    if isinstance(update, Mapping):
        update = list(update.values())
    parts = update if isinstance(update, list | tuple) else ()
    return [message for part in parts for message in _messages_in(part, depth - 1)]
