"""A seeded random series of file operations, on so few names that they often collide."""

import os
import random
import stat

NAMES = "abc"


def described(status):
    folder = stat.S_ISDIR(status.st_mode)
    return status.st_mode, status.st_nlink, None if folder else status.st_size


def state(top):
    """All that lies below a folder."""
    found = {}
    for folder, folders, files in os.walk(top):
        for name in folders + files:
            path = os.path.join(folder, name)
            status = os.lstat(path)
            data = os.readlink(path) if stat.S_ISLNK(status.st_mode) else None
            if stat.S_ISREG(status.st_mode):
                with open(path, "rb") as file:
                    data = file.read()
            found[os.path.relpath(path, top)] = described(status), data
    return found


def run(top, seed, steps):
    """Yields each step's name with its result or its errno."""
    chance, fds = random.Random(seed), []

    def path():
        return os.path.join(top, *chance.choices(NAMES, k=chance.choice((1, 1, 2, 2, 3))))

    def fd():
        return chance.choice(fds) if fds else -1

    def size():
        return chance.choice((1, 100, 4096, 9000)) + chance.randrange(3)

    def open_one():
        flags = chance.choice((os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR))
        for flag, share in ((os.O_CREAT, 0.7), (os.O_EXCL, 0.1), (os.O_TRUNC, 0.2), (os.O_APPEND, 0.3)):
            flags |= flag if chance.random() < share else 0
        opened = os.open(path(), flags, 0o666)
        if stat.S_ISDIR(os.fstat(opened).st_mode):
            os.close(opened)
        else:
            fds.append(opened)
        if len(fds) > 8:
            os.close(fds.pop(chance.randrange(len(fds))))

    def set_times():
        target, when = path(), chance.randrange(10**18)
        os.utime(target, ns=(when, when), follow_symlinks=False)
        return os.lstat(target).st_mtime_ns

    operations = {
        "open": open_one,
        "write": lambda: os.write(fd(), chance.randbytes(size())),
        "pwrite": lambda: os.pwrite(fd(), chance.randbytes(size()), size()),
        "pread": lambda: os.pread(fd(), size(), size() - 1),
        "seek": lambda: os.lseek(fd(), 0, os.SEEK_END),
        "ftruncate": lambda: os.ftruncate(fd(), size()),
        "fallocate": lambda: os.posix_fallocate(fd(), size(), size()),
        "fstat": lambda: described(os.fstat(fd())),
        "truncate": lambda: os.truncate(path(), size()),
        "mkdir": lambda: os.mkdir(path(), 0o775),
        "rmdir": lambda: os.rmdir(path()),
        "unlink": lambda: os.unlink(path()),
        "rename": lambda: os.rename(path(), path()),
        "link": lambda: os.link(path(), path(), follow_symlinks=False),
        "symlink": lambda: os.symlink(chance.choice(NAMES), path()),
        "readlink": lambda: os.readlink(path()),
        "chmod": lambda: os.chmod(path(), 0o700 | chance.randrange(0o100)),
        "utime": set_times,
        "stat": lambda: described(os.lstat(path())),
        "list": lambda: sorted(os.listdir(path())),
    }
    os.mkdir(top)
    try:
        for _ in range(steps):
            name = chance.choice([*operations, "open", "open", "unlink", "unlink", "mkdir"])
            try:
                yield name, operations[name]()
            except OSError as error:
                yield name, error.errno
    finally:
        for opened in fds:
            os.close(opened)
