import asyncio

from fastmcp import Client, FastMCP

server = FastMCP("files")


@server.tool
def read_file(path: str) -> str:
    return open(path).read()


# EXAMPLE


async def main():
    async with Client(server) as client:
        assert (await client.call_tool("read_file", {"path": "notes.txt"})).data == "notes\n"
        print(await client.call_tool_mcp("read_file", {"path": ".env"}))


asyncio.run(main())
