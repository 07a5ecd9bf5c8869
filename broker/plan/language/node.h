/* A plan as its author wrote it, after each node has been checked by itself.
 * A node borrows its strings from the request. */
#pragma once

#include "plan/language/expression.h"

/* Stands where a template has a value. */
#define PB_PLACEHOLDER "(value)"

/* Where a read splits and ends its line unless it says otherwise. These go unshown. */
#define PB_READ_SEPARATORS " \t\n"
#define PB_READ_DELIMITER "\n"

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
    PB_OP_PRINT,
    PB_OP_LET,
    PB_OP_CAPTURE,
    PB_OP_GLOB,
    PB_OP_READ,
    PB_OP_TEST,
    PB_OP_STATUS,
    PB_OP_NOT,
    PB_OP_IF,
    PB_OP_FOR,
    PB_OP_WHILE,
    PB_OP_KEEP,
    PB_OP_UNDO,
} PbOp;

/* How far words, a text or a path depend on values. In rising order. */
typedef enum {
    PB_USE_NONE,
    PB_USE_EXPECTED, /* the strings are what expected values make of them */
    PB_USE_OPEN,     /* they hold PB_PLACEHOLDER */
} PbValueUse;

typedef enum {
    PB_SECRECY_NONE,
    PB_SECRECY_ALLOWED, /* a secret that AllowEnvironment names too */
    PB_SECRECY_ONLY,    /* a variable that a plan may set only because it is a secret */
} PbSecrecy;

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

typedef struct PbNode PbNode;
struct PbNode {
    PbOp op;
    char *pointer;        /* where it stands in the request */
    const PbNode *parent; /* once the tree is whole */
    GPtrArray *children;  /* PbNode */

    /* run, system: the argv. workspace: the items. glob: its patterns. read: the names.
     * keep: its paths, or NULL */
    const char **words;
    const char *path; /* a file, a directory, a workspace */
    const char *text; /* input or file text. edit-file: new. setenv: the value */
    const char *old;  /* edit-file */
    /* setenv: the key. run-as: the identity, NULL for self. workspace: to. undo: the job.
     * Else a name or label */
    const char *name;

    PbExpression *operand; /* of the words, the text, the condition or the status */
    PbExpression *place;   /* of the path */
    PbValueUse use;
    const char **expected; /* capture, glob; may be NULL */
    GPtrArray *memory;     /* the strings that were filled in */
    guint number;          /* a filled-in copy: that of its step or file in the job's plan */

    const char *separators; /* these three for read */
    const char *delimiter;
    gboolean raw;
    guint rounds;
    guint confirm;   /* keep: the seconds to wait for that, or 0 */
    gboolean atomic; /* keep; also with `confirm` */
    PbSecrecy secrecy;
    PbStreams streams;
    PbTarget target;
    PbInputSource input;
    PbWorkspaceAction action;
    PbLimits limits;
    int mode;   /* write-file. umask: the mask */
    int status; /* exit, status; may be PB_LAST_STATUS */
    gboolean pipefail;
    gboolean append;
    gboolean replace;
    gboolean network;
    guint8 accepted[PB_EXIT_CODES];
};

/* Takes `pointer`. */
PbNode *pb_node_new(PbOp op, char *pointer);
void pb_node_free(PbNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbNode, pb_node_free)

/* Without children, expressions and expected values. It borrows the strings. */
PbNode *pb_node_copy(const PbNode *node);

/* The names of the values that it sets, and NULL past the last. */
const char *pb_node_get_set_name(const PbNode *node, guint index);
/* The innermost node of `op` around `node`, or NULL. A `name` that is not NULL must be its own. */
const PbNode *pb_node_find_around(const PbNode *node, PbOp op, const char *name);
/* Whether what it writes may go to a file or to another step. A with-stdin-from always does. */
gboolean pb_node_feeds(const PbNode *node);
