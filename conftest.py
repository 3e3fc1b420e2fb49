"""The examples in the docstrings of retivas.study run beside a small finished run named `study`."""

import pytest


@pytest.fixture(autouse=True)
def _study(request):
    if isinstance(request.node, pytest.DoctestItem) and '"study"' in request.node.dtest.docstring:
        import visits

        out = visits.fresh_run(*map(request.getfixturevalue, ("tmp_path", "tmp_path_factory")))
        request.getfixturevalue("monkeypatch").chdir(out.rename(out.with_name("study")).parent)
