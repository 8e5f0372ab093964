from pathlib import Path

import pytest

from agent_cli.config import (
    Flags,
    is_loopback,
    parse_host,
    parse_option,
    resolve,
    secret_variables,
)
from agent_cli.core.errors import ConfigError
from agent_cli.core.settings import Prices, Sampling, Server

VERSION_1 = Path(__file__).with_name("config-v1.toml").read_text()
HOSTED = Flags(profile="hosted")


@pytest.fixture(autouse=True)
def env(monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST")
    monkeypatch.setenv("HOSTED_KEY", " sk-hosted\r\n")
    monkeypatch.setenv("TEAM_TOKEN", "team")
    return monkeypatch.setenv


@pytest.fixture
def write(home):
    return lambda text: (home / "config.toml").write_bytes(text.encode())


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (' "box" ', "http://box:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("http://box", "http://box"),
        ("HTTPS://Box:443/", "https://box"),
        ("ollama.com", "https://ollama.com"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::", "http://[::1]:11434"),
        ("fe80::1", "http://[fe80::1]:11434"),
        ("[::1]:81/a/b", "http://[::1]:81/a/b"),
        ("box:99999", "http://box:11434"),
        ("https://box:abc", "https://box"),
        ("ｂｏｘ：８１", "http://box:81"),
        ("box:81/v1/chat/completions", "http://box:81/v1"),
    ],
)
def test_every_form_of_ollama_host(env, text, url):
    env("OLLAMA_HOST", text)
    server = resolve(Flags()).server
    assert (server.host, server.named) == (url, bool(text))


@pytest.mark.parametrize("text", ["ftp://box", "box:abc", "a b", "a..b", "box/v1?key=1", "[x"])
def test_a_bad_host_flag_is_refused(text):
    with pytest.raises(ConfigError, match="host is not usable"):
        parse_host(text)


def test_loopback():
    assert all(map(is_loopback, ["http://localhost:1", "http://127.8.0.1", "http://[::1]"]))
    assert not any(map(is_loopback, ["http://127.0.0.1.invalid", "http://10.0.0.1"]))


@pytest.mark.parametrize(
    ("flags", "host", "api"),
    [
        (Flags(host="box:1/v1/"), "http://box:1/v1", "openai"),
        (Flags(host="box:1/v1", api="ollama"), "http://box:1/v1", "ollama"),
        (Flags(host="https://box", api="OpenAI"), "https://box", "openai"),
        (Flags(api="openai"), "http://127.0.0.1:11434/v1", "openai"),
    ],
)
def test_the_protocol(flags, host, api):
    server = resolve(flags).server
    assert (server.host, server.api) == (host, api)


def resaved(text):
    text = text.replace("profiles.hosted", "Profiles.Hosted").replace("max_cost", "Max-Cost")
    return "\ufeff\n" + text.replace('"openai"', '" OpenAI "').replace("\n", "\r\n\r\n")


@pytest.mark.parametrize("save", [str, resaved, lambda text: text.replace("version = 1", "")])
def test_version_1_reads_the_same_however_it_is_saved(write, save):
    write(save(VERSION_1))
    config = resolve(HOSTED)
    assert config.server == Server(
        "https://models.invalid/v1",
        "openai",
        named=True,
        api_key="sk-hosted",
        headers={"x-team": "docs", "x-token": "team"},
        prices=Prices(0.15, 0.5),
        max_cost=5,
        min_balance=1,
        concurrency=8,
        rpm=60,
        retries=2,
        first_token_timeout=30,
        stall_timeout=10,
    )
    assert config.settings.model == "Big-Model"
    assert config.settings.sampling == Sampling(temperature=0.2, seed=7, keep_alive="30m")
    assert secret_variables() >= {"AGENT_API_KEY", "OPENAI_API_KEY", "HOSTED_KEY", "TEAM_TOKEN"}
    assert "sk-hosted" not in repr(config)


def test_precedence(write, env):
    def model(resumed=None, **flags):
        return resolve(Flags(**flags), resumed=resumed).settings.model

    write('model = "file"\n[profiles.p]\nmodel = "profile"')
    assert model() == "file"
    write('model = "file"\nprofile = "p"\n[profiles.p]\nmodel = "profile"')
    assert model() == "profile"
    env("AGENT_MODEL", "env")
    assert model() == "env"
    assert model(Flags(model="resumed", profile="p")) == "resumed"
    assert model(Flags(model="resumed"), profile="p") == "profile"
    assert model(profile="p", model="flag") == "flag"


def test_a_profiles_secrets_go_only_to_its_host(write, env):
    write(VERSION_1)
    for host in ("https://other.invalid/v1", "http://models.invalid/v1", "models.invalid:444"):
        server = resolve(Flags(profile="hosted", host=host)).server
        assert (server.api_key, server.headers) == (None, {})
    write('profile = "hosted"\n' + VERSION_1.replace("HOSTED_KEY", "AGENT_API_KEY"))
    env("AGENT_API_KEY", "sk-hosted")
    env("OLLAMA_HOST", "box")
    assert resolve(Flags()).server == Server(
        "http://box:11434", named=True, retries=2, first_token_timeout=30, stall_timeout=10
    )


def test_the_openai_key_goes_only_to_the_openai_base_url(env):
    env("OPENAI_API_KEY", "sk-openai")
    assert resolve(Flags(api="openai")).server.api_key is None
    env("OPENAI_BASE_URL", "https://models.invalid/v1")
    config = resolve(Flags())
    assert (config.server.api_key, config.server.api) == ("sk-openai", "openai")
    assert "OPENAI_BASE_URL" in config.warnings[0]
    assert resolve(Flags(host="https://other.invalid/v1")).server.api_key is None
    assert resolve(Flags(api="ollama")).server == Server()
    env("OLLAMA_HOST", "box")
    assert resolve(Flags()).server == Server("http://box:11434", named=True)


def test_a_login_in_the_host_becomes_a_header():
    server = resolve(Flags(host="https://me:p%40ss@box/x")).server
    assert (server.host, server.headers) == (
        "https://box/x",
        {"authorization": "Basic bWU6cEBzcw=="},
    )


def test_a_key_over_plain_http_is_warned_of(env):
    env("AGENT_API_KEY", "sk-mine")
    assert "unencrypted" in resolve(Flags(host="box")).warnings[0]
    assert resolve(Flags()).warnings == ()


def test_an_option_that_cannot_hold_is_warned_of(write):
    assert "no effect" in resolve(Flags(api="openai", keep_alive="5m")).warnings[0]
    write("max_cost = 5")
    assert "has no prices" in resolve(Flags(host="https://models.invalid/v1")).warnings[0]
    assert resolve(Flags()).warnings == ()


def test_one_profile_in_two_spellings_is_refused(write):
    write('[profiles.a]\nmodel = "x"\n[Profiles.A]\nmodel = "y"')
    with pytest.raises(ConfigError, match="'a' twice"):
        resolve(Flags())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("temprature = 1", "Did you mean 'temperature'"),
        ('temperature = "warm"', "temperature must be a number.*'warm'"),
        ("num_ctx = true", "num_ctx must be a whole number"),
        ("rpm = nan", "rpm must be"),
        ("model = 7", "model must be text"),
        ('model = "a"\nMODEL = "b"', "twice"),
        ("version = 2\nnovelty = 1", "newer release"),
        ("[profile.p]", r"\[profiles.NAME\]"),
        ("[profiles]\nmodel = 'a'", "profiles.model must be a table"),
        ("[profiles.p]\nprofile = 'p'", "top of the file"),
        ("[profiles.p]\nprices = { input = 1 }", "profiles.p.prices must be like"),
        ("[profiles.p]\napi_key_env = 'K'", "Add profiles.p.host"),
        ("profile = 'hostd'\n[profiles.hosted]", "Did you mean 'hosted'"),
        ("host = 'box'\napi_key_env = 'UNSET_KEY'", "UNSET_KEY, which is not set"),
        ("api_key = 'sk-secret'", "api_key_env"),
        ("host = 'box'\napi_key_env = 'sk-secret'", "not the key"),
        ("host = 'box'\napi_key_env = 'gsk_secret'", "not set"),
        ("model = a", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_in_the_file_is_named(write, text, words):
    write(text)
    with pytest.raises(ConfigError, match=words) as raised:
        resolve(Flags())
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("flags", "words"),
    [(Flags(concurrency=0), "--concurrency must be"), (Flags(max_cost=1), "needs prices")],
)
def test_a_bad_flag_is_named(flags, words):
    with pytest.raises(ConfigError, match=words):
        resolve(flags)


def test_a_key_that_cannot_be_sent_is_not_shown(env):
    env("AGENT_API_KEY", "sk-secret\nmore")
    with pytest.raises(ConfigError, match=r"^AGENT_API_KEY holds a line break"):
        resolve(Flags())


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("Num-Ctx", "２０４８", 2048),
        ("think", "Off", False),
        ("think", "HIGH", "high"),
        ("keep_alive", "-1", -1),
        ("keep_alive", "1h30m", "1h30m"),
    ],
)
def test_typed_options(name, text, value):
    assert parse_option(name, text) == value


def test_docs_start_at_the_config_file_and_flags_at_the_working_folder(
    write, home, tmp_path, env, monkeypatch
):
    for folder in (home / "notes", tmp_path / "me" / "資料", tmp_path / "here"):
        folder.mkdir(parents=True)
    env("HOME", str(tmp_path / "me"))
    monkeypatch.chdir(tmp_path)
    write('docs = "notes"\nprofiles.a.docs = ["~/資料", "notes", "./notes/"]\nprofiles.b.docs = []')
    notes, own, here = map(str, (home / "notes", tmp_path / "me" / "資料", tmp_path / "here"))
    assert resolve(Flags(docs=[])).settings.docs == (notes,)
    assert resolve(Flags(profile="a")).settings.docs == (own, notes)
    assert resolve(Flags(profile="b")).settings.docs == ()
    assert resolve(Flags(profile="a", docs=[Path("here")])).settings.docs == (here,)
    assert resolve(Flags(), resumed=Flags(docs=())).settings.docs == ()
    resumed = resolve(Flags(), resumed=Flags(docs=[here, "/no/such/folder"]))
    assert resumed.settings.docs == (here,) and "/no/such/folder" in resumed.warnings[0]


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ('docs = "gone"', Flags(), "config.toml: docs names 'gone'.*A relative one starts at"),
        ("", Flags(docs=["gone"]), "--docs names 'gone'"),
        ("", Flags(docs=[""]), "--docs is empty"),
        ("docs = [1]", Flags(), "a path or a list of paths"),
    ],
)
def test_bad_docs_are_named(write, text, flags, words):
    write(text)
    with pytest.raises(ConfigError, match=words):
        resolve(flags)


@pytest.mark.parametrize(
    ("host", "api"),
    [
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "openai"),
        ("https://api.deepseek.com", "openai"),
        ("https://api.deepseek.com/chat/completions", "openai"),
        ("https://box.example.com/ollama", "ollama"),
    ],
)
def test_an_openai_style_address_need_not_end_in_v1(host, api):
    assert resolve(Flags(host=host)).server.api == api
