/* What a request takes from the place where the caller is: a directory and a umask. */
#pragma once

#include "base/audience.h"

#include <glib.h>

/* `path` may be relative, start with "~", or be empty for the current directory. */
char *pb_directory_make_absolute(const char *path, PbAudience audience, GError **error);

/* The broker lets no escalated step through a link that the caller could change, so where there is
 * one, this gives the real path. */
char *pb_directory_avoid_links(const char *directory);

/* As it was when the process started. */
guint pb_directory_get_umask(void);
