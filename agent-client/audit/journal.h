/* Reads the broker's records out of the journal, through journalctl.
 *
 * Any local user can write a record with any field, and a step runs in the broker's own unit. So
 * this trusts only fields that journald adds, and gives only records of the broker's account. */
#pragma once

#include <json-glib/json-glib.h>

typedef struct {
    const char *directory; /* each may be NULL */
    const char *since;
    const char *job;
    const char *requester_uid;
} PbJournalQuery;

/* The record's fields by the journal's names, each one a string. */
typedef void (*PbRecordFunc)(JsonObject *record, gpointer data);

/* Oldest first. *forged counts the matching records that somebody else wrote. */
gboolean pb_journal_read(const PbJournalQuery *query, PbRecordFunc take, gpointer data,
                         guint *forged, GError **error);
