/* The one question about a plan that policy does not settle, and who may answer it. */
#pragma once

#include "authorize/policy.h"

typedef struct PbQuestion PbQuestion;

typedef enum {
    PB_REPLY_ERROR,
    PB_REPLY_RULE, /* a rule says "yes" to this subject, without a prompt */
    PB_REPLY_REMEMBERED,
    PB_REPLY_HUMAN,
    PB_REPLY_REFUSED, /* dismissed, or the authentication failed */
    PB_REPLY_CLOSED,  /* a rule says that this subject may not answer */
    PB_REPLY_NO_AGENT,
    PB_REPLY_TOO_LONG,
} PbReply;

PbQuestion *pb_question_new(const PbPlan *plan, const PbPolicy *policy, const char *digest);
void pb_question_free(PbQuestion *question);

/* Whether a dialog can show all that needs the answer. */
gboolean pb_question_fits_dialog(const PbQuestion *question);

/* PB_PROMPT_DIALOG prompts only if the plan fits. The question may be freed meanwhile. */
void pb_question_ask_async(const PbQuestion *question, const PbSubject *subject, PbPrompt prompt,
                           GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data);
PbReply pb_question_ask_finish(GAsyncResult *result, GError **error);
