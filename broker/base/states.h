/* The words with which the broker reports, for the daemon that writes them and the clients that
 * read them. Each list of names is in the order of its enum, and ends with NULL. */
#pragma once

#include <glib.h>

typedef enum {
    PB_JOB_PENDING,
    PB_JOB_RUNNING,
    PB_JOB_SUCCEEDED, /* from here on, it has ended */
    PB_JOB_FAILED,
    PB_JOB_DENIED,
    PB_JOB_CANCELLED,
    PB_JOB_TIMED_OUT,
    PB_JOB_INTERRUPTED,
} PbJobState;

typedef enum {
    PB_STEP_WAITING,
    PB_STEP_RUNNING,
    PB_STEP_EXITED,
    PB_STEP_KILLED,
    PB_STEP_NOT_STARTED,
    PB_STEP_SKIPPED,
    PB_STEP_UNKNOWN,
} PbStepState;

/* In rising order: the worst of several is their maximum. */
typedef enum {
    PB_DECISION_NONE, /* the action does not apply */
    PB_DECISION_ALLOW,
    PB_DECISION_ASK,
    PB_DECISION_DENY,
} PbDecision;

/* Why a job may run. A job with several rulings has their maximum. */
typedef enum {
    PB_AUTHORITY_NONE,
    PB_AUTHORITY_ROOT, /* root asked */
    PB_AUTHORITY_RULE,
    PB_AUTHORITY_GRANT,
    PB_AUTHORITY_REMEMBERED,
    PB_AUTHORITY_HUMAN,
} PbAuthority;

/* Whether a question is in a dialog, or why it waits for the console. */
typedef enum {
    PB_DIALOG_OPEN,
    PB_DIALOG_NO_AGENT,
    PB_DIALOG_TOO_LONG,
    PB_DIALOG_POLICY,
    PB_DIALOG_REQUESTER_LEFT,
    PB_DIALOG_WINDOW, /* the requester's desktop has a review window */
} PbDialogState;

typedef enum {
    PB_SESSION_OPENED,
    PB_SESSION_REFUSED,     /* the authentication failed, or was dismissed */
    PB_SESSION_UNAVAILABLE, /* by a rule or the configuration, so nobody was prompted */
} PbSessionOutcome;

typedef enum {
    PB_STDOUT,
    PB_STDERR,
    PB_STREAM_COUNT,
} PbStream;

/* What a client that watches a job wants to hear of, beyond its state and its question. */
typedef enum {
    PB_TOPIC_STEPS = 1 << 0,
    PB_TOPIC_OUTPUT = 1 << 1,
} PbTopics;

extern const char *const PB_JOB_STATE_NAMES[];
extern const char *const PB_STEP_STATE_NAMES[];
extern const char *const PB_DECISION_NAMES[];
extern const char *const PB_AUTHORITY_NAMES[];
extern const char *const PB_DIALOG_STATE_NAMES[];
extern const char *const PB_SESSION_OUTCOME_NAMES[];
extern const char *const PB_STREAM_NAMES[];
extern const char *const PB_TOPIC_NAMES[]; /* one for each bit */

/* The place of `name` among `names`, or `otherwise`. */
int pb_names_find(const char *const *names, const char *name, int otherwise);
