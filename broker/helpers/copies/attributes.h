/* A file's extended attributes, in the form that an image has. They hold its access list, its
 * security label and its capabilities. A descriptor may be O_PATH. Both functions return -1 with
 * errno set on failure. */
#pragma once

#include "common/image.h"

/* Sets the item's attributes, to a buffer that the next call reuses. */
int pb_attributes_read(int fd, PbImageItem *item);

/* Afterwards the file has the item's attributes, and no others. */
int pb_attributes_restore(int fd, const PbImageItem *item);
