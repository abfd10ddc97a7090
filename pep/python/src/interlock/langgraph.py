"""Guards the tools of a LangGraph graph: `graph.add_node("tools", tool_node(tools, guard))`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest

from interlock._graph import Result, Source, acall_tool, call_tool


def tool_node(tools: Sequence[BaseTool | Callable[..., Any]], guard: Source, **options: Any) -> ToolNode:
    """Returns a guarded ToolNode. The options are ToolNode's own.

    An ask is an interrupt if the graph has a checkpointer, the model made one call, and `handle_tool_errors` is not
    set. Otherwise the call waits for an approver: resuming a node runs all of its calls again, and a handler of errors
    would swallow the interrupt.
    """
    key = options.get("messages_key", "messages")

    def may_interrupt(request: ToolCallRequest) -> bool:
        return not options.get("handle_tool_errors") and _is_only_call(request, key)

    def wrap(request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        return call_tool(guard, request, handler, may_interrupt=may_interrupt(request))

    async def awrap(request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]) -> Result:
        return await acall_tool(guard, request, handler, may_interrupt=may_interrupt(request))

    return ToolNode(tools, wrap_tool_call=wrap, awrap_tool_call=awrap, **options)


def _is_only_call(request: ToolCallRequest, key: str) -> bool:
    state = request.state
    messages = state.get(key, []) if isinstance(state, Mapping) else getattr(state, key, state)
    if not isinstance(messages, Sequence):
        return False
    last = next((message for message in reversed(messages) if isinstance(message, AIMessage)), None)
    return last is not None and [call["id"] for call in last.tool_calls] == [request.tool_call["id"]]
