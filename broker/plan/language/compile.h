/* Nodes to numbered steps and files, each with its whole context, and a small tree that orders
 * them. Pure and total: every tree of nodes compiles. The result borrows the nodes. */
#pragma once

#include "plan/language/node.h"

#define PB_SANDBOX_WORKSPACE "/workspace"

/* The parts of a PbContext. What shows a step, tells polkit of it or starts it goes through them
 * all. */
typedef enum {
    PB_SETTING_USER,
    PB_SETTING_DIRECTORY,
    PB_SETTING_SANDBOX,
    PB_SETTING_ENVIRONMENT,
    PB_SETTING_INPUT,
    PB_SETTING_BACKGROUND,
    PB_SETTING_UMASK,
    PB_SETTING_LIMITS,
    PB_SETTING_COUNT,
} PbSetting;

enum {
    PB_NO_FILE = -1,
    PB_NO_DIRECTORY = -1,
};

/* What is in force at a node. Paths are absolute and hold no "." or "..". */
typedef struct {
    const char *user;               /* NULL: the requester */
    const char *directory;          /* the sandbox's, inside one */
    const char *const *environment; /* "KEY=value", sorted by key; what the plan sets */
    PbInputSource input;
    gboolean background;
    const char *workspace; /* the host's directory; NULL outside a sandbox */
    gboolean network;
    int entered;     /* the innermost chdir outside a sandbox: its index, or PB_NO_DIRECTORY */
    guint umask;     /* as the plan sets it */
    PbLimits limits; /* the tightest of each kind */
    PbValueUse directory_use;
    PbValueUse environment_use;
    guint loops; /* how many stand around it */
} PbContext;

/* A chdir node outside a sandbox. Here and below, `relative` is the path from the directory in
 * force, where the node gives it so: "./a/b", or "../../a" with no ".." further on. */
typedef struct {
    const char *path;
    const char *relative;
    int outer; /* the chdir around it, or PB_NO_DIRECTORY */
    PbValueUse use;
    guint loops;
} PbCompiledDirectory;

/* What a step does. */
typedef enum {
    PB_WORK_COMMAND,
    PB_WORK_WRITE_FILE,
    PB_WORK_EDIT_FILE,
    PB_WORK_WORKSPACE,
    PB_WORK_GLOB,
    PB_WORK_READ, /* these two are always the requester's, and have no directory */
    PB_WORK_PRINT,
    PB_WORK_UNDO,
} PbWork;

typedef struct {
    PbWork work;
    const PbNode *node;
    PbContext context;
    /* A program named with a slash, the file to write or edit, or the workspace's root. */
    const char *path;
    const char *relative;
    PbValueUse use; /* by its node, and by the settings that matter to it */
} PbCompiledStep;

typedef enum {
    PB_FILE_READ,
    PB_FILE_TRUNCATE,
    PB_FILE_APPEND,
} PbFileMode;

extern const char *const PB_FILE_MODE_NAMES[];

typedef struct PbFlow PbFlow;

typedef struct {
    const PbNode *node;
    PbContext context;
    const char *path;
    PbFileMode mode;
    const char *relative;
    PbValueUse use;
    const PbFlow *flow;
} PbCompiledFile;

typedef enum {
    PB_FLOW_STEP,
    PB_FLOW_SEQ,
    PB_FLOW_ALT,
    PB_FLOW_EACH,
    PB_FLOW_PIPE,
    PB_FLOW_FINALLY,
    PB_FLOW_REDIRECT,
    PB_FLOW_INPUT,
    PB_FLOW_ACCEPT,
    PB_FLOW_LIMITS,
    PB_FLOW_EXIT,
    PB_FLOW_BLOCK,
    PB_FLOW_LET,
    PB_FLOW_CAPTURE,
    PB_FLOW_TEST,
    PB_FLOW_STATUS,
    PB_FLOW_IF,
    PB_FLOW_FOR,
    PB_FLOW_WHILE,
    PB_FLOW_KEEP,
} PbFlowKind;

/* Lists of one element, lists nested in their own kind, and blocks without an exit are dissolved,
 * so that two spellings of a plan give one flow. */
struct PbFlow {
    PbFlowKind kind;
    const PbNode *node;
    GPtrArray *children; /* PbFlow */
    guint first_step;    /* the steps beneath it, counted from 0 */
    guint end_step;
    int file;              /* its index, or PB_NO_FILE */
    guint first_directory; /* the chdirs beneath it */
    guint end_directory;
    guint loops;    /* how many stand around it */
    PbValueUse use; /* of its own step, file or text */
    /* These count the flow itself, and all beneath it. */
    gboolean has_exit;
    gboolean has_logic; /* a let, test or status, which has no step's number */
    gboolean may_ask;   /* something that is checked once it is filled in */
};

typedef struct {
    PbFlow *flow;
    GArray *steps;           /* PbCompiledStep */
    GArray *files;           /* PbCompiledFile */
    GArray *directories;     /* PbCompiledDirectory */
    GPtrArray *memory;       /* what the contexts point to */
    const PbNode *keep;      /* or NULL */
    const char **kept_paths; /* its own, made absolute; or NULL */
    gboolean computes;       /* it has values, or prints */
    gboolean has_secret;     /* a text, a value or a variable that no record may give away */
} PbCompiled;

PbCompiled *pb_compile(const PbNode *root);
void pb_compiled_free(PbCompiled *compiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbCompiled, pb_compiled_free)

static inline const PbFlow *pb_flow_child(const PbFlow *flow, guint index)
{
    return g_ptr_array_index(flow->children, index);
}

/* Whether `path` is `directory` or lies beneath it, as text. */
gboolean pb_path_is_within(const char *path, const char *directory);

/* Whether it names a device or a setting of the kernel, as text. */
gboolean pb_path_is_of_kernel(const char *path);

/* Whether a ".." in `path` comes after a name. */
gboolean pb_path_turns_back(const char *path);
