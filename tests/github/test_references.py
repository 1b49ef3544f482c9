import pytest

from boardbot.github.references import images_in, references_in

WEB = "https://github.com"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See #12, (#3) and GH-4.\r\nAgain: #12", "acme/shop#12 acme/shop#3 acme/shop#4"),
        ("As in Other/Lib.js#7", "other/lib.js#7"),
        (f"{WEB}/acme/api/pull/5/files?w=1#r99.", "acme/api#5#discussion_r99"),
        (f"[#1]({WEB}/a/b/issues/2#issuecomment-3)", "a/b#2#issuecomment-3"),
        (f"<{WEB}/a/b/pull/2#pullrequestreview-3>", "a/b#2#pullrequestreview-3"),
        ("HTTP://www.GitHub.com/a/b/issues/2/", "a/b#2"),
        ("`#1`\n\n```\n#2\n```\n\n> #3\n> - #4\n\n<!-- #5 -->\n\n#6", "acme/shop#6"),
        ("#12abc, a#1, #0, &#49; and #12345678901", ""),
        ("https://example.com/a/b/issues/2 https://example.com/?q=#3", ""),
        ("https://github.com.example.com/a/b/issues/2 https://github.com/a/../issues/2", ""),
    ],
)
def test_links_are_read_as_github_reads_them(text, found):
    assert " ".join(map(str, references_in(text, WEB, "Acme/Shop"))) == found


def test_images_are_found_in_markdown_and_html_but_not_in_code():
    text = "![a](/1) <IMG width=3 SRC='/2?a&amp;b'>\n\n<p>\n<![x <b><img src=/3>\n\n![b][c]\n\n"
    text += "[c]: /4\n\n`![a](/5)` <!-- <img src=/6> --> ![again](/1)"
    assert images_in(text) == ["/1", "/2?a&b", "/3", "/4"]
