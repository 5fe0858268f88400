"""report/index.html in headless Chromium."""

import os
import re
import subprocess

import phases
from page import Page
from support import TIMEOUT, Case, program

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync"]

# Replaces the page's policy in a copy, and leaves the layout's facts in the title.
PROBE = b"""<script>onload = () => document.title = [
    document.documentElement.scrollWidth <= innerWidth,
    ...[...document.querySelectorAll('section svg')].map(svg => svg.getBBox().height > 40),
    document.querySelectorAll('main > section, .pair > section').length
        == document.querySelectorAll('section').length].join()</script>"""


class Browser(Case):
    def load(self, html):
        """The document as the browser built it, and what the page wrote to the console."""
        path = self.scratch / "index.html"
        path.write_bytes(html)
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        done = subprocess.run(
            [program("chromium"), *FLAGS, *sandbox, f"--user-data-dir={self.scratch / 'browser'}",
             "--enable-logging=stderr", "--dump-dom", path.as_uri()],
            capture_output=True, timeout=TIMEOUT, check=True)
        return done.stdout, re.findall(rb".*:CONSOLE.*", done.stderr)

    def test_hostile_names_stay_text(self):
        phases.write_hostile(self.results)
        document, console = self.load(self.cat(self.results, "merged/tau/report/index.html"))
        self.assertEqual(console, [])
        self.assertIn(b"<title>TAU run</title>", document)
        page = Page(document)
        self.assertEqual(page.foreign(), [])
        self.assertEqual(page.ids[-1], "problems")
        for name in phases.HOSTILE_NAMES[:3]:
            self.assertIn(name.decode(), page.text["functions"])

    def test_long_names_do_not_break_the_layout(self):
        phases.write_hostile(self.results)
        html = self.cat(self.results, "merged/tau/report/index.html")
        document, console = self.load(re.sub(rb"<meta http-equiv[^>]*>", PROBE, html))
        self.assertEqual(console, [])
        self.assertIn(b"<title>true,true,true,true,true</title>", document)
