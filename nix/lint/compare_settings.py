"""Checks the modules' typed settings and their example against the real program.

Usage: compare_settings.py PROGRAM KEYS.json EXAMPLE.json
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Keys = dict[str, Any]


def flatten(tables: dict[str, Keys]) -> Keys:
    return {f"{table}.{key}": value for table in tables for key, value in tables[table].items()}


def effective(program: str, chosen: Keys) -> Keys | None:
    """The settings that the program makes of a file, or None if it rejects the file."""
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        file.writelines(f"{key} = {json.dumps(value)}\n" for key, value in chosen.items())
        file.flush()
        command = [program, "settings", file.name, "--json"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 2:
        return None
    result.check_returncode()
    return flatten(json.loads(result.stdout))


def trials(declared: Keys) -> Iterator[tuple[Any, bool]]:
    """Values at the edges of a key's type, and whether the type admits each."""
    if "values" in declared:
        yield from ((value, True) for value in declared["values"])
        yield "no-such-value", False
    if "range" in declared:
        least, most = declared["range"]["min"], declared["range"]["max"]
        step = 0.01 if isinstance(declared["default"], float) else 1
        yield from [(least, True), (most, True), (least - step, False), (most + step, False)]


def disagreements(program: str, keys: Keys, example: Keys) -> Iterator[str]:
    defaults = effective(program, {}) or {}
    for key in defaults.keys() - keys.keys():
        yield f"{key} is missing; its default is {json.dumps(defaults[key])}"
    for key, declared in keys.items():
        if key not in defaults:
            yield f"{key} is not a setting of the program"
            continue
        if declared["default"] != defaults[key]:
            yield f"{key} defaults to {json.dumps(defaults[key])} in the program"
        for value, admitted in trials(declared):
            if (effective(program, {key: value}) is not None) != admitted:
                yield f"{key} = {value} is {'rejected' if admitted else 'accepted'} by the program"
    if effective(program, example) != defaults | example:
        yield "the program does not take settings-example.nix as written"


def main() -> None:
    program, *files = sys.argv[1:]
    keys, example = (flatten(json.loads(Path(file).read_text())) for file in files)
    found = [f"nix/settings.nix: {line}" for line in disagreements(program, keys, example)]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
