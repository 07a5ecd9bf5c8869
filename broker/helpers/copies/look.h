/* Writes an image of the paths that it is given to standard output.
 *
 * It follows no link that somebody else could have planted, opens only regular files, and reads
 * none that could be such a person's hard link. It enters no mount point, and no directory that
 * somebody else can change. */
#pragma once

#include "common/image.h"

#include <sys/types.h>

/* An order's content, if it has one, is the name to look at instead should its path be a directory.
 * Files that would take the image past `content_bytes` are left without content. */
void pb_look_at_all(PbImageReader orders, uid_t requester, uint64_t content_bytes);

/* Fills in a PB_IMAGE_FOLDER but for its origin. Returns -1 with errno set on failure. */
int pb_look_at_folder(int fd, PbImageHeader *header);
