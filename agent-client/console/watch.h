/* Shows what runs, as it runs. At a terminal, one key revokes the grants. */
#pragma once

#include <glib.h>

/* With `all`, it first asks to see every user's jobs. Returns the exit status. */
int pb_watch_run(gboolean all, gboolean json);
