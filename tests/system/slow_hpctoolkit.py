"""libdw without memory. It takes a preloaded malloc, which the sanitizers do not allow."""

import os

import test_hpctoolkit
from test_hpctoolkit import TIME

# Fails each call from libdw for one of its pool's blocks, which are just under a page.
SHIM = b"""
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>
extern "C" void *__libc_malloc(size_t);
extern "C" void *malloc(size_t size)
{
    Dl_info caller;
    const size_t page = getpagesize();
    if (size >= page || size < page - 64 || !dladdr(__builtin_return_address(0), &caller) ||
        !strstr(caller.dli_fname, "libdw"))
        return __libc_malloc(size);
    errno = ENOMEM;
    return nullptr;
}
"""


class Libdw(test_hpctoolkit.WithBinary):
    def test_a_mount_outlives_its_lack_of_memory(self):
        self.write("shim.cc", SHIM, self.bin)
        self.tool("g++", "-shared", "-fPIC", "shim.cc", "-o", "shim.so", "-ldl")
        preloaded = {**os.environ, "LD_PRELOAD": str(self.bin / "shim.so")}
        with self.mount(self.results, *self.map, env=preloaded) as mount:
            self.assertRaises(OSError, (mount / f"{TIME}/stacks.folded").read_text)
            self.assertIn("0t0", (mount / "merged/hpctoolkit/workers.tsv").read_text())
        self.assertIn("memory", mount.log.read_text())
