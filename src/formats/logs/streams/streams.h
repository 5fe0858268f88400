/*
 * Makes a stream of each log. A plain file is indexed in place, and a compressed, UTF-16 or sparse
 * one is decoded into a spool.
 */
#ifndef RANKFS_FORMATS_LOGS_STREAMS_STREAMS_H
#define RANKFS_FORMATS_LOGS_STREAMS_STREAMS_H

#include "formats/logs/streams/spans.h"

/* A zeroed one is empty. */
struct log_streams {
    struct stream **of_input; /* owned; points into the three below */
    struct streams plain, decoded, unread;
};

/*
 * Fills the empty `streams`; release it even on failure. `purpose` names them in the cache. A plain
 * file whose name has a rank that the scope leaves out is not read, and gets an empty stream.
 */
int log_streams_build(struct log_streams *streams, const struct scope *scope, const char *purpose,
                      const struct log_syntax *syntax, const struct run_input *const *inputs,
                      size_t count, struct problems *problems, struct error *err);
void log_streams_release(struct log_streams *streams);

/* 1 if a log can be indexed in place. */
int log_is_plain(struct files *files, const struct input *input, struct error *err);

#endif
