import pytest

from boardbot.config.build_commands import MAX_BYTES, propose

VENV, PIP, PYTEST = "python3 -m venv .venv", ".venv/bin/pip install", ".venv/bin/python -m pytest"
PROJECT = "[project]\nname = 'shop'\n"
EXTRAS = PROJECT + "[project.optional-dependencies]\ndocs = ['sphinx']\n"
GROUPS = PROJECT + "[dependency-groups]\ndev = ['ruff']\nchecks = ['pytest>=8']\n"
NODE = {"package.json": '\ufeff{"scripts": {"test": "tape"}}\r\n'}


def proposed(files):
    return propose({n: t if isinstance(t, bytes) else t.encode() for n, t in files.items()}.get)


@pytest.mark.parametrize(
    ("files", "installs"),
    [
        ({"pyproject.toml": EXTRAS + "Tests = ['PyTest']"}, ["-e '.[Tests]'"]),
        ({"pyproject.toml": GROUPS}, ["'pip>=25.1'", "-e . --group checks"]),
        ({"pyproject.toml": PROJECT + "[tool.pytest.ini_options]"}, ["-e . pytest"]),
        (
            {"pyproject.toml": PROJECT, "requirements/tests.txt": "a\r\npytest==8\r\n"},
            ["-r requirements/tests.txt -e ."],
        ),
        (
            {"requirements.txt": "flask", "dev-requirements.txt": "pytest".encode("utf-16")},
            ["-r requirements.txt -r dev-requirements.txt"],
        ),
        ({"requirements.txt": "# no pytest", "conftest.py": ""}, ["-r requirements.txt pytest"]),
        ({"setup.py": "setup(extras_require={'test': ['pytest']})"}, ["-e '.[test]'"]),
        (
            {"setup.py": "", "setup.cfg": "[options.extras_require]\ntesting =\n a\n pytest"},
            ["-e '.[testing]'"],
        ),
        ({"pyproject.toml": EXTRAS + "'a; b' = ['pytest']"}, ["-e . pytest"]),
    ],
)
def test_pip_gets_an_environment_with_what_the_tests_need(files, installs):
    proposal = proposed(files)
    assert proposal.setup == [VENV, *(f"{PIP} {each}" for each in installs)]
    assert (proposal.verify, proposal.notes) == ([PYTEST], [])


@pytest.mark.parametrize(
    ("files", "setup", "verify"),
    [
        (
            {"pyproject.toml": GROUPS, "uv.lock": 'name = "pytest"'},
            "uv sync --locked --group checks",
            "uv run --no-sync python -m pytest",
        ),
        (
            {"pyproject.toml": PROJECT, "uv.lock": "", "manage.py": ""},
            "uv sync --locked",
            "uv run --no-sync python manage.py test",
        ),
        (NODE, "npm install --no-package-lock", "CI=true npm test"),
        (NODE | {"package-lock.json": ""}, "npm ci", "CI=true npm test"),
        (NODE | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "CI=true pnpm test"),
        (
            NODE | {"yarn.lock": ""},
            "yarn install --frozen-lockfile --cache-folder ~/.cache/yarn",
            "CI=true yarn test",
        ),
        (NODE | {"yarn.lock": "__metadata:"}, "yarn install --immutable", "CI=true yarn test"),
        (
            {
                "package.json": '{"packageManager": "npm@10.1.0", "scripts": {"test": "tape"}}',
                "yarn.lock": "",
                "package-lock.json": "",
            },
            "npm ci",
            "CI=true npm test",
        ),
        (
            {"Cargo.toml": "[workspace]", "Cargo.lock": ""},
            "cargo fetch --locked",
            "cargo test --locked --workspace",
        ),
        ({"go.mod": "", "pyproject.toml": "[tool.ruff]"}, "go mod download", "go test ./..."),
    ],
)
def test_each_tool_is_known_by_its_files(files, setup, verify):
    proposal = proposed(files)
    assert (proposal.setup, proposal.verify, proposal.notes) == ([setup], [verify], [])


@pytest.mark.parametrize(
    ("name", "text", "note"),
    [
        ("package.json", "[]", "package.json does not hold an object"),
        pytest.param("package.json", "[" * 100_000, "package.json cannot be read", id="deep"),
        pytest.param("package.json", " " * (MAX_BYTES + 1), "larger than 2 MB", id="large"),
        ("package.json", '{"scripts": 3}', "no test script"),
        ("package.json", '{"scripts": {"test": "echo no test specified"}}', "no test script"),
        ("pyproject.toml", b"\x80[", "pyproject.toml cannot be read"),
        ("pyproject.toml", "project = 1\ndependency-groups = []", "No Python tests"),
        ("setup.cfg", "what", "setup.cfg cannot be read"),
        ("Cargo.toml", "[a", "Cargo.toml cannot be read"),
    ],
)
def test_an_odd_manifest_is_a_note_and_the_other_languages_go_on(name, text, note):
    proposal = proposed({name: text, "go.mod": ""})
    assert proposal.verify == ["go test ./..."]
    assert [note in each for each in proposal.notes] == [True]
