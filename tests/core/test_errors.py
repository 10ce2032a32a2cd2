import platform

import pytest

from hybrid.core.errors import HybridError, require_extra


@pytest.mark.parametrize(
    ("extra", "machine", "advice"),
    [
        ("train", "x86_64", "no build for Intel Macs"),
        ("train", "arm64", r'pip install "\.\[train\]"'),
        ("survey", "x86_64", r'pip install "\.\[survey\]"'),
    ],
)
def test_a_missing_extra_says_what_can_be_done_on_this_mac(monkeypatch, extra, machine, advice):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(HybridError, match=advice):
        require_extra(extra, "json", "a_module_that_is_not_installed")
