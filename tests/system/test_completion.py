"""The bash completion."""

import os
import subprocess

from support import BUILD, SAMPLE, SOURCE, TIMEOUT, Case

SCRIPT = '. "$0"; COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=" ="; _rankfs; printf "%s\\n" "${COMPREPLY[@]}"'


class Completion(Case):
    def offers(self, line):
        env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "XDG_CACHE_HOME": self.cache}
        return subprocess.check_output(["bash", "-c", SCRIPT, SOURCE / "contrib/completion.bash", line],
                                       cwd=self.scratch, env=env, text=True, timeout=TIMEOUT).splitlines()

    def test_commands_options_paths_and_selectors(self):
        self.copy(SAMPLE)
        for line, wanted in (
                ("rankfs ex", ["export"]),
                ("rankfs cat res", ["results/"]),
                ("rankfs res", ["results/"]),
                ("rankfs export results merged res", ["results/"]),
                ("rankfs ls -o strict,source=res", ["results/"]),
                ("rankfs ls -o strict,me", ["strict,memory="]),
                ("rankfs cat results mer", ["merged/"]),
                ("rankfs cat results merged/tau/tau.t", ["merged/tau/tau.trc"]),
                ("rankfs cat results merged/tau/ra", ["merged/tau/ranks="]),
                ("rankfs cat results merged/tau/ti", ["merged/tau/time="]),
                ("rankfs export results merged/tau/ranks=0/cl", ["0/clock=sync/"]),
                ("rankfs cat results merged/tau/ranks=0/ra", [""])):
            self.assertEqual(self.offers(line), wanted, line)

    def test_a_name_stays_a_name(self):
        (self.results / "a $(b)").write_text("")
        self.assertEqual(self.offers("rankfs cat results a"), [r"a\ \$\(b\)"])
