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
