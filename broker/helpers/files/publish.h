/* Gives a name to a whole file in one move: a reader sees the old file or the new one.
 *
 * The new file is written without a name where the file system can, so that not even SIGKILL
 * leaves a part of it behind. Functions return -1 with errno set on failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

typedef struct {
    int directory;
    char name[64]; /* hidden and temporary; empty while the file has none */
    int fd;
} PbNewFile;

/* Gives an open file an extended attribute, unless it has that very one. */
int pb_set_attribute(int fd, const char *name, const char *value, size_t length);

/* Puts a change of names on the disk, and returns 0. The change stands whether or not that works: a
 * directory may be writable but not readable. */
int pb_sync_directory(int directory);

/* Starts an empty file in `directory` that only its owner can open. */
int pb_new_file_open(PbNewFile *draft, int directory);
int pb_new_file_append(PbNewFile *draft, const char *bytes, size_t length);

/* Takes over the owner, access list, security label and user attributes of `original`. */
int pb_new_file_inherit(PbNewFile *draft, int original, const struct stat *st);

/* Sets the mode and puts the content on the disk. */
int pb_new_file_finish(PbNewFile *draft, mode_t mode);

/* Fails with EEXIST if anything has that name, however late it came. */
int pb_new_file_publish_new(PbNewFile *draft, const char *name);
int pb_new_file_publish_over(PbNewFile *draft, const char *name);

/* Removes a draft that was not published. */
void pb_new_file_close(PbNewFile *draft);

#define pb_autofile __attribute__((cleanup(pb_new_file_close)))
