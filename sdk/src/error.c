#include "error.h"

#include <stdarg.h>
#include <stdio.h>

RsrResult rsr_fail(RsrError *error, RsrResult result, const char *format, ...) {
    if (error) {
        va_list values;
        va_start(values, format);
        vsnprintf(error->message, sizeof error->message, format, values);
        va_end(values);
    }
    return result;
}

uint32_t rsr_version(void) { return RSR_VERSION; }

RsrResult rsr_check_reserved(const void *reserved, size_t size, const char *name, RsrError *error) {
    for (const unsigned char *byte = reserved; size > 0; size--)
        if (*byte++)
            return rsr_fail(error, RSR_ERROR_ARGUMENT,
                            "%s has a field that this library does not know; zero the struct, or link a newer one",
                            name);
    return RSR_OK;
}
