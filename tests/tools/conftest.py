import pytest

from agent_cli.tools.loading import forget_user_code


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    """Write tools.toml, and modules beside it, in the working folder."""
    monkeypatch.chdir(tmp_path)

    def write(text, **modules):
        for name, source in modules.items():
            (tmp_path / f"{name}.py").write_text(source, encoding="utf-8")
        (tmp_path / "tools.toml").write_bytes(text.encode())
        return tmp_path / "tools.toml"

    yield write
    forget_user_code()
