/* Sentences for the caller on where a plan differs from what they may expect. Each is said once. */
#pragma once

#include "base/audience.h"

#include <glib.h>

/* `notes` owns its strings, and may be NULL. */
void pb_notes_add_fall_back(GPtrArray *notes, const char *user, const char *directory,
                            PbAudience audience);
