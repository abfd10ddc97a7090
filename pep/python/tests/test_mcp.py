import asyncio
import contextlib
import socket

import fastmcp
import httpx
import pytest
import uvicorn
from contract import Contract
from mcp import ClientSession, McpError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.fastmcp import Context, FastMCP
from mcp.shared.memory import create_connected_server_and_client_session as connect
from point import Recorder
from pydantic import BaseModel, Field
from servers import fastmcp_server, sdk_server
from shop import CARD, MASKED, OWNER

import interlock.fastmcp
import interlock.mcp


class Person(BaseModel):
    mail: str = Field(pattern=r"^[a-z]+@")


def echo() -> Person:
    return Person(mail=OWNER)


class McpContract(Contract):
    async def call(self, guard, tool, args, before=lambda: None):
        async with self.session(guard) as session:
            await session.list_tools()
            before()
            try:
                return (await session.call_tool(tool, args)).content[0].text
            except McpError as error:
                return str(error)

    async def test_listing(self, point):
        async with self.session(point.guard()) as session:
            listed = {tool.name: tool.description for tool in (await session.list_tools()).tools}
            assert sorted(listed) == ["archive", "echo", "load", "notify", "query", "refund"]
            assert "at most 1/hour" in listed["notify"]
            point.stop()
            with pytest.raises(McpError, match=r"pdp\.unavailable"):
                await session.list_tools()

    @pytest.mark.parametrize("approve", [True, False])
    async def test_the_clients_user_answers(self, point, approve):
        async def answer(_, question):
            assert "refund" in question.message
            return types.ElicitResult(action="accept", content={"approve": approve})

        async def note(*progress):
            notices.append(progress)

        notices = []
        async with self.session(point.guard(), elicitation_callback=answer) as session:
            result = await session.call_tool("refund", {}, progress_callback=note)
        assert result.isError != approve
        assert len(self.shop.ran) == approve
        assert "Waiting for a person" in notices[0][2]

    async def test_each_connection_is_a_session(self, point):
        with Recorder(point) as recorder:
            guard = point.guard(recorder.address)
            for _ in range(2):
                async with self.session(guard) as session:
                    await session.call_tool("echo", {})
                    await session.call_tool("echo", {})
        first, second, third, fourth = (request.session for request in recorder.requests[::2])
        assert first == second != third == fourth

    async def test_a_task_is_refused(self, point):
        params = types.CallToolRequestParams(name="echo", arguments={}, task=types.TaskMetadata(ttl=1000))
        async with self.session(point.guard()) as session:
            request = types.ClientRequest(types.CallToolRequest(params=params))
            result = await session.send_request(request, types.CallToolResult)
        assert "without `task`" in result.content[0].text
        assert self.shop.ran == []


class TestSdk(McpContract):
    def session(self, guard, **callbacks):
        return connect(sdk_server(self.shop, guard), **callbacks)


class TestFastMcp(McpContract):
    def session(self, guard, **callbacks):
        self.server = fastmcp_server(self.shop, guard)
        return connect(self.server._mcp_server, **callbacks)


async def test_sdk_masks_fit_the_listed_schema(point):
    server = FastMCP("people")
    interlock.mcp.protect(server, point.guard())
    server.tool()(echo)
    async with connect(server) as session:
        assert (await session.call_tool("echo", {})).structuredContent == {"mail": MASKED}
    with pytest.raises(ValueError, match="guarded already"):
        interlock.mcp.protect(server, point.guard())


async def test_sdk_arguments_are_checked_as_the_tool_gets_them(point):
    server = FastMCP("people")

    @server.tool()
    def echo(to: list[str], team: str | None, note: str):
        return repr((to, team, note))

    with Recorder(point) as recorder:
        interlock.mcp.protect(server, point.guard(recorder.address))
        async with connect(server) as session:
            result = await session.call_tool("echo", {"to": '["a"]', "team": "null", "note": "[]"})
    assert result.content[0].text == "(['a'], None, '[]')"
    assert recorder.requests[0].args_json == '{"to":["a"],"team":null,"note":"[]"}'


@pytest.mark.parametrize(
    ("server_of", "context", "adapter"),
    [(FastMCP, Context, interlock.mcp), (fastmcp.FastMCP, fastmcp.Context, interlock.fastmcp)],
)
async def test_what_a_tool_sends_is_checked(point, server_of, context, adapter):
    server, heard = server_of("people"), []

    @server.tool()
    async def refund(to: str, ctx: context):
        await ctx.info(CARD)
        await ctx.info(to)
        await ctx.report_progress(1, message=to)
        await ctx.session.elicit(to, {"type": "object", "properties": {}})
        await ctx.session.elicit(CARD, {"type": "object", "properties": {}})

    async def log(notice):
        heard.append(str(notice.data))

    async def progress(_, __, message):
        heard.append(message)

    async def answer(_, question):
        heard.append(question.message)
        return types.ElicitResult(action="accept", content={"approve": True})

    adapter.protect(server, point.guard())
    async with connect(server._mcp_server, logging_callback=log, elicitation_callback=answer) as session:
        result = await session.call_tool("refund", {"to": OWNER}, progress_callback=progress)
    assert "rule output.blocked" in result.content[0].text
    assert [MASKED in text for text in heard[2:]] == [True] * 3  # after the progress and the form of the hold


async def test_fastmcp_stays_guarded_when_mounted(point):
    inner, outer = fastmcp.FastMCP("people", tools=[echo]), fastmcp.FastMCP("all")
    interlock.fastmcp.protect(inner, lambda _: point.guard())
    outer.mount(inner, namespace="people")
    async with fastmcp.Client(outer) as client:
        assert (await client.call_tool_mcp("people_echo", {})).structuredContent == {"mail": MASKED}
    assert (await inner.call_tool("echo")).structured_content == {"mail": MASKED}


@contextlib.asynccontextmanager
async def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
        task = asyncio.create_task(server.serve([listener]))
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        await task


async def test_the_caller_and_session_come_from_http(point):
    class Verifier:
        async def verify_token(self, token):
            return AccessToken(token=token, client_id="app", subject="ann", scopes=["a"], claims={"roles": ["ops"]})

    auth = AuthSettings(issuer_url="http://127.0.0.1", resource_server_url=None)
    server = FastMCP("people", token_verifier=Verifier(), auth=auth)
    server.tool("deploy")(echo)
    with Recorder(point) as recorder:
        interlock.mcp.protect(server, point.guard(recorder.address, principal=None))
        async with (
            serving(server.streamable_http_app()) as url,
            httpx.AsyncClient(headers={"Authorization": "Bearer t"}, trust_env=False) as http,
            streamable_http_client(url, http_client=http) as (read, write, session_id),
            ClientSession(read, write) as session,
        ):
            await session.initialize()
            assert not (await session.call_tool("deploy", {})).isError
            call = recorder.requests[0]
            assert call.session == session_id()
    assert (call.principal.id, call.principal.scopes, call.principal.claims_json) == ("ann", ["a"], '{"roles":["ops"]}')
