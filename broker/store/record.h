/* A job's record in the store: lines of JSON that are only ever appended. A last line without its
 * newline was cut short and does not count. Pure; docs/store.md describes the format. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#define PB_GRANT_INTERRUPTED "the broker stopped, which ends a grant; ask for a new one"

enum {
    PB_RECORD_FORMAT = 1,
};

typedef struct {
    uid_t uid;
    pid_t pid;
    gint64 created; /* microseconds since 1970 */
    char *key;      /* the hash of the user's id, or NULL */
    char *request;  /* the hash of the request, with a key */
} PbRecordHeader;

typedef struct {
    char *result; /* without its output members */
    guint64 totals[2];
} PbRecordEnd;

/* What an earlier daemon left of an unfinished job. */
typedef struct {
    char *result;       /* the result to end it with */
    gboolean was_final; /* it had ended, but the journal had not taken that */
    gboolean started;
    char *digest;
    char *state;
    int exit_code;
    char *code;
    char *message;
} PbRecordRemains;

char *pb_record_format_header(const PbRecordHeader *header);

/* `cleanups` is a JSON list of the steps that a finally would run. */
char *pb_record_format_result(const char *result, const char *cleanups);
char *pb_record_format_step(const char *step);
char *pb_record_format_end(const PbRecordEnd *end);

/* PB_ERROR_LIMIT_EXCEEDED is a format newer than this daemon's. */
gboolean pb_record_parse_header(const char *text, gsize length, PbRecordHeader *header,
                                GError **error);
gboolean pb_record_parse_end(const char *text, gsize length, PbRecordEnd *end);

/* Total: a record of any content gives a final result. */
void pb_record_recover(const char *job, const char *text, gsize length, PbRecordRemains *remains);

/* The result of an interrupted job whose steps ran on, until they were cancelled as `message` says.
 */
void pb_record_cancel(const char *job, const char *text, gsize length, const char *message,
                      PbRecordRemains *remains);

/* Adds the member "changes", given as JSON, to such a result, and says how to undo them. */
void pb_record_add_changes(PbRecordRemains *remains, const char *changes);

void pb_record_header_clear(PbRecordHeader *header);
void pb_record_remains_clear(PbRecordRemains *remains);
