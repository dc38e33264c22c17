"""A published site, read as files."""

import re
from html.parser import HTMLParser
from urllib.parse import urlsplit


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.addresses, self.ids, self.text = [], set(), ""
        self.feed(path.read_text())
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.addresses += [value for name, value in attributes if name in ("href", "src")]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data


def crawl(site):
    """Follows every link from the home page. All must lead somewhere, and every page must be reached."""
    found, waiting, anchors = {}, [site / "index.html"], []
    while waiting:
        if (path := waiting.pop()) in found:
            continue
        found[path] = Page(path)
        for address in map(urlsplit, found[path].addresses):
            if not address.scheme:
                target = (path.parent / address.path).resolve() if address.path else path
                assert target.is_file() and target.is_relative_to(site), f"{path} links to {address.path}"
                waiting += [target] if target.suffix == ".html" else []
                anchors += [(target, address.fragment)] if address.fragment else []
    assert [(path, anchor) for path, anchor in anchors if anchor not in found[path].ids] == []
    assert set(found) == set(site.rglob("*.html"))
    return {str(path.relative_to(site)): page.text for path, page in found.items()}


def replays_on(page):
    """The words of each link to a game to watch, by the game's id."""
    links = re.findall(r'replays/(\d+)\.html">(<small>.*?)</a>', page.read_text(), re.S)
    return {int(game): " ".join(re.sub("<.*?>", "", words).split()) for game, words in links}
