"""The manual against the tree and the program: links, paths, options and selectors."""

import re

from support import SAMPLE, SOURCE, Case

README = SOURCE / "README.md"
PAGES = [README, *sorted((SOURCE / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as the file that it leads to and its anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield ((page.parent / path).resolve() if path else page), anchor


class Links(Case):
    def test_each_leads_to_a_file_and_a_heading(self):
        broken = [f"{page.name}: {target.name}#{anchor}" for page in PAGES for target, anchor in links(page)
                  if not target.exists() or (anchor and anchor not in anchors(target))]
        self.assertEqual(broken, [])

    def test_the_readme_leads_to_each_page(self):
        self.assertEqual(set(PAGES) - {target for target, _ in links(README)}, {README})

    def test_the_sources_that_are_named_exist(self):
        files = ["/" + str(path.relative_to(SOURCE)) for top in ("src", "include", "tests", "contrib")
                 for path in (SOURCE / top).rglob("*")]
        named = {name for page in PAGES for name in re.findall(r"`([a-z0-9_./-]+)`", prose(page))
                 if re.match(r"(tests|contrib)/|src/.*/", name)}
        named.update(re.findall(r"`([a-z0-9_/]+\.[ch])`", prose(SOURCE / "docs/architecture.md")))
        self.assertGreater(len(named), 20)
        self.assertEqual([name for name in named if not any(file.endswith("/" + name.rstrip("/")) for file in files)], [])


class Lists(Case):
    def assert_documented(self, names):
        self.assertTrue(names)
        usage, man = ((SOURCE / "docs" / page).read_text() for page in ("usage.md", "rankfs.1"))
        self.assertEqual([name for name in names if not re.search(rf"^\| [^|]*`(rankfs )?{name}\b", usage, re.M)], [])
        self.assertEqual([name for name in names if not re.search(rf"(^\.BI? |\\fB){name}\b", man, re.M)], [])

    def test_each_command_and_option_of_the_help(self):
        commands, options = self.rankfs("--help").stdout.decode().split("\nOptions")
        self.assert_documented(re.findall(r"^  rankfs (\w+)", commands, re.M))
        self.assert_documented(re.findall(r"^  (\w+)", options.split("\n\n")[0], re.M))

    def test_each_selector_that_a_run_offers(self):
        for results, run in ((SAMPLE, "tau"), (SAMPLE, "compare"), (SOURCE / "tests/data/chrome-training", "chrome"),
                             (SOURCE / "tests/data/superpmi", "superpmi/7"), (SOURCE / "tests/data/cilk", "cilk/fib")):
            readme = self.cat(results, f"merged/{run}/README.txt").decode()
            self.assert_documented(re.findall(r"^  (\w+)=", readme, re.M))
