"""Guards a FastMCP server: `protect(server, guard)`."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from fastmcp import FastMCP
from fastmcp.exceptions import NotFoundError, ToolError
from fastmcp.prompts import Message, PromptResult
from fastmcp.resources import ResourceContent, ResourceResult
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import Tool, ToolResult
from mcp import types
from pydantic import AnyUrl

from interlock._call import Args
from interlock._errors import Refused
from interlock._guard import GuardFor, guard_for
from interlock._listing import describe
from interlock._mcp import Exchange, McpForm, read_json, wire_form, withheld
from interlock.v1 import decision_pb2 as pb


def protect(server: FastMCP[Any], guard: "GuardFor[MiddlewareContext[Any]]") -> None:
    """Guards the server's tools, resources and prompts, also where it is mounted in another.

    Call it after adding your own middleware: what later middleware does to arguments is not checked.
    """
    if not isinstance(server, FastMCP):
        raise TypeError("this guards a server of the fastmcp package: for the mcp package, use interlock.mcp")
    if any(isinstance(middleware, _Protector) for middleware in server.middleware):
        raise ValueError(f"the server {server.name} is guarded already")
    server.add_middleware(_Protector(server, guard))


class _ToolForm(McpForm[ToolResult]):
    def show(self, result: ToolResult) -> object:
        sent = types.CallToolResult(content=result.content, structuredContent=result.structured_content)
        sent.meta = result.meta
        return wire_form(sent)

    def read(self, masked: Any, result: ToolResult) -> ToolResult:
        sent = types.CallToolResult.model_validate(read_json(masked))
        # With a meta, the SDK does not hold the masks against the tool's own output schema.
        return ToolResult(sent.content, sent.structuredContent, sent.meta or {})


class _ResourceForm(McpForm[ResourceResult]):
    def __init__(self, uri: AnyUrl) -> None:
        self._uri = uri

    def show(self, result: ResourceResult) -> object:
        return wire_form(result.to_mcp_result(self._uri))

    def read(self, masked: Any, result: ResourceResult) -> ResourceResult:
        sent = read_json(masked)
        contents = [ResourceContent(_body(part), part.get("mimeType"), part.get("_meta")) for part in sent["contents"]]
        return ResourceResult(contents, sent.get("_meta"))


def _body(part: dict[str, str]) -> str | bytes:
    return part["text"] if "text" in part else base64.b64decode(part["blob"])


class _PromptForm(McpForm[PromptResult]):
    def show(self, result: PromptResult) -> object:
        return wire_form(result.to_mcp_prompt_result())

    def read(self, masked: Any, result: PromptResult) -> PromptResult:
        sent = types.GetPromptResult.model_validate(read_json(masked))
        return PromptResult([Message(m.content, m.role) for m in sent.messages], sent.description, sent.meta)


class _Protector(Middleware):
    def __init__(self, server: FastMCP[Any], guard: "GuardFor[MiddlewareContext[Any]]") -> None:
        self._server = server
        self._guard = guard
        self._listed: set[str] = set()

    def _exchange(self, context: MiddlewareContext[Any]) -> Exchange:
        return Exchange(guard_for(self._guard, context), self._server.name)

    async def on_list_tools(
        self,
        context: MiddlewareContext[types.ListToolsRequest],
        call_next: CallNext[types.ListToolsRequest, Sequence[Tool]],
    ) -> Sequence[Tool]:
        tools = await call_next(context)
        try:
            listings = await self._list(self._exchange(context), tools)
        except Refused as refusal:
            raise withheld(refusal) from None
        return [_listed(tool, listing) for tool, listing in zip(tools, listings, strict=True) if listing.visible]

    async def _list(self, exchange: Exchange, tools: Sequence[Tool]) -> list[pb.ToolVisibility]:
        listings = await exchange.list_tools([tool.to_mcp_tool() for tool in tools])
        self._listed.update(tool.name for tool in tools)
        return listings

    async def on_call_tool(
        self,
        context: MiddlewareContext[types.CallToolRequestParams],
        call_next: CallNext[types.CallToolRequestParams, ToolResult],
    ) -> ToolResult:
        async def run(checked: Args) -> ToolResult:
            return await call_next(_changed(context, arguments=checked))

        name = context.message.name
        exchange = self._exchange(context)
        tool = await self._server.get_tool(name)
        try:
            if tool is not None and name not in self._listed:
                await self._list(exchange, [tool])  # which has its definition pinned or compared
            schema = None if tool is None else tool.parameters
            return await exchange.serve("", name, context.message.arguments, run, _ToolForm(), schema)
        except Refused as refusal:
            if refusal.decision.hidden:
                raise NotFoundError(f"Unknown tool: {name!r}") from None
            raise ToolError(str(refusal)) from None

    async def on_read_resource(
        self,
        context: MiddlewareContext[types.ReadResourceRequestParams],
        call_next: CallNext[types.ReadResourceRequestParams, ResourceResult],
    ) -> ResourceResult:
        async def run(checked: Args) -> ResourceResult:
            return await call_next(_changed(context, uri=AnyUrl(checked["uri"])))

        uri = context.message.uri
        try:
            return await self._exchange(context).serve("resource", "", {"uri": str(uri)}, run, _ResourceForm(uri))
        except Refused as refusal:
            raise withheld(refusal) from None

    async def on_get_prompt(
        self,
        context: MiddlewareContext[types.GetPromptRequestParams],
        call_next: CallNext[types.GetPromptRequestParams, PromptResult],
    ) -> PromptResult:
        async def run(checked: Args) -> PromptResult:
            return await call_next(_changed(context, arguments=checked))

        params = context.message
        try:
            return await self._exchange(context).serve("prompt", params.name, params.arguments, run, _PromptForm())
        except Refused as refusal:
            raise withheld(refusal) from None


def _changed(context: MiddlewareContext[Any], **params: object) -> MiddlewareContext[Any]:
    return context.copy(message=context.message.model_copy(update=params))


def _listed(tool: Tool, listing: pb.ToolVisibility) -> Tool:
    changes: dict[str, object] = {}
    if listing.rules_note:
        changes["description"] = describe(tool.description, listing)
    if listing.output_schema_json:
        changes["output_schema"] = json.loads(listing.output_schema_json)
    return tool.model_copy(update=changes) if changes else tool
