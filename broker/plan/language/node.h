/* A plan as its author wrote it, after each node has been checked by itself.
 * A node borrows its strings from the request. */
#pragma once

#include <json-glib/json-glib.h>

/* Nothing switches on this with a default, so the compiler names each place that a new one needs.
 */
typedef enum {
    PB_OP_RUN,
    PB_OP_SYSTEM,
    PB_OP_SEQ,
    PB_OP_ALT,
    PB_OP_EACH,
    PB_OP_PIPE,
    PB_OP_FINALLY,
    PB_OP_REDIRECT,
    PB_OP_WITH_STDIN_FROM,
    PB_OP_SETENV,
    PB_OP_CHDIR,
    PB_OP_RUN_AS,
    PB_OP_WITH_ACCEPTED_EXIT_CODES,
    PB_OP_ALLOW_BACKGROUND,
    PB_OP_LIMITS,
    PB_OP_SANDBOX,
    PB_OP_WRITE_FILE,
    PB_OP_EDIT_FILE,
    PB_OP_WORKSPACE,
    PB_OP_UMASK,
    PB_OP_EXIT,
    PB_OP_BLOCK,
} PbOp;

typedef enum {
    PB_STREAMS_STDOUT,
    PB_STREAMS_STDERR,
    PB_STREAMS_BOTH,
} PbStreams;

typedef enum {
    PB_TARGET_FILE,
    PB_TARGET_DEV_NULL,
    PB_TARGET_STDOUT,
    PB_TARGET_STDERR,
} PbTarget;

typedef enum {
    PB_INPUT_NONE,
    PB_INPUT_PIPE,
    PB_INPUT_FILE,
    PB_INPUT_TEXT,
    PB_INPUT_REQUESTER,
} PbInputSource;

typedef enum {
    PB_WORKSPACE_LIST,
    PB_WORKSPACE_MKDIR,
    PB_WORKSPACE_RENAME,
    PB_WORKSPACE_MOVE,
    PB_WORKSPACE_DELETE,
    PB_WORKSPACE_ZIP,
} PbWorkspaceAction;

/* The plan language's words for these, in the order of the enums. */
extern const char *const PB_STREAMS_NAMES[];
extern const char *const PB_TARGET_NAMES[];
extern const char *const PB_INPUT_NAMES[];
extern const char *const PB_WORKSPACE_ACTION_NAMES[];

/* 0 is no limit. */
typedef struct {
    guint64 memory;
    guint64 cpu_percent;
    guint64 tasks;
    guint64 seconds;
} PbLimits;

/* Time is the executor's to keep; the rest takes a cgroup. */
static inline gboolean pb_limits_need_unit(const PbLimits *limits)
{
    return limits->memory || limits->cpu_percent || limits->tasks;
}

static inline gboolean pb_workspace_action_reads(PbWorkspaceAction action)
{
    return action == PB_WORKSPACE_LIST || action == PB_WORKSPACE_ZIP;
}

enum {
    PB_EXIT_CODES = 256,
    PB_MODE_UNSET = -1,
    PB_LAST_STATUS = -1,
    PB_USUAL_UMASK = 022,
};

typedef struct {
    PbOp op;
    char *pointer;       /* where it stands in the request */
    GPtrArray *children; /* PbNode */

    const char **words; /* run, system: the argv. workspace: the items */
    const char *path;   /* a file, a directory, a workspace */
    const char *text;   /* input or file text. edit-file: new. setenv: the value */
    const char *old;    /* edit-file */
    const char *name;   /* setenv: the key. run-as: the account, NULL for self. workspace: to */
    PbStreams streams;
    PbTarget target;
    PbInputSource input;
    PbWorkspaceAction action;
    PbLimits limits;
    int mode;   /* write-file. umask: the mask */
    int status; /* exit; may be PB_LAST_STATUS */
    gboolean pipefail;
    gboolean append;
    gboolean replace;
    gboolean network;
    guint8 accepted[PB_EXIT_CODES];
} PbNode;

/* Takes `pointer`. */
PbNode *pb_node_new(PbOp op, char *pointer);
void pb_node_free(PbNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbNode, pb_node_free)
