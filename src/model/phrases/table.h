/*
 * The known messages. A pattern begins with two literal bytes, and matches where a word begins. If
 * its first letter is small, that matches a capital too. A blank matches any number of blanks,
 * and:
 *
 *     %r  ranks          %l  a local rank     %p  a pid              %n  any number
 *     %c  an exit code   %s  a signal         %S  a signal's name or description
 *     %g  a group        %o  an operation     %q  its sequence number    %z  its size
 *     %e  the last collective enqueued        %d  the last one done      %w  any word
 *     %t  a time
 *
 * Where several match at one place, the first in the table counts.
 */
#ifndef RANKFS_MODEL_PHRASES_TABLE_H
#define RANKFS_MODEL_PHRASES_TABLE_H

#include "model/phrases/phrase.h"

struct known_phrase {
    const char *pattern;
    enum phrase_kind kind;
    unsigned traits;
};

extern const struct known_phrase known_phrases[]; /* ends with {0} */

#endif
