"""The rule that the layers contract in pyproject.toml cannot state."""

import grimp


def test_only_the_server_imports_the_web_layer():
    graph = grimp.build_graph("newsvane", "functions", cache_dir=None)
    graph.squash_module("functions.api")
    importers = graph.find_modules_that_directly_import("functions.api")
    assert importers == {"newsvane.server", "newsvane.listening"}
