#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct error *error_set(struct error *err, int code, const char *format, ...)
{
    /* The arguments may point into the message that is being replaced. */
    char message[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    err->code = code;
    memcpy(err->message, message, strlen(message) + 1);
    return err;
}

struct error *error_set_errno(struct error *err, int code, const char *format, ...)
{
    char what[sizeof err->message];
    char reason[128];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    return error_set(err, code, "%s: %s", what, strerror_r(code, reason, sizeof reason));
}
