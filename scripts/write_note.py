"""Does one real job through the official MCP SDK client: writes a note in Mousepad and saves it.

The verdict is the saved file's bytes. The note and a screenshot go to the current folder.
"""

import argparse
import asyncio
import base64
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, ImageContent, TextContent

NOTE = "Café, mañana, Grüße.\n日本語のメモ 🎉\n"
NOTE_FILE = Path("note.txt")
SCREENSHOT_FILE = Path("screenshot.png")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class JobFailed(Exception):
    pass


def facts_of(result: CallToolResult) -> dict[str, Any]:
    first = next(block for block in result.content if isinstance(block, TextContent))
    return dict(json.loads(first.text))


async def call(client: Client, tool: str, **arguments: object) -> CallToolResult:
    started = time.monotonic()
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        raise JobFailed(f"{tool} failed: {facts_of(result)}")
    print(f"{tool} {json.dumps(arguments, ensure_ascii=False)} ({time.monotonic() - started:.2f} s)")
    return result


async def await_saved_note() -> None:
    deadline = time.monotonic() + 10
    while (saved := NOTE_FILE.read_bytes()) != NOTE.encode():
        if time.monotonic() > deadline:
            raise JobFailed(f"{NOTE_FILE} holds {saved.decode(errors='replace')!r}, not {NOTE!r}")
        await asyncio.sleep(0.05)
    print(f"{NOTE_FILE.resolve()} holds exactly what was typed")


def save_screenshot(result: CallToolResult) -> None:
    images = [base64.b64decode(block.data) for block in result.content if isinstance(block, ImageContent)]
    if not images or not images[0].startswith(PNG_SIGNATURE):
        raise JobFailed(f"no PNG came with {facts_of(result)}")
    SCREENSHOT_FILE.write_bytes(images[0])
    print(f"{SCREENSHOT_FILE.resolve()} shows the result")


async def write_note(client: Client, folder: Path) -> None:
    print(f"The server offers {len((await client.list_tools()).tools)} tools")
    NOTE_FILE.write_bytes(b"")
    launched = await call(client, "launch_app", app="mousepad", files=[str(folder / NOTE_FILE)])
    window_id = facts_of(launched)["window"]["window_id"]
    await call(client, "type_text", window_id=window_id, text=NOTE)
    saved = await call(client, "press_key", window_id=window_id, key="Ctrl+S", screenshot_after="screen")
    save_screenshot(saved)
    await await_saved_note()


async def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path.cwd(), help="this folder, as the server sees it")
    parser.add_argument("server", nargs="+", help="the command that starts the server")
    options = parser.parse_args()
    server = StdioServerParameters(command=options.server[0], args=options.server[1:], env=dict(os.environ))
    async with Client(server) as client:
        try:
            await write_note(client, options.folder)
        except JobFailed as failure:
            return str(failure)
    return None


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
