import pytest


@pytest.fixture(params=["text", "compiled"])
def either_parser(request, monkeypatch):
    compiled = request.param == "compiled"
    monkeypatch.setattr("surgeme.io.sheets.COMPILE_FROM", 0)
    monkeypatch.setattr("surgeme.io.sheets.SMALL", 0 if compiled else 2**40)
