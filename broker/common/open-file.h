/* Naming and comparing open files, for code that has only libc. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    PB_FD_PATH_SIZE = 32,
};

static inline bool pb_is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The name under /proc of an open file: the way to use an O_PATH descriptor or a nameless file. */
static inline const char *pb_fd_path(int fd, char buffer[PB_FD_PATH_SIZE])
{
    (void)snprintf(buffer, PB_FD_PATH_SIZE, "/proc/self/fd/%d", fd);
    return buffer;
}
