#include "base/states.h"

const char *const PB_JOB_STATE_NAMES[] = {
    "pending",   "running",   "succeeded",   "failed", "denied",
    "cancelled", "timed-out", "interrupted", NULL,
};
const char *const PB_STEP_STATE_NAMES[] = {
    "waiting", "running", "exited", "killed", "not-started", "skipped", "unknown", NULL,
};
const char *const PB_DECISION_NAMES[] = {"none", "allow", "ask", "deny", NULL};
const char *const PB_AUTHORITY_NAMES[] = {
    "none", "root", "rule", "grant", "remembered", "human", NULL,
};
const char *const PB_DIALOG_STATE_NAMES[] = {
    "open", "no-agent", "too-long", "policy", "requester-left", "window", NULL,
};
const char *const PB_SESSION_OUTCOME_NAMES[] = {"opened", "refused", "unavailable", NULL};
const char *const PB_STREAM_NAMES[] = {"stdout", "stderr", NULL};
const char *const PB_TOPIC_NAMES[] = {"steps", "output", NULL};

int pb_names_find(const char *const *names, const char *name, int otherwise)
{
    for (int i = 0; names[i]; i++) {
        if (g_str_equal(names[i], name))
            return i;
    }
    return otherwise;
}
