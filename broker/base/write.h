/* Writing to a descriptor that somebody else opened. */
#pragma once

#include <glib.h>

/* Writes all of `bytes`, also to a descriptor that does not block. Returns 0 or an errno. */
int pb_write_all(int fd, const void *bytes, gsize length);

/* After a call on `fd` has failed: whether errno lets it be made again. Waits for poll()'s `events`
 * where it would have blocked. */
gboolean pb_can_go_on(int fd, short events);
