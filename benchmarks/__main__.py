"""Run benchmarks by name. A benchmark is a module here with `main(data: Path)`."""

import argparse
import ast
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

_FOLDER = Path(__file__).parent
_ALL = "all"


def summaries() -> dict[str, str]:
    """Each benchmark's name and first line, read without importing it or what it compares with."""
    found = {}
    for path in sorted(_FOLDER.glob("[!_]*.py")):
        module = ast.parse(path.read_text(encoding="utf-8"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body):
            found[path.stem] = (ast.get_docstring(module) or "").partition("\n")[0]
    return found


def _run_all(names: list[str], data: Path) -> int:
    """Each in a process of its own, so that none inherits another's memory or caches."""
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", "benchmarks", name, str(data)]).returncode:
            failed.append(name)
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


def _run() -> int:
    known = summaries()
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Print one table of docs/benchmarks.md, or all of them.",
        epilog="\n".join(f"  {name:20}{summary}" for name, summary in known.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", metavar="NAME", choices=[*known, _ALL], help="one below, or all")
    parser.add_argument("data", metavar="DATA", type=Path, help="the folder of data sets")
    if len(sys.argv) == 1:
        parser.print_help()
        return 2
    given = parser.parse_args()
    if not given.data.is_dir():
        parser.error(f"{given.data} is not a folder; docs/benchmarks.md says what it must hold")
    # The figures are for default settings.
    for name in [name for name in os.environ if name.startswith("SALIENCE_")]:
        del os.environ[name]
    if given.name == _ALL:
        return _run_all(list(known), given.data)
    import_module(f"benchmarks.{given.name}").main(given.data.absolute())
    return 0


if __name__ == "__main__":
    sys.exit(_run())
