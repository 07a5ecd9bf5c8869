/* What the store asks of a file system that may be full. It knows nothing of jobs. */
#pragma once

#include <glib.h>

/* Whether `bytes` more leave a margin free: an eighth of the file system, up to 64 MiB. */
gboolean pb_disk_has_room(const char *directory, guint64 bytes);

/* Whether a write that failed with this errno could succeed once files are removed. */
gboolean pb_disk_is_full(int cause);

/* Whether it could succeed on another file system. */
gboolean pb_disk_is_unwritable(int cause);

/* Afterwards `to` is whole or unchanged. A `from` that does not exist needs no copy. */
gboolean pb_disk_copy(const char *from, const char *to);

/* Makes the directory, and returns the names in it. One that is NULL, or for which there is no
 * room, has none. */
GStrv pb_disk_list(const char *directory, GError **error);
