/* Which earlier job a request is a retry of. An id belongs to one user, so nothing here tells
 * anybody about another's jobs. */
#pragma once

#include "bus/call.h"
#include "store/entry.h"

/* It starts as all zeroes, and stays so for a request without an id. */
typedef struct {
    char *key;
    char *hash;
    char *older_hash;      /* what a daemon that knew no "source" kept of the request, or NULL */
    gboolean is_reference; /* it has an id, a source and nothing else, so it can only join */
} PbRetryMarks;

void pb_retry_marks_clear(PbRetryMarks *marks);

/* Trusts nothing about `text`, which need not be a valid request. Safe in a thread. */
void pb_retry_read_marks(PbRetryMarks *marks, const char *text, uid_t uid);
/* The job that has the id, or NULL; and whether it is the same request. */
const PbEntry *pb_retry_find_id(const PbRetryMarks *marks);
gboolean pb_retry_is_same(const PbRetryMarks *marks, const PbEntry *entry);

/* These two take the call. The first is the method Find. */
void pb_retry_find(PbCall *call);
void pb_retry_refuse_as_unknown(PbCall *call);
