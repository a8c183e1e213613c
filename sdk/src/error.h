#ifndef RSR_ERROR_H
#define RSR_ERROR_H

#include "../include/rsr.h"

#if defined(__GNUC__) && !defined(_WIN32)
__attribute__((format(printf, 3, 4)))
#endif
RsrResult
rsr_fail(RsrError *error, RsrResult result, const char *format, ...);

#define TRY(call)                          \
    do {                                   \
        RsrResult tried = (call);          \
        if (tried != RSR_OK) return tried; \
    } while (0)

/* Refuses a struct in which a newer header's fields are set. */
RsrResult rsr_check_reserved(const void *reserved, size_t size, const char *name, RsrError *error);
#define CHECK_RESERVED(fields, error) rsr_check_reserved((fields)->reserved, sizeof(fields)->reserved, #fields, error)

#define OUT_OF_HOST_MEMORY(error) rsr_fail(error, RSR_ERROR_OUT_OF_MEMORY, "the host is out of memory")

#endif
