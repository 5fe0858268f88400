/* Reads a date whose form is not known: its two or three parts first, and then what each means. */
#ifndef RANKFS_BASE_STAMP_DATES_H
#define RANKFS_BASE_STAMP_DATES_H

#include "base/stamp/fields.h"

/*
 * Takes a date, with or without its year. It sets the stamp's date and kind.
 * On false, the caller goes back to where it was.
 */
bool take_date(struct stamp_reader *in);

/* The same for 0304, 304, 250304 or 20250304: the next `size` digits. */
bool take_packed_date(struct stamp_reader *in, size_t size);

#endif
