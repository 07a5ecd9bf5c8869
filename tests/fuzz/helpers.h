/* The checks of fuzz-helpers.c that are in other files, each the `check` of a PbtChoice. Each
 * inside-NAME.c includes one helper's source, since their names would clash in one file. */
#pragma once

#include <glib.h>

void pbt_check_attributes(char *bytes, gsize length);
void pbt_check_feed(char *bytes, gsize length);
void pbt_check_glob(char *bytes, gsize length);
void pbt_check_pattern(char *bytes, gsize length);
void pbt_check_settings(char *bytes, gsize length);
void pbt_check_venv(char *bytes, gsize length);
