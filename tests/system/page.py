"""An HTML page taken apart."""

import collections
from html.parser import HTMLParser

TAGS = set("""html head meta title style body main header nav footer section div p span a b i h1 h2
    details summary ul li table tbody tr th td svg g rect path text""".split())


class Page(HTMLParser):
    """`text` is by the id of the last element that had one."""

    def __init__(self, data):
        super().__init__()
        self.tags, self.attributes, self.ids = set(), [], [""]
        self.text = collections.defaultdict(str)
        self.feed(data.decode())
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs
        self.ids += [value for name, value in attrs if name == "id"]

    def handle_data(self, data):
        self.text[self.ids[-1]] += data + " "

    def foreign(self):
        """Whatever could run or load something, or links to nowhere."""
        return sorted(self.tags - TAGS) + [
            (name, value) for name, value in self.attributes
            if name.startswith("on") or name == "src"
            or name.endswith("href") and value not in [f"#{anchor}" for anchor in self.ids]]
