import inspect

import pytest

import surgeme


@pytest.mark.parametrize("name", [n for n in surgeme.__all__ if callable(getattr(surgeme, n))])
def test_public_signatures_can_be_inspected(name):
    """Editors and notebooks do so, and that evaluates every annotation without quotes."""
    public = getattr(surgeme, name)
    members = vars(public).items() if inspect.isclass(public) else [(name, public)]
    for member, function in members:
        if inspect.isfunction(function) and not member.startswith("_"):
            assert inspect.signature(function).return_annotation is not inspect.Signature.empty
