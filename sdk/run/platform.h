/* What differs between operating systems. Each has its own `main`, which calls `run`. */
#ifndef RUN_PLATFORM_H
#define RUN_PLATFORM_H

#include <stdio.h>

#include "../include/rsr.h"

/* Arguments and paths are in UTF-8, and the standard streams are binary. */
int run(int count, char **arguments);
FILE *open_file(const char *path, bool writing);

/* With these two arguments. True if it succeeds. */
bool run_program(const char *program, const char *first, const char *second);

/* Makes a context current with no window, or ends the program. `device` is -1 for the first that will do. */
RsrOpenGlLoader open_gl_context(bool es, int device);
void close_gl_context(void);

/* In a shared library. NULL if either is missing. */
RsrFunction find_function(const char *path, const char *name);
extern const char VULKAN_LOADER[];

#endif
