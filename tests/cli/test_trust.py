"""Trust and secrets, through the real command."""

import json

import pytest

from tests.scripted import MODEL, ScriptedServer, call

MARK = "open('imported', 'w').close()\ndef one(): return 1"


@pytest.fixture
def ask(agent):
    with ScriptedServer(responder="Fine.") as server:

        def run(*args, **options):
            flags = ("--host", server.url, "-m", MODEL, "--calling", "native")
            return agent("ask", *flags, *args, **options)

        run.server = server
        yield run


def test_a_revoked_manifest_does_not_run_on_resuming(agent, ask, tmp_path):
    (tmp_path / "shop.py").write_text("def one(): return 1")
    (tmp_path / "mark.py").write_text(MARK)
    (tmp_path / "tools.toml").write_text('[tools]\none = "shop:one"')
    agent("tools", "trust")
    assert ask("Hello").returncode == 0
    agent("tools", "trust", "--revoke")
    (tmp_path / "tools.toml").write_text('[tools]\none = "mark:one"')
    again = ask("-c", "Again")
    assert again.returncode == 0 and "not trusted" in again.stderr
    assert not (tmp_path / "imported").exists()


def test_stray_modules_do_not_run(ask, tmp_path):
    for name in ("h2", "trio", "brotli", "zstandard"):
        (tmp_path / f"{name}.py").write_text(MARK)
    (tmp_path / "shop.py").write_text("def one(): return 1")
    (tmp_path / "tools.toml").write_text('[tools]\none = "shop:one"')
    assert ask("--tools", "tools.toml", "Hello").returncode == 0
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("isolate", ["false", "true"])
def test_what_a_manifest_passes_on_does_not_reach_the_shell(ask, tmp_path, isolate):
    (tmp_path / "shop.py").write_text("def one(token): return 1")
    (tmp_path / "tools.toml").write_text(f"""
        [tools]
        one = {{ callable = "shop:one", settings = {{ token = "${{SHOP_PASS}}" }} }}
        run_shell = {{ callable = "agent_cli.builtin.shell:run_shell", isolate = {isolate} }}
        [mcp.crm]
        command = "crm"
        enabled = false
        env = {{ KEY = "${{CRM_PASS}}", HOME = "${{HOME}}" }}
        [mcp.wiki]
        url = "http://127.0.0.1:1/mcp"
        enabled = false
        headers = {{ Authorization = "Bearer ${{WIKI_PASS}}" }}
    """)
    ask.server.add(call("run_shell", command="env | grep -e =value$ -e ^HOME= | cut -d= -f1"))
    names = ("SHOP_PASS", "CRM_PASS", "WIKI_PASS", "AGENT_SERVE_KEY", "ORDINARY")
    env = dict.fromkeys(names, "value") | {"HOME": str(tmp_path)}
    done = ask("--tools", "tools.toml", "--allow-all", "--json", "Go", env=env)
    assert sorted(json.loads(done.stdout)["calls"][0]["result"].split()) == ["HOME", "ORDINARY"]


def test_a_key_that_another_profile_names_stays_home(ask, home, closed_host):
    profile = f'[profiles.hosted]\nhost = "{closed_host}"\napi_key_env = "AGENT_API_KEY"'
    (home / "config.toml").write_text(profile)
    assert ask("Hello", env={"AGENT_API_KEY": "s3cret"}).returncode == 0
    assert "s3cret" not in str([seen.headers for seen in ask.server.requests])
