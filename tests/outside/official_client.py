"""Drives `urifs mcp` with the official client: official_client.py BINARY MODE.

The client offers one root. It finds a symbol, renames it by anchor and copies the
function into a note, and never reads. The caller checks what that left.
"""

import asyncio
import os
import re
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root


async def main(binary: str, mode: str) -> None:
    project = Path("project").resolve()
    (project / "src").mkdir(parents=True)
    (project / "src/a.rs").write_bytes(
        b"// one\r\nfn target() {\r\n    body();\r\n}\r\n"
    )

    async def roots(_context: object) -> ListRootsResult:
        return ListRootsResult(roots=[Root(uri=project.as_uri())])

    server = StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ))
    async with Client(server, mode=mode, list_roots_callback=roots) as client:

        async def call(
            tool: str, arguments: dict[str, str], expected: str
        ) -> tuple[str, ...]:
            result = await client.call_tool(tool, arguments)
            text = result.content[0].text
            found = re.match(expected, text)
            assert found and not result.is_error, text
            return found.groups()

        tools = await client.list_tools()
        assert {"read", "find", "edit", "copy"} <= {tool.name for tool in tools.tools}
        path, rev, region = await call(
            "find",
            {"uri": ".", "pattern": "target"},
            r"(src/a\.rs) @(\w{8})\n(2,4,2,10)\t",
        )
        (rev,) = await call(
            "edit",
            {"uri": path, "scope": f"{region}@{rev}", "content": "renamed"},
            r"src/a\.rs @(\w{8})",
        )
        await call(
            "copy",
            {"from": path, "from_scope": f"2,4@{rev}", "to": "note:///found.md"},
            r"note:///found\.md @\w{8} created",
        )


asyncio.run(main(*sys.argv[1:]))
