"""Which step gets which variables, secrets and files, and what comes from the host."""

import tomllib

import pytest

from boardbot.agents.catalog import Catalog
from boardbot.agents.environment.entries import Entry
from boardbot.agents.environment.resolver import Environments
from boardbot.clock import system_clock
from boardbot.config import ConfigError, policy_of, read_layer
from tests.agents.environment import company

PASSWORD = "pa55/w0rd"
ENTRIES = [
    Entry(("*",), env={"TIER": "any", "TZ": "UTC"}),
    Entry(("acme/*",), env={"TIER": "acme"}, secrets={"KEY": "key-of-acme"}, files={"a": "1"}),
    Entry(("acme/shop",), True, secrets={"INDEX": "index-token"}, files={"a": "2", "b": "3"}),
]


@pytest.fixture
def resolve(tmp_path):
    def resolve(repository="acme/shop", env=None, environ=None, entries=ENTRIES, **options):
        environments = Environments(environ or {}, tmp_path / "host", entries)
        return environments.for_run(repository, env or {}, **options)

    return resolve


def picked(step, *names):
    return [step.variables.get(name) for name in names]


def test_every_matching_entry_counts_and_a_later_one_wins(resolve):
    given = resolve("Acme/Shop", {"TIER": "mine", "CI": "1"})
    names = ("TIER", "TZ", "CI", "KEY", "INDEX")
    assert picked(given.setup, *names) == ["acme", "UTC", "1", "key-of-acme", "index-token"]
    assert given.setup.files == {"a": "2", "b": "3"}
    for step in (given.agent, given.verify):
        assert picked(step, *names) == ["acme", "UTC", "1", "key-of-acme", None]
        assert step.files == {"a": "1"}
    assert picked(resolve("acme-evil/shop").setup, "TIER", "KEY") == ["any", None]
    assert "key-of-acme" not in repr(given) + repr(ENTRIES)


def test_a_fork_gets_only_plain_values(resolve):
    given = resolve(fork=True)
    for step in (given.setup, given.agent, given.verify):
        assert (picked(step, "TIER", "KEY", "INDEX"), step.files) == (["acme", None, None], {})
    assert given.withheld and not resolve("other/shop", fork=True).withheld


def test_another_repositorys_commands_get_only_the_entries_that_match_it_too(resolve):
    given = resolve(config_of="acme/planning")
    assert picked(given.setup, "KEY", "INDEX") == ["key-of-acme", None]
    assert "acme/planning" in given.notes[0]
    assert picked(resolve("other/shop", config_of="acme/shop").setup, "KEY") == [None]


def test_env_is_read_as_typed_and_merged_by_name():
    typed = b"env:\r\n  A: 1.10\r\n  b: True\r\n  C: 010\r\n  D:\r\n  E: ' x '\r\n  F: off\r\n"
    policy = policy_of(read_layer(b"env: {A: 1, G: 2}"), read_layer(typed))
    assert policy.env == {
        "A": "1.10",
        "b": "True",
        "C": "010",
        "D": "",
        "E": " x ",
        "F": "off",
        "G": "2",
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("BOARDBOT_MCP_URL: x", "boardbot's own"),
        ("HOME: /", "boardbot's own"),
        ("PATH: bin", r"PATH=bin:\$PATH"),
        ("https_proxy: x", "model key"),
        ("NODE_EXTRA_CA_CERTS: x", "model key"),
        ("A-B: x", "letters, digits"),
        ("A: [1]", "single value"),
        ("A: ${{ secrets.A }}", "environments file"),
        ("- A=1", "key: value"),
    ],
)
def test_env_is_refused_with_its_cause(line, cause):
    with pytest.raises(ConfigError, match=f"line 2: env.*{cause}"):
        read_layer(f"env:\n  {line}".encode())


@pytest.mark.parametrize(
    ("name", "variables"),
    [
        ("claude", "ANTHROPIC_BASE_URL ANTHROPIC_BEDROCK_BASE_URL CLAUDE_CONFIG_DIR BUN_OPTIONS"),
        ("codex", "OPENAI_BASE_URL CODEX_HOME LD_PRELOAD"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL GEMINI_CLI_SYSTEM_SETTINGS_PATH NODE_OPTIONS"),
        ("copilot", "COPILOT_PROVIDER_BASE_URL COPILOT_OFFLINE"),
        ("opencode", "OPENCODE_CONFIG ANTHROPIC_BASE_URL XDG_CONFIG_HOME"),
    ],
)
def test_env_cannot_change_an_agents_own_settings(resolve, name, variables):
    catalog = Catalog(default=None, command=None, agents_file=None, environ={}, clock=system_clock)
    env = dict.fromkeys(["API_BASE_URL", *variables.split()], "elsewhere")
    given = resolve(env=env).for_agent(catalog._agents[name].reserves)
    assert [k for k, value in given.agent.variables.items() if value == "elsewhere"] == [
        "API_BASE_URL"
    ]
    assert env.items() <= given.verify.variables.items()
    assert all(variable in "".join(given.notes) for variable in variables.split())
    assert "CODEX_CA_CERTIFICATE" in given.agent.variables


def test_more_memory_for_node_reaches_the_agent(resolve):
    env = {"NODE_OPTIONS": "--max-old-space-size=4096"}
    assert env.items() <= resolve(env=env).agent.variables.items()


def test_a_proxy_is_passed_in_both_cases_and_its_login_only_when_listed(resolve):
    environ = {"HTTPS_PROXY": f"http://me:{PASSWORD}@proxy.test:3128", "no_proxy": ".acme.test"}
    given = resolve(environ=environ, entries=[], board_url="http://10.0.0.5:8000/mcp")
    assert picked(given.agent, "https_proxy", "HTTPS_PROXY") == ["http://proxy.test:3128"] * 2
    direct = ".acme.test,localhost,127.0.0.1,::1,10.0.0.5"
    assert picked(given.agent, "no_proxy", "NO_PROXY") == [direct] * 2
    assert "HTTPS_PROXY" in given.notes[0]
    listed = Entry(("*",), secrets={"HTTPS_PROXY": environ["HTTPS_PROXY"]})
    assert PASSWORD in resolve(environ=environ, entries=[listed]).agent.variables["https_proxy"]


def test_indexes_come_from_files_and_variables_without_credentials(resolve, tmp_path, etc):
    ca, server = company.authority(tmp_path)
    home, login = tmp_path / "home", f"https://me:{PASSWORD}@"
    files = {
        etc / "pip.conf": f"[global]\nindex-url = https://old.test\ncert = {server}\nuser = true\n"
        f"[install]\nextra_index_url =\n  {login}a.test/simple\n  https://b.test/?k={PASSWORD}\n",
        etc / "npmrc": "registry=https://old.test/\n@acme:registry=https://${NPM_HOST}/@acme/\n",
        home / ".npmrc": f'\ufeffregistry = "{login}npm.test/" ; ours\r\n'
        f"//npm.test/:_authToken={PASSWORD}\r\n# proxy=http://old.test\r\n",
        home / ".config/uv/uv.toml": f'[[index]]\nname = "acme"\nurl = "{login}uv.test/"\n'
        '[[index]]\nurl = "https://old.test"\ndefault = true\n',
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    environ = {
        "HOME": str(home),
        "PATH": "",
        "NPM_HOST": "scope.test",
        "PIP_INDEX_URL": f"{login}pip.test/simple",
        "UV_DEFAULT_INDEX": "https://new.test",
        "NODE_EXTRA_CA_CERTS": str(ca),
        "GOPROXY": f"{login}go.test,direct",
    }
    given = resolve(environ=environ).setup
    [folder] = given.readable
    assert (folder / "pip/pip.conf").read_text().splitlines()[1:] == [
        "index-url = https://pip.test/simple",
        "extra-index-url = https://a.test/simple https://b.test/",
    ]
    assert (folder / "npmrc").read_text().split() == [
        'registry="https://npm.test/"',
        '@acme:registry="https://scope.test/@acme/"',
    ]
    assert tomllib.loads((folder / "uv/uv.toml").read_text())["index"] == [
        {"url": "https://new.test", "default": True},
        {"name": "acme", "url": "https://uv.test/"},
    ]
    assert given.variables["GOPROXY"] == "https://go.test,direct"
    bundle = (folder / "ca.pem").read_text()
    assert ca.read_text() in bundle and server.read_text()[:200] in bundle
    assert "PRIVATE KEY" not in bundle and bundle.count("BEGIN") > 2


def test_a_hosts_broken_config_is_passed_over_and_a_mended_one_is_seen(resolve, etc):
    (etc / "uv").mkdir(parents=True)
    (etc / "uv/uv.toml").write_text("index = 3\npip = 4\nindex-url = 2026-01-01")
    (etc / "pip.conf").write_bytes(b"\xff no section")
    assert (resolve().setup.readable[0] / "pip/pip.conf").read_text() == "[global]\n"
    (etc / "pip.conf").write_text("[global]\nindex-url = https://pip.test")
    assert "pip.test" in (resolve().setup.readable[0] / "pip/pip.conf").read_text()
