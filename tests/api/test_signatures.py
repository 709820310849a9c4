import inspect

import pytest

import surgeme

PUBLIC = {name: getattr(own, name) for own in (surgeme, surgeme.live) for name in own.__all__}


@pytest.mark.parametrize("name", [name for name, public in PUBLIC.items() if callable(public)])
def test_public_signatures_can_be_inspected(name):
    """Editors and notebooks do so, and that evaluates every annotation without quotes."""
    public = PUBLIC[name]
    members = vars(public).items() if inspect.isclass(public) else [(name, public)]
    for member, function in members:
        if inspect.isfunction(function) and not member.startswith("_"):
            assert inspect.signature(function).return_annotation is not inspect.Signature.empty
