"""Guards a LangChain agent: `create_agent(model, tools, middleware=[GuardMiddleware(guard)])`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.prebuilt.tool_node import ToolCallRequest

from interlock._graph import Result, Source, acall_tool, call_tool, schema_of, scope_of
from interlock._guard import Guard, guard_for
from interlock._listing import describe, list_tools, tool_message
from interlock._point import Point, complete


class GuardMiddleware(AgentMiddleware):
    """Checks each tool call, and hides tools from the model. List it last, so that it sees others' edits.

    With a checkpointer, an ask is an interrupt. Without one, the call waits for an approver.
    """

    def __init__(self, guard: Source) -> None:
        super().__init__()
        self._source = guard

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        return call_tool(self._source, request, handler, may_interrupt=True)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        return await acall_tool(self._source, request, handler, may_interrupt=True)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        guard = guard_for(self._source, request.runtime)
        return handler(complete(_with_visible_tools(guard, guard._blocking, request)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        guard = guard_for(self._source, request.runtime)
        return await handler(await _with_visible_tools(guard, guard._async, request))


async def _with_visible_tools(guard: Guard, point: Point, request: ModelRequest[Any]) -> ModelRequest[Any]:
    local = [tool for tool in request.tools if isinstance(tool, BaseTool)]
    messages = [tool_message(tool.name, schema_of(tool)) for tool in local]
    listings = await list_tools(point, scope_of(guard, get_config()), messages)
    visible: list[BaseTool | dict[str, Any]] = [
        tool.model_copy(update={"description": describe(tool.description, listing)}) if listing.rules_note else tool
        for tool, listing in zip(local, listings, strict=True)
        if listing.visible
    ]
    run_by_provider = [tool for tool in request.tools if not isinstance(tool, BaseTool)]
    return request.override(tools=[*visible, *run_by_provider])
