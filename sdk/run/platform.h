/* What differs between Windows and the rest. */
#ifndef RUN_PLATFORM_H
#define RUN_PLATFORM_H

#include <stdio.h>

#include "../include/rsr.h"

/* The program itself. On every system its arguments are UTF-8, and its standard streams are binary. */
int run(int count, char **arguments);
FILE *open_for_reading(const char *path);

/* Makes a context current, with no visible window. `device` is -1 for the system's choice. */
RsrOpenGlLoader open_gl_context(bool es, int device);
void close_gl_context(void);

/* vkGetInstanceProcAddr, or NULL. */
RsrFunction find_vulkan_loader(void);

#endif
