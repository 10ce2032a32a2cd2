"""No module imports itself by way of others, even late or only for type checking."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_is_in_an_import_circle():
    graph = grimp.build_graph("hybrid", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
