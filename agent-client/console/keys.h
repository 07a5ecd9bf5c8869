/* Single keys, read in a thread while the main one waits for the broker. */
#pragma once

#include <glib.h>

typedef struct PbKeys PbKeys;

/* Called in that thread with each key in lower case, with 'q' when the terminal has closed, and
 * with 0 when the time is up. Returns whether to go on. */
typedef gboolean (*PbKeyFunc)(char key, gpointer data);

/* `seconds` 0 sets no time. */
PbKeys *pb_keys_listen(guint seconds, PbKeyFunc take, gpointer data);
/* Puts the terminal back as it was. */
void pb_keys_stop(PbKeys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbKeys, pb_keys_stop)
