/* Long texts, for unit and system tests. */
#pragma once

#include <glib.h>

/* `piece` that many times, with `separator` between. */
char *pbt_repeat(const char *piece, const char *separator, gsize count);
