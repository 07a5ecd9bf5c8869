/* The parsers that are private to a helper. Each inside-NAME.c includes one helper's source, since
 * their names would clash in one file. Each function is the `check` of a PbtChoice. */
#pragma once

#include <glib.h>

void pbt_check_attributes(char *bytes, gsize length);
void pbt_check_feed(char *bytes, gsize length);
void pbt_check_settings(char *bytes, gsize length);
void pbt_check_venv(char *bytes, gsize length);
