/* An image: files as the copy helper found them, or is to make them. It is a run of items, each a
 * header, a path, the extended attributes and the content, and it ends with an item that has no
 * path. The job store keeps images too, so a released layout never changes.
 *
 * The reader trusts no byte: the helper may run as a user who can take it over. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* errno for a directory that is not the one in which a file was found. */
#define PB_IMAGE_ELSEWHERE EREMCHG

enum {
    PB_IMAGE_MAX_FILES = 10000,         /* that one look finds beneath its paths */
    PB_IMAGE_MAX_LEVELS = 64,           /* and how deep */
    PB_IMAGE_SPARE_BYTES = 8 * 1048576, /* what an image may take besides its contents */
};

typedef enum {
    /* How to look at a path. A root in the answer has the first two. */
    PB_IMAGE_TREE = 1 << 0,   /* and at all beneath it */
    PB_IMAGE_BARE = 1 << 1,   /* without the content of files */
    PB_IMAGE_FOLLOW = 1 << 2, /* and, if it is a link, at what it leads to */

    PB_IMAGE_ROOT = 1 << 3,    /* it was not found beneath another item */
    PB_IMAGE_CONTENT = 1 << 4, /* the content follows: a file's bytes, or a link's target */
    PB_IMAGE_HASHED = 1 << 5,  /* in the store: a file's SHA-256 follows in their place */
    PB_IMAGE_LINKED = 1 << 6,  /* to make: a hard link of the file whose path is the content */

    /* Who could see its name and mode, and who could read it */
    PB_IMAGE_SEEN_BY_ALL = 1 << 7,
    PB_IMAGE_READ_BY_ALL = 1 << 8,
    PB_IMAGE_SEEN_BY_REQUESTER = 1 << 9,
    PB_IMAGE_READ_BY_REQUESTER = 1 << 10,

    PB_IMAGE_FOLDER = 1 << 11, /* the directory that holds the next item, which is a root */
    PB_IMAGE_NOSUID = 1 << 12, /* these two are of its mount */
    PB_IMAGE_NODEV = 1 << 13,
} PbImageFlags;

typedef struct {
    uint32_t origin; /* which of the helper's orders it answers, from 0 */
    uint32_t flags;
    int32_t problem; /* an errno, with which nothing else about that order counts */
    uint32_t mode;   /* with the type; 0 where there is no such file */
    uint32_t uid;
    uint32_t gid;
    uint32_t links;
    uint32_t nanoseconds; /* with `seconds`: when it was last written */
    int64_t seconds;
    uint64_t size; /* a directory's is its number of names, and a device's its numbers */
    uint64_t device;
    uint64_t inode;
    uint32_t path_bytes; /* with the NUL */
    uint32_t attribute_bytes;
    uint64_t content_bytes;
} PbImageHeader;

typedef struct {
    PbImageHeader header;
    const char *path; /* absolute */
    /* Sorted. Each is a name, a NUL, the value's length in four bytes, and the value. */
    const char *attributes;
    const char *content;
} PbImageItem;

typedef struct {
    const char *next;
    size_t left;
} PbImageReader;

/* Returns 1, 0 after the last item, or -1 for an image that is damaged or cut short. The item
 * points into the image. */
int pb_image_read(PbImageReader *reader, PbImageItem *item);

/* An item that is all zero ends the image. Errors show in ferror(). */
void pb_image_write(FILE *image, const PbImageItem *item);
