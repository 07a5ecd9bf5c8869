/* Records to journald, over its native socket. sd_journal_send() will not do: it reports success
 * when journald is missing, and blocks when journald hangs.
 *
 * Records go out in order. One that journald has not taken within ten seconds is dropped. */
#pragma once

#include <glib.h>

/* Called from the main loop, never from within pb_journal_send(). */
typedef void (*PbJournalHandler)(gboolean taken, gpointer data);

/* A NULL `value` adds nothing. No value can end its field or begin another. */
void pb_journal_add(GString *record, const char *name, const char *value);
void pb_journal_add_number(GString *record, const char *name, gint64 value);

/* Takes `record`. `handler` may be NULL. */
void pb_journal_send(GString *record, PbJournalHandler handler, gpointer data);
