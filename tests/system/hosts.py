"""Hosts for an MPI job, made of network namespaces. They reach each other, and nothing else."""

import os
import subprocess

from support import need, program

# Open MPI calls this as it would ssh: with a host, and then the words of a command.
AGENT = """#!/bin/sh
host={prefix}-${{1##*.}}
shift
exec {ip} netns exec "$host" unshare --uts sh -c "hostname $host && $*"
"""


class Hosts:
    """Host N has the address 10.0.0.N. The launcher runs on one more, which has the bridge."""

    LAUNCHER = 254

    def __init__(self, count, scratch, add_cleanup):
        self.ip, self.prefix, self.scratch = program("ip"), f"rankfs-{os.getpid()}", scratch
        self.numbers = range(1, count + 1)
        for number in (self.LAUNCHER, *self.numbers):
            added = subprocess.run([self.ip, "netns", "add", self.name(number)], capture_output=True, check=False)
            need(added.returncode == 0, "the right to make network namespaces")
            add_cleanup(subprocess.run, [self.ip, "netns", "delete", self.name(number)], check=True)
        self.configure(self.LAUNCHER, "link add eth0 type bridge", *(
            f"link add to{number} up master eth0 type veth peer name eth0 netns {self.name(number)}"
            for number in self.numbers))
        for number in (self.LAUNCHER, *self.numbers):
            self.configure(number, f"address add 10.0.0.{number}/24 dev eth0", "link set eth0 up", "link set lo up")
        self.agent = scratch / "agent"
        self.agent.write_text(AGENT.format(prefix=self.prefix, ip=self.ip))
        self.agent.chmod(0o755)

    def name(self, number):
        return f"{self.prefix}-{number}"

    def configure(self, number, *commands):
        subprocess.run([self.ip, "-n", self.name(number), "-batch", "-"], input="\n".join(commands) + "\n",
                       text=True, check=True)

    def mpirun(self):
        """The start of a command that runs one rank on each host. The ranks talk over TCP."""
        settings = {"plm_rsh_agent": self.agent, "plm_rsh_no_tree_spawn": 1, "pml": "ob1", "btl": "self,tcp",
                    "orte_tmpdir_base": self.scratch, "rtc": "^hwloc"}
        return [self.ip, "netns", "exec", self.name(self.LAUNCHER), program("mpirun"), "--allow-run-as-root",
                "--bind-to", "none", "--host", ",".join(f"10.0.0.{number}" for number in self.numbers),
                *(str(word) for setting in settings.items() for word in ("--mca", *setting))]
