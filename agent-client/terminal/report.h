/* What planctl tells a person about errors and jobs. No control character of a message gets
 * through to the terminal, whoever wrote it. */
#pragma once

#include "agent-client/connection/snapshot.h"
#include "base/audience.h"

/* Prints "planctl: ", the message and a newline on standard error. */
void pb_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

void pb_report_each(char *const *sentences);

/* Says the error, unless it is that a reader has left, and returns the exit status for it. */
int pb_report_error(const GError *error);

/* A PbGapFunc. */
void pb_report_gap(PbStream stream, guint64 bytes);

/* Flushes standard output. Returns `status`, or the status for output that was lost. */
int pb_report_flush(int status);

/* Prints one line of JSON on standard output. */
void pb_report_json(JsonObject *object);

/* A command line of planctl about a job. The second is the one for which the job waits: "approve",
 * or "wait" if it lacks its requester. `host` may be NULL. */
char *pb_report_command(const char *command, const char *job, const char *host);
char *pb_report_awaited_command(const PbSnapshot *snapshot, const char *host);

/* Sentences on what the plan's own output and exit status do not tell of an ended job: steps that
 * did not start, limits that were hit, items that failed, a rollback, and why the broker ended it.
 */
GStrv pb_report_problems(const PbSnapshot *result, PbAudience audience);

/* Unix `seconds` as local time, in a format of g_date_time_format(). */
char *pb_report_time(gint64 seconds, const char *format);
