/* What a job has come to so far, and that as JSON text. */
#pragma once

#include "audit/audit.h"
#include "execute/outcome.h"
#include "plan/show/sheet.h"

typedef struct PbResult PbResult;

/* `created` is in microseconds since 1970. */
PbResult *pb_result_new(const char *job, const char *digest, PbPlan *plan, gint64 created);
void pb_result_free(PbResult *result);

/* One for each step, for the run to fill in. */
PbOutcome *pb_result_get_outcomes(PbResult *result);

/* `expires` is in g_get_monotonic_time()'s terms. The question stands until the next ruling, or an
 * `expires` of 0. */
void pb_result_note_question(PbResult *result, gint64 expires, PbDialogState dialog);
void pb_result_note_ruling(PbResult *result, const PbRuling *ruling);
/* For a job that runs. Without a `digest` it waits for a client, and nobody is asked yet. */
void pb_result_name_question(PbResult *result, guint number, const char *digest);
/* To such a question. The job's state stays. */
void pb_result_note_answer(PbResult *result, const PbRuling *ruling);
void pb_result_note_joined_output(PbResult *result);
/* A step on a terminal has stopped, or goes on again. */
void pb_result_note_suspension(PbResult *result, gboolean suspended);
/* `end` is by pb_clock_now(), or 0 once the job no longer waits to be confirmed. */
void pb_result_note_confirmation(PbResult *result, gint64 end);
/* The member "changes" as JSON, or NULL. */
void pb_result_note_changes(PbResult *result, const char *changes);
/* The job is a grant, and in force until `end`, by pb_clock_now(). */
void pb_result_note_grant(PbResult *result, const PbGrantName *name, gint64 end);

/* `status` is the plan's own, which counts unless a ruling gave a fault. Returns whether any step
 * has run, or may have. */
gboolean pb_result_conclude(PbResult *result, int status);
/* For each step, what it has done so far. */
PbPast *pb_result_tell_pasts(const PbResult *result);

PbAuditEnd pb_result_get_end(const PbResult *result);

/* Without the output members, which a reply adds. */
char *pb_result_format(const PbResult *result);
char *pb_result_format_step(const PbStep *step, const PbOutcome *outcome);
