/* A question about a plan that policy does not settle, and who may answer it. */
#pragma once

#include "authorize/policy.h"
#include "plan/show/sheet.h"

#define PB_SESSION_ACTION "org.planbroker.approve-session"

typedef struct PbQuestion PbQuestion;

typedef enum {
    PB_RESPONSE_ERROR,
    PB_RESPONSE_RULE, /* a rule says "yes" to this subject, without a prompt */
    PB_RESPONSE_REMEMBERED,
    PB_RESPONSE_HUMAN,
    PB_RESPONSE_SESSION, /* polkit would prompt, and the subject's session stands in for that */
    PB_RESPONSE_REFUSED, /* dismissed, or the authentication failed */
    PB_RESPONSE_CLOSED,  /* a rule says that this subject may not answer */
    PB_RESPONSE_NO_AGENT,
    PB_RESPONSE_TOO_LONG,
} PbResponse;

/* With a `sequel`, `policy` is about what that has filled in. */
PbQuestion *pb_question_new(const PbPlan *plan, const PbSequel *sequel, const PbPolicy *policy,
                            const char *digest);
void pb_question_free(PbQuestion *question);

/* Whether a dialog can show all that needs the answer. */
gboolean pb_question_fits_dialog(const PbQuestion *question);

/* PB_PROMPT_DIALOG prompts only if the plan fits. A session counts for other users' questions
 * only. The question may be freed meanwhile. */
void pb_question_ask_async(const PbQuestion *question, const PbPeer *answerer, PbPrompt prompt,
                           GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data);
PbResponse pb_question_ask_finish(GAsyncResult *result, GError **error);

/* PB_AUTHORITY_NONE for any response but a "yes". */
PbAuthority pb_response_get_authority(PbResponse response);
