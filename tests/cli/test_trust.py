"""Trust and secrets, through the real command."""

import json
import py_compile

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


NAMED = '[tools]\none = "shop:one"'
SERVER = '[mcp.s]\ncommand = "${AGENT_PYTHON}"\nargs = '
ONE = "\ndef one(): return 1"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("manifest", "files", "changed"),
    [
        (NAMED, {"shop.py": ONE}, "shop.py"),
        (
            NAMED,
            {"shop.py": f"import a.b{ONE}", "a/b.py": "from . import c", "a/c.py": ""},
            "a/c.py",
        ),
        (NAMED, {"shop.py": f"__import__('pa' + 'rt'){ONE}", "part.py": ""}, "part.py"),
        (NAMED, {"shop.py": ONE}, "shop/__init__.py"),
        (
            SERVER + '["bin/run.py"]',
            {"bin/run.py": "import part", "bin/part.py": ""},
            "bin/part.py",
        ),
        (SERVER + '["-m", "json.tool"]', {}, "json.py"),
    ],
)
def test_changed_code_does_not_run_on_old_trust(agent, tmp_path, manifest, files, changed):
    write(tmp_path, files | {"tools.toml": manifest})
    assert agent("tools", "trust").returncode == 0
    write(tmp_path, {changed: MARK})
    assert "not trusted" in agent("tools").stderr
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("manifest", [NAMED, SERVER + '["shop.py"]'])
def test_planted_bytecode_does_not_run(agent, tmp_path, manifest):
    write(tmp_path, {"tools.toml": manifest, "shop.py": f"import a.b{ONE}", "a/b.py": MARK})
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(tmp_path / "a/b.py", invalidation_mode=unchecked)
    write(tmp_path, {"a/b.py": "open('source ran', 'w').close()"})
    agent("tools", "trust")
    agent("tools")
    assert (tmp_path / "source ran").exists() and not (tmp_path / "imported").exists()


def test_ones_own_folder_is_trusted_once(agent, tmp_path):
    write(tmp_path, {"tools.toml": NAMED, "shop.py": ONE})
    agent("tools", "trust")
    write(tmp_path, {"unrelated.py": "", "orders.csv": "1"})
    assert agent("tools", "run", "one").stdout == "1\n"
    agent("tools", "trust", "--always")
    write(tmp_path, {"shop.py": "def one(): return 2"})
    assert agent("tools", "run", "one").stdout == "2\n"
    agent("tools", "trust", "--revoke")
    assert "not trusted" in agent("tools").stderr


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
