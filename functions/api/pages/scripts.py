"""Joins a script and the modules that it imports into one file.

On AWS each file costs an invocation, a new account may run only ten at once, and a browser runs
no module if one of its imports fails. Our scripts use named imports and exports only.
"""

import re
from collections.abc import Mapping
from graphlib import TopologicalSorter

_IMPORT = re.compile(r'^import (?:\{([^}]*)\} from )?"\./([\w.-]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|const|class) (\w+))", re.MULTILINE)


def bundled(entry: str, sources: Mapping[str, str]) -> str:
    """The script named `entry`, after the modules it needs, each in a scope of its own."""
    imports, waiting = {}, [entry]
    while waiting:
        if (name := waiting.pop()) not in imports:
            imports[name] = [found[2] for found in _IMPORT.finditer(sources[name])]
            waiting += imports[name]
    if not imports[entry]:
        return sources[entry]
    modules = (_scoped(name, sources[name]) for name in TopologicalSorter(imports).static_order())
    return "\n".join(["const modules = {};", *modules])


def _scoped(name: str, source: str) -> str:
    def destructured(found: re.Match[str]) -> str:
        return f'const {{{(found[1] or "").replace(" as ", ": ")}}} = modules["{found[2]}"];'

    body, exported = _IMPORT.sub(destructured, _EXPORT.sub("", source)), _EXPORT.findall(source)
    return f'modules["{name}"] = (() => {{\n{body}return {{ {", ".join(exported)} }};\n}})();\n'
