import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTCOND_READER_CACHE", str(tmp_path / "readings"))
    monkeypatch.delenv("POSTCOND_READER_KEY", raising=False)
    return tmp_path / "readings"
