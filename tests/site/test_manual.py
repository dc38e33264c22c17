from arena.site.manual import Doc, to_html


def read(folder, markdown):
    (folder / "page.md").write_text(markdown, "utf-8-sig", newline="\r\n")
    return Doc.read(folder / "page.md", "rules/page.html", "Untitled")


def test_the_first_heading_is_the_title(tmp_path):
    assert read(tmp_path, "# The `sdk`\n\nText\n").title == "The sdk"
    assert read(tmp_path, "Text\n").title == "Untitled"


def test_links_lead_to_the_sites_pages_or_become_text(tmp_path):
    doc = read(tmp_path, "[*a*](../sdk.md#log) [*b*](absent.md) [c](https://example.org/) [d](#top)")
    html, _ = to_html(doc, {tmp_path.parent / "sdk.md": "docs/sdk.html", doc.source: doc.path})
    assert html == (
        '<p><a href="../docs/sdk.html#log"><em>a</em></a> <em>b</em> <a href="https://example.org/">c</a> '
        '<a href="../rules/page.html#top">d</a></p>\n'
    )


def test_only_pictures_that_the_site_holds_are_shown(tmp_path):
    (tmp_path / "a b.svg").write_text("<svg/>")
    (tmp_path / "key.txt").write_text("no picture")
    doc = read(tmp_path, "![a](a%20b.svg) ![b](gone.png) ![c](https://example.org/c.png) ![d](key.txt)")
    [path] = doc.images().values()
    assert to_html(doc, doc.images())[0] == f'<p><img src="../{path}" alt="a" /> b c d</p>\n'


def test_raw_html_stays_text_and_comments_go(tmp_path):
    html, _ = to_html(read(tmp_path, "<!-- note -->\n\n<script>x</script>\n\na <b onclick=x>b"), {})
    assert "note" not in html and "<script" not in html and "<b " not in html
    assert "&lt;script&gt;x" in html


def test_sections_have_the_anchors_that_github_gives_them(tmp_path):
    _, sections = to_html(read(tmp_path, "## What's `bot.toml`?\n## Dice\n### Deep\n## Dice\n"), {})
    assert sections == [("whats-bottoml", "What's bot.toml?"), ("dice", "Dice"), ("dice-1", "Dice")]
