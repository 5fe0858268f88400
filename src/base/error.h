/*
 * Errors. A function that can fail returns 0 or a negative errno, or a pointer or NULL, and says
 * why in the `struct error` that is its last parameter.
 *
 * An error means that the request cannot be answered. Damage in an input is no error but a problem
 * (run/problem.h): the rest of the input is still served.
 */
#ifndef RANKFS_BASE_ERROR_H
#define RANKFS_BASE_ERROR_H

#include <errno.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

struct error {
    int code;          /* a positive errno */
    char message[768]; /* for a person: which file, where, what was expected */
};

/* Both return `err`. The second appends ": " and the text of `code`. */
struct error *error_set(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3, 4);
struct error *error_set_errno(struct error *err, int code, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* What to return once `err` is filled. Always negative. */
static inline int error_code(const struct error *err)
{
    const int negative = -err->code;
    return negative < 0 ? negative : -EIO;
}

#define FAIL(err, code, ...) error_code(error_set(err, code, __VA_ARGS__))
#define FAIL_ERRNO(err, ...) error_code(error_set_errno(err, errno, __VA_ARGS__))
#define FAIL_MEMORY(err) FAIL(err, ENOMEM, "out of memory")

#endif
