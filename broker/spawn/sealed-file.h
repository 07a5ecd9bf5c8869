/* Bytes for another process, in a file in memory that neither side can change any more. */
#pragma once

#include <glib.h>

/* Its descriptor, or -1. */
int pb_sealed_file_new(const char *bytes, gsize length, GError **error);
