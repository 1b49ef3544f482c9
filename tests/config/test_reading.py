import pytest

from boardbot.config import ConfigError, policy_of, read_layer
from boardbot.tickets.policy import Policy

CLEAN = """\
layout: five
default_mode: plan_required
approvers: [admin, acme/leads]
tags:
  ship-it: Done
  review: off
limits:
  run_minutes: 30
"""
LAYER = {
    "layout": "five",
    "default_mode": "plan_required",
    "approvers": ["admin", "acme/leads"],
    "tags": {"ship-it": "Done", "review": "off"},
    "limits": {"run_minutes": 30},
}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.upper().encode(),
        CLEAN.replace(" ", "\xa0").encode(),
        CLEAN.replace("_", "-").encode(),
        CLEAN.replace("default_mode", "defaultMode").replace("ship-it", "Ship It").encode(),
        CLEAN.replace(": ", "  :   ").replace("\n", "  \n").replace("30", "' 30 '").encode(),
        CLEAN.replace("[admin, acme/leads]", "'@Admin, @acme/leads'").encode(),
        CLEAN.replace("off", "false").encode(),
        f"---\n{CLEAN}base:\nmodel: ''\nmerge:\n  method: ~\nverify:\n  -\n---\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_typed_or_saved(content):
    assert read_layer(content) == LAYER


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", b"# nothing yet\n", b"---\n", b"{}"])
def test_an_empty_file_sets_nothing(content):
    assert read_layer(content) == {}


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("base: 1.10", "1.10"),
        ("base: 2026-03-04", "2026-03-04"),
        ("thinking: off", "off"),
        ("label_prefix: 'bot: '", "bot: "),
        ("verify: true", ["true"]),
        ("verify: make lint, test", ["make lint, test"]),
        ("verify: [a, {Run: b, paths: web}, {run: c}]", ["a", {"run": "b", "paths": ["web"]}, "c"]),
        ("verify: []", []),
        ("services: {run: a, ready: b}", [{"run": "a", "ready": "b"}]),
        ("protected_paths: []", []),
        ("auto_claim: Yes", True),
        ("project: off", "none"),
        ("project: https://github.com/orgs/Acme/projects/5/views/1", "acme/5"),
    ],
)
def test_a_value_means_what_its_author_meant(line, value):
    assert list(read_layer(line.encode()).values()) == [value]


def test_an_alias_repeats_a_value():
    assert read_layer(b"setup: &both [make]\nverify: *both")["verify"] == ["make"]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"\nlayuot: five", 2, "unknown key 'layuot'; did you mean `layout`?"),
        (b"limits:\n  atempts: 2", 2, "in limits; did you mean `attempts`?"),
        (b"on_approve: true", 1, "`on_approve`, indented under `merge:`"),
        (b"merge.on_approve: true", 1, "`on_approve`, indented under `merge:`"),
        (b"limits:\n  layout: five", 2, "`layout`, not indented"),
        (b"zzz: 1", 1, "the keys are layout, project"),
        (b"base: a\n\nBase: b", 3, "'base' is set twice, first on line 1"),
        (b"tags:\n  a b: Done\n  A-B: off", 3, "set twice"),
        (b"limits:\n\truns: 2", 2, "no tab"),
        (b"layout: six", 1, "layout should be 'seven' or 'five', not 'six'"),
        (b"tags:\n  a: Icebox", 2, "tags.a should be 'Backlog'"),
        (b"limits:\n  runs: 0", 2, "limits.runs should be greater than or equal to 1"),
        (b"limits:\n  daily_usd: 1,5", 2, "should be a number"),
        (b"limits:\n  daily_usd: inf", 2, "finite"),
        (b"auto_claim: maybe", 1, "true or false"),
        (b"project: 5", 1, "ORG/NUMBER"),
        (b"approvers:\n  - admin\n  -\n  - a b", 4, "a login or ORG/TEAM, not 'a b'"),
        (b"approvers: ','", 1, "a login or ORG/TEAM"),
        (b"approvers:\n  - @admin", 2, "needs quotes"),
        (b"protected_paths:\n  - *.lock", 2, "needs quotes"),
        (b"verify:\n  - ! grep -r TODO", 2, "in quotes"),
        (b"verify:\n  - echo a: b", 2, "in quotes"),
        (b"verify:\n  - a\n  - paths: web", 3, "verify.run: missing"),
        (b"verify:\n  - run: a\n    path: web", 3, "did you mean `paths`"),
        (b"verify:\n  - {run: a, paths: '!docs'}", 2, "cannot exclude"),
        (b"services:\n  - ready: a", 2, "services.run: missing"),
        (b"label_prefix: bot:", 1, "in quotes"),
        (b"base: 'main\nmodel: big\n", 1, "not valid YAML"),
        (b"base: a\nlayout:five\nmodel: b", 2, "space after the colon"),
        (b"limits:\n    runs: 2\n  attempts: 1", 3, "indentation"),
        (b"limits: 3", 1, "limits should hold `key: value` lines"),
        (b"- layout", 1, "the file should hold"),
        (b"[a]: b", 1, "a key should be a name"),
        (b"base: a\n---\nbase: b", 3, "second document"),
        (b"base: a\nmodel: caf\xe9!", 2, "save the file as UTF-8"),
        (b"base: !!python/name:os.system", 1, "as a tag"),
        (b"```yaml\nbase: a\n```", 1, "Markdown code fence"),
        (b'base: a\nmodel: "\\U99999999"', 2, "out of range"),
        (b'base: a\nmodel: "\\ud800"', 2, "out of range"),
        (b"verify: &a [*a]", 1, "single value"),
        pytest.param(b"base: " + b"[" * 50_000, 1, "nested", id="deep"),
        pytest.param(b"setup: [&a x" + b", *a" * 30 + b"]", 1, "aliases", id="aliases"),
        pytest.param(b"#" * 200_000, 1, "larger than", id="large"),
    ],
)
def test_a_problem_is_told_with_its_line_and_cause(content, line, cause):
    with pytest.raises(ConfigError) as caught:
        read_layer(content)
    assert str(caught.value).startswith(f"line {line}: ")
    assert cause in str(caught.value)


def test_all_problems_are_told_at_once_up_to_a_limit():
    with pytest.raises(ConfigError) as caught:
        read_layer(b"layout: six\n" + b"".join(b"key%d: 1\n" % n for n in range(104)))
    lines = str(caught.value).split("\n")
    assert [line[:7] for line in lines[:2]] == ["line 1:", "line 2:"]
    assert lines[-1] == "and 5 more"


def test_sections_and_tags_merge_by_key_and_lists_replace():
    later = read_layer(b"approvers: write\ntags: {Review: Done}\nlimits: {runs: 2}\nlayout:")
    policy = policy_of(LAYER, None, later)
    assert (policy.layout, policy.approvers) == ("five", ("write",))
    assert policy.tags == {"ship-it": "Done", "review": "Done"}
    assert (policy.limits.run_minutes, policy.limits.runs) == (30, 2)
    assert LAYER["limits"] == {"run_minutes": 30}
    assert policy_of() == Policy()


def test_default_mode_overrides_a_profile_from_any_layer():
    mode, profile = {"default_mode": "flow_plan"}, {"profile": "explorer"}
    assert policy_of(profile).first_mode == "spa_plan"
    assert policy_of(mode, profile).first_mode == policy_of(profile, mode).first_mode == "flow_plan"
