"""Guards a server of the official MCP SDK: `protect(server, guard)`."""

import functools
import json
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import McpError, types
from mcp.server.fastmcp import FastMCP
from mcp.server.lowlevel import Server
from pydantic import AnyUrl

from interlock._call import Args
from interlock._errors import Refused
from interlock._guard import GuardFor, guard_for
from interlock._listing import describe
from interlock._mcp import Context, Exchange, McpForm, read_json, refusal_data, wire_form, withheld
from interlock.v1 import decision_pb2 as pb

_Handler = Callable[[Any], Awaitable[types.ServerResult]]
_Reader = Callable[[str, Args | None], Args | None]


def protect(server: FastMCP[Any] | Server[Any, Any], guard: "GuardFor[Context]") -> None:
    """Guards the server's tools, resources and prompts, whether they are added before or after."""
    inner = server._mcp_server if isinstance(server, FastMCP) else server
    if not isinstance(inner, Server):
        raise TypeError("this guards a server of the mcp package: for the fastmcp package, use interlock.fastmcp")
    if isinstance(inner.request_handlers, _Handlers):
        raise ValueError(f"the server {inner.name} is guarded already")
    inner.request_handlers = _Handlers(inner, guard, functools.partial(_as_read, server))


def _as_read(server: FastMCP[Any] | Server[Any, Any], name: str, args: Args | None) -> Args | None:
    """Returns arguments as the tool gets them: FastMCP reads JSON in a string, where the parameter is no `str`."""
    tool = server._tool_manager.get_tool(name) if isinstance(server, FastMCP) else None
    return args if tool is None or args is None else tool.fn_metadata.pre_parse_json(args)


class _ResultForm(McpForm[types.ServerResult]):
    def show(self, result: types.ServerResult) -> object:
        return wire_form(result)

    def read(self, masked: Any, result: types.ServerResult) -> types.ServerResult:
        return types.ServerResult(type(result.root).model_validate(read_json(masked)))

    def is_failure(self, result: types.ServerResult) -> bool:
        return getattr(result.root, "isError", False)


class _Handlers(dict[type, Callable[..., Awaitable[types.ServerResult]]]):
    """The SDK's table of handlers, which guards each as it is put in."""

    def __init__(self, server: Server[Any, Any], guard: "GuardFor[Context]", as_read: _Reader) -> None:
        super().__init__()
        self._as_read = as_read
        self._server = server
        self._guard = guard
        self._schemas: dict[str, object] = {}
        self._own_list: _Handler | None = None
        for request, handler in server.request_handlers.items():
            self[request] = handler

    def __setitem__(self, request: type, handler: Callable[..., Awaitable[types.ServerResult]]) -> None:
        guards: dict[type, Callable[..., Awaitable[types.ServerResult]]] = {
            types.ListToolsRequest: self._list_tools,
            types.CallToolRequest: self._call_tool,
            types.ReadResourceRequest: self._read_resource,
            types.GetPromptRequest: self._get_prompt,
        }
        if request is types.ListToolsRequest:
            self._own_list = handler
        super().__setitem__(request, functools.partial(guards[request], handler) if request in guards else handler)

    def _exchange(self) -> Exchange:
        return Exchange(guard_for(self._guard, self._server.request_context), self._server.name)

    async def _list_tools(self, handler: _Handler, request: types.ListToolsRequest | None) -> types.ServerResult:
        if request is None:  # the SDK fills its own cache
            return await handler(request)
        try:
            return types.ServerResult(await self._page(handler, request))
        except Refused as refusal:
            raise withheld(refusal) from None

    async def _page(self, handler: _Handler, request: types.ListToolsRequest) -> types.ListToolsResult:
        page = (await handler(request)).root
        assert isinstance(page, types.ListToolsResult)
        listings = await self._exchange().list_tools(page.tools)
        self._schemas.update((tool.name, tool.inputSchema) for tool in page.tools)
        tools = [_listed(tool, listing) for tool, listing in zip(page.tools, listings, strict=True) if listing.visible]
        return page.model_copy(update={"tools": tools})

    async def _schema_of(self, name: str) -> object:
        """Lists the tools if the client has not, which also has their definitions pinned or compared."""
        cursor = None
        while name not in self._schemas and self._own_list is not None:
            request = types.ListToolsRequest(params=types.PaginatedRequestParams(cursor=cursor))
            cursor = (await self._page(self._own_list, request)).nextCursor
            if cursor is None:
                break
        return self._schemas.get(name)

    async def _call_tool(self, handler: _Handler, request: types.CallToolRequest) -> types.ServerResult:
        name = request.params.name
        args = self._as_read(name, request.params.arguments)
        run = _with_arguments(handler, request)
        try:
            schema = await self._schema_of(name)
            return await self._exchange().serve("", name, args, run, _ResultForm(), schema)
        except Refused as refusal:
            if refusal.decision.hidden:
                raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message=f"Unknown tool: {name}")) from None
            text = types.TextContent(type="text", text=str(refusal))
            return types.ServerResult(types.CallToolResult(content=[text], isError=True, _meta=refusal_data(refusal)))

    async def _read_resource(self, handler: _Handler, request: types.ReadResourceRequest) -> types.ServerResult:
        async def run(checked: Args) -> types.ServerResult:
            return await handler(_changed(request, uri=AnyUrl(checked["uri"])))

        try:
            return await self._exchange().serve("resource", "", {"uri": str(request.params.uri)}, run, _ResultForm())
        except Refused as refusal:
            raise withheld(refusal) from None

    async def _get_prompt(self, handler: _Handler, request: types.GetPromptRequest) -> types.ServerResult:
        run = _with_arguments(handler, request)
        params = request.params
        try:
            return await self._exchange().serve("prompt", params.name, params.arguments, run, _ResultForm())
        except Refused as refusal:
            raise withheld(refusal) from None


def _with_arguments(handler: _Handler, request: Any) -> Callable[[Args], Awaitable[types.ServerResult]]:
    return lambda checked: handler(_changed(request, arguments=checked))


def _changed(request: Any, **params: object) -> Any:
    return request.model_copy(update={"params": request.params.model_copy(update=params)})


def _listed(tool: types.Tool, listing: pb.ToolVisibility) -> types.Tool:
    changes: dict[str, object] = {}
    if listing.rules_note:
        changes["description"] = describe(tool.description, listing)
    if listing.output_schema_json:
        changes["outputSchema"] = json.loads(listing.output_schema_json)
    return tool.model_copy(update=changes)
