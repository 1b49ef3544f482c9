"""Reading the operator's environments file."""

import base64

import pytest

from boardbot.agents.environment import credentials
from boardbot.errors import OperatorError
from boardbot.redaction import Redactor
from boardbot.service import environments_for
from boardbot.settings import Settings

SECRET = "s3cr3t_of_the_shop"
OURS = "the-webhook-secret"
GITHUB = "ghp_" + "a1" * 18
FILE = f"""\
acme/shop:
  env:
    RATE: 1.10
    DEBUG: no
  secrets:
    KEY: {SECRET}
    OTHER: ${{SHOP_OTHER}}
  files:
    .npmrc: |
      a=1
      b=${{KEY}} ${{UNKNOWN}}
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "environments.yml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        settings = Settings(
            _env_file=None, environments_file=file, data_dir=tmp_path, webhook_secret=OURS
        )
        assert file in settings.private_paths
        environ = {"SHOP_OTHER": "another-secret\n", "BOARDBOT_APP_ID": "12345678", "COPY": OURS}
        return environments_for(settings, environ)

    return read


@pytest.mark.parametrize(
    "content",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.encode("utf-16"),
        FILE.replace("acme/shop", "ACME/Shop ").replace("secrets", "Secrets"),
        FILE.replace("${SHOP_OTHER}", "$SHOP_OTHER").replace(".npmrc: |", "~/.npmrc: |-"),
        FILE.replace("acme/shop", "acme/api, acme/s*").replace("    KEY", "    - KEY")
        .replace("    OTHER", "    - OTHER"),
    ],
    ids=["clean", "windows", "utf-16", "case", "shell habits", "lists"],
)  # fmt: skip
def test_values_are_read_as_typed(read, content):
    given = read(content).for_run("acme/shop", {}).verify
    wanted = {"RATE": "1.10", "DEBUG": "no", "KEY": SECRET, "OTHER": "another-secret"}
    assert wanted.items() <= given.variables.items()
    assert given.files == {".npmrc": f"a=1\nb={SECRET} ${{UNKNOWN}}\n"}


def test_a_bare_name_is_the_operators_variable_and_an_empty_file_gives_nothing(read):
    assert read("a/b:\n  secrets: [SHOP_OTHER]").secrets == {"another-secret"}
    assert read("# none yet\n").secrets == read("a/b:\n  secrets:\n").secrets == set()


@pytest.mark.parametrize(
    ("entry", "line", "cause"),
    [
        (f"secret:\n    A: {SECRET}", 2, "did you mean `secrets`"),
        (f"{SECRET}: 1", 2, "unknown key"),
        (f"secrets:\n    - A={SECRET}", 3, "a variable's name"),
        (f"secrets: [{SECRET}]", 2, "the variable named here is not set"),
        ("secrets: [SHOP_KEY]", 2, "SHOP_KEY is not set"),
        (f"secrets:\n    A: *{SECRET}", 3, "needs quotes"),
        (f"secrets:\n    A: &{SECRET}", 3, "has no value"),
        (f"secrets:\n    A: !{SECRET}!x y", 3, "not valid YAML"),
        (f"secrets:\n    A: '{SECRET}", 3, "not valid YAML"),
        (f"secrets:\n\tA: {SECRET}", 3, "no tab"),
        (f"secrets:\n    A: [{SECRET}]", 3, "a single value"),
        (f"secrets:\n    A: {SECRET}\n    A: {SECRET}", 4, "first on line 3"),
        ("secrets: {A: short}", 2, "cannot be redacted"),
        ("secrets: {A: $BOARDBOT_APP_ID}", 2, "boardbot's own settings"),
        ("secrets: [COPY]", 2, "boardbot's own credentials"),
        (f"only: setup\n  files: {{.netrc: a {OURS}}}", 3, "boardbot's own credentials"),
        (f"env: {{A: {GITHUB}}}", 2, "only: setup"),
        ("env: {HOME: /root}", 2, "HOME is boardbot's own"),
        ('env: {A: "a\\0"}', 2, "NUL"),
        ("only: verify", 2, "should be `setup`"),
        ("only:", 2, "should be `setup`"),
        (f"files: {{/etc/npmrc: {SECRET}}}", 2, "within the home"),
        (f"files: {{../a: {SECRET}}}", 2, "within the home"),
        ("files:\n    a: x\n    a/b: y", 4, "clashes"),
        (f"files:\n    a:\n      token: {SECRET}", 3, "write `|`"),
        ("env: {}\nshop:\n  env: {}", 3, "expected OWNER/REPO"),
        ("env: " + "[" * 99, 2, "nested"),
        ("#" * 200_000, 1, "larger than"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_refused_with_its_line_and_cause_and_no_secret(read, entry, line, cause):
    with pytest.raises(OperatorError, match=f"environments.yml, line {line}: ") as refusal:
        read(f"acme/shop:\n  {entry}\n")
    said = str(refusal.value).partition("environments.yml")[2]
    assert cause in said and "\n" not in said
    assert not any(secret in said for secret in (SECRET, OURS, GITHUB))


def test_a_missing_file_is_named(tmp_path):
    settings = Settings(_env_file=None, environments_file=tmp_path / "none.yml")
    with pytest.raises(OperatorError, match=r"BOARDBOT_ENVIRONMENTS_FILE .*none.yml: No such"):
        environments_for(settings, {})


def test_a_github_token_may_serve_setup(read):
    given = read(f"a/b:\n  only: setup\n  secrets: {{A: {GITHUB}}}").for_run("a/b", {})
    assert (given.setup.variables["A"], "A" in given.agent.variables) == (GITHUB, False)


@pytest.mark.parametrize(
    "text",
    [
        "registry=https://npm.test/\n//npm.test/:_authToken=%s\nalways-auth=true",
        "//npm.test/:_auth=" + base64.b64encode(f"ci:{SECRET}".encode()).decode(),
        "[global]\nindex-url = https://deploy-user:%s@pypi.test/simple",
        "https://%s@git.test/a.git",
        "machine pypi.test login deploy-user password %s",
        "machine pypi.test\n  login deploy-user\n  password %s",
        '[registries.acme]\ntoken = "Bearer %s"',
        '{"client_secret": "%s", "token_uri": "https://auth.test/token"}',
        "npmAuthToken: '%s'",
        "<server><username>deploy-user</username><password>%s</password></server>",
        "db.test:5432:shop:deploy-user:%s",
        "aws_secret_access_key = %s",
        "%s\n",
    ],
)
def test_the_credential_inside_a_file_is_found_and_its_other_words_are_not(text):
    found = credentials.inside(text.replace("%s", SECRET))
    assert SECRET in found
    assert not any(word in each for each in found for word in (".test", "deploy-user"))


def test_ordinary_words_in_a_file_are_no_secrets():
    text = "postgresql://postgres:postgres@db/x\n_authToken=${NPM_TOKEN}\nkey = ~/.ssh/deploy.key"
    assert credentials.inside(text) == set()


def test_a_secret_is_redacted_inside_a_url_and_line_by_line():
    redactor = Redactor(["p@ss/w0rd+1", "first-line\nsecond-line"])
    assert redactor.redact("x:p%40ss%2Fw0rd%2B1@y second-line") == "x:[redacted]@y [redacted]"
