"""The shop as an MCP server. The agreement suite runs `servers.py LIBRARY POLICY STATE ROOT` on stdio."""

import asyncio
import os
import sys

from mcp import types
from shop import ANY_OBJECT, OWNER, TOOLS, Shop

from interlock import Guard, Principal


async def answer(shop, args):
    if args.get("do") == "hang":
        await asyncio.Event().wait()
    return shop.run(args)


def read_file(uri):
    if uri == "file:///srv/docs/absent":
        raise RuntimeError(f"absent, ask {OWNER}")
    return f"{uri} by {OWNER}"


def sdk_server(shop, guard):
    from mcp.server.lowlevel import Server
    from mcp.server.lowlevel.helper_types import ReadResourceContents

    from interlock.mcp import protect

    server = Server("shop")
    protect(server, guard)

    @server.list_tools()
    async def list_tools():
        return [types.Tool(name=name, inputSchema=ANY_OBJECT) for name in TOOLS]

    @server.call_tool()
    async def call_tool(_, args):
        text = types.TextContent(type="text", text=await answer(shop, args))
        return types.CallToolResult(content=[text], isError=args.get("do") == "fail")

    @server.read_resource()
    async def read_resource(uri):
        return [ReadResourceContents(read_file(str(uri)), "text/plain")]

    @server.get_prompt()
    async def get_prompt(_, args):
        return types.GetPromptResult(description=args["say"], messages=[])

    return server


def fastmcp_server(shop, guard):
    from fastmcp import FastMCP
    from fastmcp.exceptions import ToolError
    from fastmcp.prompts import PromptResult
    from fastmcp.tools import Tool, ToolResult

    from interlock.fastmcp import protect

    class ShopTool(Tool):
        async def run(self, arguments):
            text = await answer(shop, arguments)
            if arguments.get("do") == "fail":
                raise ToolError(text)
            return ToolResult(text)

    server = FastMCP("shop", tools=[ShopTool(name=name, parameters=ANY_OBJECT) for name in TOOLS])
    protect(server, guard)

    @server.resource("file:///{path*}")
    def files(path: str):
        return read_file(f"file:///{path}")

    @server.prompt
    def archive(say: str):
        return PromptResult([], description=say)

    return server


async def main(library, guard):
    from mcp.server.stdio import stdio_server

    if library == "fastmcp":
        await fastmcp_server(Shop(), guard).run_stdio_async(show_banner=False, log_level="CRITICAL")
        return
    server = sdk_server(Shop(), guard)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    policy, state, root = sys.argv[2:]
    with Guard(policy, state=state, root=root, server="shop", principal=Principal("agent-1", ["dev"])) as guard:
        asyncio.run(main(sys.argv[1], guard))
    os._exit(0)  # the suite's client gives a server two seconds to end, and unloading the libraries can take longer
