"""MCP over stdio, for clients with the `initialize` handshake and for those without it."""

import logging

import anyio
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import (
    CallToolRequestParams,
    CallToolResult,
    InputRequiredResult,
    JSONRPCRequest,
    ListToolsResult,
    TextContent,
)

_Incoming = SessionMessage | Exception


class StdioServer(MCPServer):
    """Answers `server/discover` on a connection of its own, so that it chooses no protocol.

    The SDK lets the first request choose. A client that tires of waiting for the answer to its
    probe, as it may while Python starts, goes on to `initialize` and would be refused.
    """

    async def run_stdio_async(self) -> None:
        inner: Server[object] = Server(
            self.name,
            instructions=self.instructions,
            on_list_tools=self._on_list_tools,
            on_call_tool=self._on_call_tool,
        )
        passed_on, incoming = anyio.create_memory_object_stream[_Incoming]()
        async with stdio_server() as (received, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(inner.run, incoming, outgoing, inner.create_initialization_options())
            async with passed_on:
                async for item in received:
                    if _is_probe(item):
                        await outgoing.send(await _answered_alone(inner, item))
                    else:
                        await passed_on.send(item)

    async def _on_list_tools(self, _context: object, _params: object) -> ListToolsResult:
        return ListToolsResult(tools=await self.list_tools())

    async def _on_call_tool(
        self, _context: object, params: CallToolRequestParams
    ) -> CallToolResult | InputRequiredResult:
        try:
            return await self.call_tool(params.name, params.arguments or {})
        except ToolError as error:
            if isinstance(error, UnexpectedToolError):
                logging.exception("%s broke", params.name)
            return CallToolResult(content=[TextContent(text=str(error))], is_error=True)


def _is_probe(item: _Incoming) -> bool:
    request = item.message if isinstance(item, SessionMessage) else None
    return isinstance(request, JSONRPCRequest) and request.method == "server/discover"


async def _answered_alone(server: Server[object], request: _Incoming) -> SessionMessage:
    ask, asked = anyio.create_memory_object_stream[_Incoming]()
    answer, answered = anyio.create_memory_object_stream[SessionMessage]()
    async with answered, anyio.create_task_group() as tasks, ask:
        tasks.start_soon(server.run, asked, answer, server.create_initialization_options())
        await ask.send(request)
        reply = await answered.receive()
    return reply  # noqa: RET504 - mypy knows that a task group can swallow an exception
