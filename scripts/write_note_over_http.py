"""Does the job of write_note.py over HTTP, with a session and without, and is refused without the token."""

import argparse
import asyncio
import json
import secrets
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from write_note import JobFailed, call, facts_of, write_note

TOKEN_FILE = Path("token")
STATELESS_REVISION = "2026-07-28"


@asynccontextmanager
async def connect(url: str, token: str | None, mode: str, statuses: list[int]) -> AsyncIterator[Client]:
    async def note_status(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    hooks = {"response": [note_status]}
    async with (
        httpx2.AsyncClient(headers=headers, event_hooks=hooks, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


async def expect_refusal(url: str, token: str | None, mode: str) -> None:
    statuses: list[int] = []
    try:
        async with connect(url, token, mode, statuses) as client:
            await client.list_tools()
    except Exception:  # The SDK's own error does not tell the status.
        pass
    if set(statuses) != {401}:
        raise JobFailed(f"without the right token the server answered {statuses}")
    print(f"Refused with {'a wrong' if token else 'no'} token")


async def work_beside_another(url: str, token: str, mode: str, folder: Path) -> None:
    async with connect(url, token, mode, []) as client, connect(url, token, mode, []) as other:
        print(f"Revision {client.protocol_version}")
        if (client.protocol_version == STATELESS_REVISION) != (mode == "auto"):
            raise JobFailed(f"mode {mode} agreed on the wrong revision")
        await write_note(client, folder)
        await call(client, "get_app_state", include_screenshot=False)
        if not (page := await other.call_tool("get_tree_page", {"offset": 0})).is_error:
            raise JobFailed(f"one client was given another's tree: {facts_of(page)}")
        await call(client, "get_tree_page", offset=0)
        await call(client, "manage_window", action="close", app_id="mousepad")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path.cwd(), help="this folder, as the server sees it")
    parser.add_argument("program", nargs="+", help="the command to which `serve` and its options are added")
    options = parser.parse_args()
    token = secrets.token_urlsafe()
    TOKEN_FILE.touch(0o600)
    TOKEN_FILE.write_text(token)
    serve = ["serve", "--http", "0", "--token-file", str(options.folder / TOKEN_FILE), "--json"]
    with subprocess.Popen([*options.program, *serve], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            url = json.loads(server.stdout.readline())["mcp"]
            for mode in ("auto", "legacy"):
                await expect_refusal(url, None, mode)
                await expect_refusal(url, secrets.token_urlsafe(), mode)
                await work_beside_another(url, token, mode, options.folder)
        finally:
            server.terminate()
            TOKEN_FILE.unlink()


if __name__ == "__main__":
    asyncio.run(main())
