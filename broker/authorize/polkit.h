/* All calls to polkit. The subject is always a unique bus name, never a pid.
 *
 * polkitd answers one check at a time, so checks wait here and each user is served in turn. Heavy
 * details go one set at a time, and those past PB_MAX_DETAILS_BYTES not at all. Any
 * failure is an error, never a "yes". */
#pragma once

#include "bus/peer.h"

#include <polkit/polkit.h>

typedef enum {
    PB_ANSWER_NONE, /* not checked; from pb_polkit_check_finish(), an error */
    PB_ANSWER_YES,
    PB_ANSWER_REMEMBERED, /* "yes", from polkit's cache */
    PB_ANSWER_CHALLENGE,  /* after a prompt: there was no agent to ask */
    PB_ANSWER_NO,
} PbAnswer;

/* A user has at most one prompt open of each kind; the rest wait their turn. */
typedef enum {
    PB_PROMPT_NONE,
    PB_PROMPT_DIALOG,
    PB_PROMPT_CONSOLE,
    PB_PROMPT_KINDS,
} PbPrompt;

/* Cancelling a check that prompts closes the prompt, and fails the check whatever was answered. */
void pb_polkit_check_async(const PbSubject *subject, const char *action, PolkitDetails *details,
                           PbPrompt prompt, GCancellable *cancellable, GAsyncReadyCallback callback,
                           gpointer data);
PbAnswer pb_polkit_check_finish(GAsyncResult *result, GError **error);
