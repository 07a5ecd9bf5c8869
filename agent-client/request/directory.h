/* The caller's directory is only a default, and another account often cannot enter it. */
#pragma once

#include "base/audience.h"

#include <json-glib/json-glib.h>

/* Puts the steps of each account that cannot enter `cwd` into "/", and adds a sentence to `notes`
 * for each such account. Steps under a "chdir" of the plan's own are left alone. This is a
 * convenience: the broker decides, as the step starts, what can be entered. */
void pb_directory_fall_back(JsonObject *plan, const char *cwd, PbAudience audience,
                            GPtrArray *notes);
