/* Turns the broker's answers into ones that fit a model's context, and that say what to do next.
 * Clients cut an answer at about 25,000 tokens, and may count it twice: as text and as data. */
#pragma once

#include "agent-client/connection/broker.h"

typedef struct {
    GString *summary;
    JsonObject *structured; /* or NULL */
    gboolean is_error;
} PbMcpAnswer;

void pb_mcp_answer_clear(PbMcpAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbMcpAnswer, pb_mcp_answer_clear)

/* How far the model has heard of a job: before an answer, and afterwards with it. */
typedef struct {
    guint64 offsets[PB_STREAM_COUNT];
    guint question;
    gboolean knows_confirmation; /* that the job waits for it */
} PbMcpBookmark;

/* Output as a terminal would show it, and of long output the start and the end. */
gboolean pb_mcp_answer_job(PbMcpAnswer *answer, PbConnection *broker, const PbSnapshot *result,
                           PbMcpBookmark *bookmark, GError **error);

/* One unbroken page of a stream, as it was written. */
gboolean pb_mcp_answer_page(PbMcpAnswer *answer, PbConnection *broker, const PbSnapshot *result,
                            PbStream stream, guint64 offset, GError **error);

void pb_mcp_answer_preview(PbMcpAnswer *answer, const PbPreview *preview);

/* The member "changes" of a result, with only its first files. */
void pb_mcp_copy_changes(JsonObject *to, JsonObject *from);

/* `results` are PbSnapshot. */
void pb_mcp_answer_jobs(PbMcpAnswer *answer, const GPtrArray *results, guint total);
void pb_mcp_answer_error(PbMcpAnswer *answer, const char *message);
