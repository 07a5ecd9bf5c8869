/* Scope-bound descriptors and memory for code that has only libc. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Closes *fd unless it is -1, and keeps errno, so that an error path can still report it. */
static inline void pb_fd_close(int *fd)
{
    const int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

static inline int pb_fd_steal(int *fd)
{
    const int stolen = *fd;

    *fd = -1;
    return stolen;
}

static inline void pb_memory_free(void *pointer)
{
    free(*(void **)pointer);
}

#define pb_autofd __attribute__((cleanup(pb_fd_close)))
#define pb_autofree __attribute__((cleanup(pb_memory_free)))
#define PB_COUNT(array) (sizeof(array) / sizeof((array)[0]))
