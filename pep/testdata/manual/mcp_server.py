import asyncio

from mcp.server.fastmcp import FastMCP
from mcp.shared.memory import create_connected_server_and_client_session

server = FastMCP("files")


@server.tool()
def read_file(path: str) -> str:
    return open(path).read()


# EXAMPLE


async def main():
    async with create_connected_server_and_client_session(server) as client:
        assert (await client.call_tool("read_file", {"path": "notes.txt"})).content[0].text == "notes\n"
        print(await client.call_tool("read_file", {"path": ".env"}))


asyncio.run(main())
