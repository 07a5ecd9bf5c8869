/* The bound plan: a compiled request joined to the facts about this machine. It is immutable.
 * The rendering, the digest, polkit's details, the audit and the executor all read this one
 * object, which is why what is approved is what runs. */
#pragma once

#include "plan/bound/catalogue-terminal.h"
#include "plan/bound/facts.h"
#include "plan/language/request.h"

typedef enum {
    PB_FLAG_OPAQUE = 1 << 0,
    PB_FLAG_CHANGEABLE = 1 << 1,
    PB_FLAG_LATE = 1 << 2,
    PB_FLAG_BACKGROUND = 1 << 3,
    PB_FLAG_SANDBOXED = 1 << 4,
    PB_FLAG_TERMINAL = 1 << 5, /* never without PB_FLAG_OPAQUE */
} PbFlags;

typedef struct {
    guint number; /* from 1 */
    PbWork work;
    const PbNode *node;
    const PbContext *context;
    const PbAccount *account;
    gboolean escalated; /* not under the requester's own name */
    PbFlags flags;
    /* A command: the argv that starts, whose first word is the program. NULL otherwise. */
    const char **command;
    /* A file operation's file or workspace. */
    const char *path;
    /* For an escalated command that is not changeable: the absolute paths of the programs that it
     * wraps and the files that it runs, to be walked again as it starts. They may hold "..", and
     * need not exist. Empty for every other step, and never NULL. */
    const char **guarded;
    gboolean inspects; /* it is in the class "inspect" */
    /* Then: the logs that it names and the daemon could not see. It is in the class only if none is
     * a link. NULL for none. */
    const char **unseen_logs;
    /* For a changeable step: the wrapped program or file that makes it so. NULL where that is its
     * own program, and empty where there were too many to look at. */
    const char *changeable_path;
    /* The program from its directory, where the plan named it so and no link was resolved. */
    const char *relative;
    guint umask;
    guint timeout; /* the whole plan's */
    /* With PB_USE_OPEN it is a template, and never starts: a filled-in copy does. */
    PbValueUse use;
    /* The requester's own, and neither opaque nor a wrapper. A template that is plain, and stays
     * so, is covered by the first approval. */
    gboolean is_plain;
    const char *const *innermost;        /* the argv that its wrappers come to, or NULL */
    const PbTerminalRow *wants_terminal; /* by that; or NULL */
    const GArray *directories;           /* PbCompiledDirectory, as its context counts them */
    const PbEffects *effects;
} PbStep;

typedef struct {
    guint number; /* from 1 */
    const PbContext *context;
    const PbAccount *account;
    gboolean escalated;
    const char *path;
    PbFileMode mode;
    const char *relative; /* from its directory, or NULL */
    guint umask;
    guint timeout; /* the whole plan's */
    PbValueUse use;
    const PbFlow *flow;
    const GArray *directories;
    const PbEffects *effects;
} PbFile;

typedef enum {
    PB_RESTORE_KEEP, /* a keep names it */
    PB_RESTORE_ROLL_BACK,
    PB_RESTORE_UNDO,
} PbRestoreCause;

extern const char *const PB_RESTORE_CAUSE_NAMES[];

/* A path that the plan asks to keep, or may put back. */
typedef struct {
    const PbAccount *account;
    gboolean escalated;
    const char *path;
    gboolean beneath; /* what lies beneath it too */
    PbRestoreCause cause;
} PbRestore;

typedef struct PbPlan PbPlan;

/* Takes `request` and `facts`. Refuses what the facts rule out, such as an unknown account. */
PbPlan *pb_plan_bind(PbRequest *request, PbFacts *facts, GError **error);
PbPlan *pb_plan_ref(PbPlan *plan);
void pb_plan_unref(PbPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbPlan, pb_plan_unref)

const PbRequest *pb_plan_get_request(const PbPlan *plan);
const PbRequestOptions *pb_plan_get_options(const PbPlan *plan);
const PbAccount *pb_plan_get_requester(const PbPlan *plan);
uid_t pb_plan_get_login(const PbPlan *plan);
const PbFlow *pb_plan_get_flow(const PbPlan *plan);
const PbCompiled *pb_plan_get_compiled(const PbPlan *plan);
/* NULL unless it asks for a grant, in which case it has no step. */
const PbGrantTerms *pb_plan_get_grant(const PbPlan *plan);
/* One of the accounts that its grant names. */
const PbAccount *pb_plan_find_account(const PbPlan *plan, const char *name);
/* For a plan that may hold a secret: a hash of the whole request that only the broker can make. The
 * rendering has it and the journal does not, so no hash there lets anybody test a guess. Or NULL.
 */
const char *pb_plan_get_seal(const PbPlan *plan);
guint pb_plan_count_steps(const PbPlan *plan);
guint pb_plan_count_files(const PbPlan *plan);
const PbStep *pb_plan_get_step(const PbPlan *plan, guint index);
const PbFile *pb_plan_get_file(const PbPlan *plan, guint index);
guint pb_plan_count_restores(const PbPlan *plan);
const PbRestore *pb_plan_get_restore(const PbPlan *plan, guint index);
/* The paths that its keep names, and who reads them. */
const PbEffects *pb_plan_get_keep(const PbPlan *plan);
const PbAccount *pb_plan_get_keeper(const PbPlan *plan);

/* The names of `flags`. Free the array, not its strings. */
const char **pb_flags_to_names(PbFlags flags);
char *pb_flags_join(PbFlags flags, const char *separator);

/* Whether it is a template that the first approval does not cover. It is asked about once it is
 * filled in. */
gboolean pb_step_is_deferred(const PbStep *step);
gboolean pb_file_is_deferred(const PbFile *file);

/* Whether it works in the directory in force. The others have whole paths. */
gboolean pb_step_enters_directory(const PbStep *step);

/* Whether the broker does it for the requester: printing, reading a line or an own glob. */
gboolean pb_step_computes(const PbStep *step);

/* Whether its computing is in the class "inspect": it is unless it matches file names. A glob that
 * is a template does so only once it has been filled in, and checked again. */
gboolean pb_plan_computes_blindly(const PbPlan *plan);

/* The setenv that gave the step one of its variables, "KEY=value". */
const PbNode *pb_step_find_setter(const PbStep *step, const char *assignment);

/* The op's name or the workspace's action, and NULL for a command. */
const char *pb_step_get_operation(const PbStep *step);

/* A command's argv as the plan gave it, or the operation, its path, and its items. One that only
 * computes has just its name, since it may handle a secret. Free the array, not its strings. */
const char **pb_step_get_words(const PbStep *step);

/* The host's name for a path that a node with this context names. */
char *pb_context_to_host_path(const PbContext *context, const char *path);
