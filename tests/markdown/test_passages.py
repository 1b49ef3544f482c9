import pytest

from boardbot.markdown import passages, sanitize

OLD = "Closes #7\n\n## Why\n\nFloats.\n\n- [ ] Tested\n- [x] Documented"
NEW = OLD.replace("Floats", "Decimals")


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: f"Please look today.\n\n{text}\n\n## Coverage\n90%",
        lambda text: text.replace("[ ] Tested", "[x] Tested").replace("[x] Doc", "[ ] Doc"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n\n"])
def test_only_our_words_are_replaced(edit, ending):
    body = edit(OLD).replace("\n", ending)
    passage = passages.find(body, [OLD])
    assert passage.replaced(NEW).split() == edit(NEW).split()
    assert passage.replaced(OLD) == body


@pytest.mark.parametrize(
    "body",
    ["", OLD.replace("Floats.", "Floats. Why?"), OLD.replace("## Why", "## Why\nMine"), f"{OLD}!"],
)
def test_a_reworded_passage_is_not_ours(body):
    assert passages.find(body, [OLD, ""]) is None


def test_a_template_keeps_its_shape():
    filled = (
        "## Why\r\n<!-- Say why.\n\n- a hint -->\nFor @pat `<!-- a -->`\n\n"
        "- [X] Tested <!-- how -->\n- [ ] Docs\n\n"
        "<details><summary>Log</summary>\n\n/approve\n</details>"
    )
    assert sanitize.blocks(filled, whole_page=True) == (
        *("## Why", "For @\u2060pat `<!-- a -->`", "- [x] Tested\n- [ ] Docs", "**Log**"),
        "\\/approve",
    )
