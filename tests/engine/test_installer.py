import sys
import zipfile
from dataclasses import replace

import pytest

from agent_cli.core.errors import ConfigError, ServerError
from agent_cli.engine import install, installer

RATTLER = """
class VirtualPackage:
    detect = list

def Gateway(cache_dir): ...

async def solve(channels, specs, **options):
    assert specs == ["ollama 0.24.* cpu*"]
    return []

async def install(records, prefix, **options):
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin" / "ollama").touch(mode=0o755)
"""


@pytest.fixture
def index(tmp_path, monkeypatch):
    """An environment without py-rattler, whose only source of packages is this folder."""
    monkeypatch.setattr(installer, "is_present", lambda: False)
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": str(tmp_path)}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delitem(sys.modules, "rattler", raising=False)
    yield tmp_path
    sys.modules.pop("rattler", None)


def test_the_installer_is_fetched_for_the_job_and_removed(index, dialogue, said, home, monkeypatch):
    with zipfile.ZipFile(index / "py_rattler-0.39.9-py3-none-any.whl", "w") as wheel:
        about = "py_rattler-0.39.9.dist-info"
        wheel.writestr("rattler.py", RATTLER)
        wheel.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: py-rattler\nVersion: 0.39.9"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{about}/RECORD", "")
    path = list(sys.path)
    assert install.install(dialogue) == install.private_program()
    assert "installer from PyPI" in said[1]
    assert [each.name for each in (home / "engine").iterdir()] == ["ollama"]
    assert sys.path == path


def test_the_installer_is_not_fetched_without_consent(index, dialogue, home):
    def refuse(question):
        raise ConfigError(question)

    with pytest.raises(ConfigError):
        install.install(replace(dialogue, require_consent=refuse))
    assert not (home / "engine").exists()


def test_without_pip_uv_is_used_and_its_failure_shown(index, dialogue, monkeypatch):
    monkeypatch.setattr(installer, "find_spec", lambda name: None)
    (index / "uv").write_text(f"#!{sys.executable}\nimport sys; sys.exit('no route to the index')")
    (index / "uv").chmod(0o755)
    with pytest.raises(ServerError, match=r"(?s)no route to the index.*ollama.com/download"):
        install.install(dialogue)
