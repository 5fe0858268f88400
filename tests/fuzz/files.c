#include "fuzz/files.h"

#include "base/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

void read_file(const char *folder, const char *name, struct buf *out)
{
    char path[PATH_MAX];
    struct stat st = {0};
    const int fd = path_join(path, folder, name) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char *room = fstat(fd, &st) == 0 ? buf_room(out, (size_t)st.st_size) : NULL;
    assert_true(room && read_at(fd, room, (size_t)st.st_size, 0) == st.st_size);
    out->size += (size_t)st.st_size;
    close(fd);
}

struct listing list_folder(const char *folder)
{
    struct root root;
    struct listing listing = {0};
    struct error err;
    if (root_init(&root, folder, &err) == 0)
        listing_read(&listing, &root, "", &err);
    root_release(&root);
    return listing;
}

void copy_folder(const char *from, const struct fixture *fixture, const char *to)
{
    struct listing listing = list_folder(from);
    for (size_t i = 0; i < listing.count; i++) {
        char source[PATH_MAX], target[PATH_MAX];
        struct buf bytes = {0};
        assert_true(path_join(source, from, listing.items[i].name) &&
                    path_join(target, to, listing.items[i].name));
        if (listing.items[i].type == DT_DIR) {
            copy_folder(source, fixture, target);
            continue;
        }
        read_file(source, "", &bytes);
        fixture_write(fixture, target, buf_str(&bytes));
        buf_release(&bytes);
    }
    listing_release(&listing);
}

void write_seed(const char *folder, size_t number, struct str bytes)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%zu", folder, number);
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    assert_int_equal(write_all(fd, bytes.data, bytes.size), 0);
    close(fd);
}
