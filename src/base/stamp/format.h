/*
 * Stamps' formats, in strptime's codes with %f for the fraction of a second: "%d/%m/%y
 * %H:%M:%S.%f". strptime itself follows the locale and the process's zone, and has no fractions.
 */
#ifndef RANKFS_BASE_STAMP_FORMAT_H
#define RANKFS_BASE_STAMP_FORMAT_H

#include "base/stamp/stamp.h"

/* EINVAL, with the reason, unless stamps can be read in this format. */
int stamp_format_check(const char *format, struct error *err);

/* As stamp_take, for a stamp in the style's format, which has passed that check. */
bool stamp_take_as(struct str *text, const struct stamp_style *style, struct stamp *stamp);

enum format_use {
    FOR_READING,
    FOR_AN_OPTION /* where a comma needs a backslash */
};

/* The format in which a stamp is written; or the first of it, if it is absurdly long. */
struct format_text {
    char text[100];
};
struct format_text stamp_format(const struct stamp *stamp, enum format_use use);

#endif
