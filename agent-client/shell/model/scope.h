/* What the parts of the compiler share. It walks the tree once, and knows at each command what the
 * shell's directory, variables and options would be. Where that depends on how a step ends, the
 * value is marked unsure, and a command that needs it is refused.
 *
 * The first error is kept, and what is compiled after it is thrown away. */
#pragma once

#include "agent-client/shell/compile/compile.h"
#include "agent-client/shell/syntax/script.h"

typedef struct PbVariable PbVariable;
struct PbVariable {
    const char *name;
    const char *value; /* NULL while unset */
    gboolean exported;
    gboolean inherited; /* the script has not touched it, so steps do not get it from the plan */
    gboolean unsure;
    guint height;            /* the length of the list from here */
    const PbVariable *older; /* states share their older entries; the newest of a name counts */
};

typedef enum {
    PB_OPTION_ERREXIT = 1 << 0,
    PB_OPTION_NOUNSET = 1 << 1,
    PB_OPTION_PIPEFAIL = 1 << 2,
} PbShellOption;

/* All zero is the state of a place that is never reached. */
typedef struct {
    gboolean reached;
    const char *cwd; /* NULL when unsure */
    gboolean cwd_is_explicit;
    const PbVariable *variables;
    unsigned options;
    unsigned unsure_options;
} PbState;

typedef struct {
    PbArena *arena;
    const PbShellOptions *options;
    const PbShellWorld *world;
    const char *error;
    gboolean opaque_would_help;
    gboolean files_may_differ; /* an earlier step may have changed what the world says */
    GPtrArray *made;           /* the directories that earlier mkdir steps name */
    gboolean sudo_may_ask, sudo_must_not_ask;
    gsize work; /* roughly in bytes, against scripts that multiply their own size */
    guint depth;
} PbCompiler;

/* One shell process: the script, a subshell, a stage of a pipe, or `sh -c`. */
typedef struct PbScope PbScope;
struct PbScope {
    PbCompiler *compiler;
    const PbScript *script;
    const PbScope *outer; /* whose script holds this script, at `outer_offset` */
    gsize outer_offset;
    const char *user; /* NULL for the requester */
    gboolean posix;   /* sh, not bash */
    gboolean allow_opaque;
    gboolean tested; /* on the left of && or || */
    gboolean errexit_ignored;
    gboolean has_trap;
    PbState at_exit; /* merged over every place where the shell may end */
};

typedef enum {
    PB_MODE_STATUS, /* the node's status is the command's */
    PB_MODE_FLOW,   /* more commands follow: all that counts is whether the shell goes on */
} PbMode;

typedef struct {
    JsonObject *node; /* NULL succeeds without a step */
    PbState succeeded, failed;
    gboolean stops; /* for PB_MODE_FLOW: the shell ends exactly if the node fails */
} PbPiece;

/* A simple command once expanded. */
typedef struct {
    const PbCommand *command;
    const char *const *argv;
    PbState state;       /* of the shell */
    PbState environment; /* the same with the command's own assignments */
    PbMode mode;
    gboolean skips_builtins;
} PbInvocation;

/* compile.c. A refusal is an error that handing the command to a real shell would avoid. */
void pb_compiler_fail(const PbScope *scope, gsize offset, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void pb_compiler_refuse(const PbScope *scope, gsize offset, const char *construct,
                        const char *advice);
gboolean pb_compiler_charge(const PbScope *scope, gsize offset, gsize work);
const char *pb_compiler_excerpt(const PbScope *scope, const char *word);
gboolean pb_compiler_check_text(const PbScope *scope, gsize offset, const char *text);

/* Parses `text` as the script of `inner`, which is found at `offset` in that of `outer`. */
gboolean pb_compiler_open(PbScope *inner, const PbScope *outer, gsize offset, const char *text);

/* state.c */
const PbVariable *pb_state_find(const PbState *state, const char *name);
void pb_state_put(const PbScope *scope, PbState *state, PbVariable variable);
void pb_state_assign(const PbScope *scope, PbState *state, gsize offset, const char *name,
                     const char *value, gboolean export);
PbState pb_state_merge(const PbScope *scope, PbState one, PbState other);
GPtrArray *pb_state_list(const PbScope *scope, const PbState *state);
gboolean pb_state_is_special(const char *name);

/* These refuse what is unsure. A variable that is not set is NULL. */
const char *pb_state_get(const PbScope *scope, const PbState *state, gsize offset,
                         const char *name);
const char *pb_state_get_cwd(const PbScope *scope, const PbState *state, gsize offset);
gboolean pb_state_has_option(const PbScope *scope, const PbState *state, gsize offset,
                             PbShellOption option);

/* The absolute path that the kernel would take `path` for, without "." and "..". */
const char *pb_state_locate(const PbScope *scope, const PbState *state, gsize offset,
                            const char *path);

/* nodes.c. The arena owns the nodes. */
JsonObject *pb_emit(const PbScope *scope, const char *op);
JsonObject *pb_emit_run(const PbScope *scope, const char *const *argv);
JsonObject *pb_emit_around(const PbScope *scope, const char *op, JsonObject *inner);
JsonObject *pb_emit_setenv(const PbScope *scope, const char *key, const char *value,
                           JsonObject *inner);
JsonObject *pb_emit_chdir(const PbScope *scope, const char *directory, JsonObject *inner);
JsonObject *pb_emit_run_as(const PbScope *scope, const char *user, JsonObject *inner);
JsonObject *pb_emit_join(const PbScope *scope, const char *op, JsonObject *first, JsonObject *rest);
JsonObject *pb_emit_negation(const PbScope *scope, JsonObject *inner);
JsonObject *pb_emit_anywhere(const PbScope *scope, JsonObject *step);
JsonObject *pb_emit_step(const PbScope *scope, JsonObject *node); /* `true` for NULL */

/* expand.c and glob.c */
const char *pb_expand_text(const PbScope *scope, const PbState *state, const PbWord *word);
void pb_expand_word(const PbScope *scope, const PbState *state, const PbWord *word,
                    GPtrArray *fields);
void pb_expand_check_braces(const PbScope *scope, const PbWord *word);
gboolean pb_glob_is_pattern(const char *pattern);
gboolean pb_glob_expand(const PbScope *scope, const PbState *state, gsize offset,
                        const char *pattern, GPtrArray *fields);

/* redirect.c. The first gives nodes that still lack their "do". */
GPtrArray *pb_redirects_compile(const PbScope *scope, const PbState *state,
                                const PbCommand *command);
gboolean pb_redirects_may_fail(const GPtrArray *redirects);
void pb_redirects_note_writes(const PbScope *scope, const GPtrArray *redirects);
JsonObject *pb_redirects_discard_output(const PbScope *scope, JsonObject *node);
JsonObject *pb_redirects_apply(const PbScope *scope, const GPtrArray *redirects, JsonObject *node);

/* flow.c */
PbPiece pb_compile_command(PbScope *scope, const PbCommand *command, PbState state, PbMode mode);
JsonObject *pb_compile_shell(PbScope *scope, const PbCommand *list, PbState state);
PbPiece pb_piece_of(JsonObject *node, PbState state);
PbPiece pb_piece_settle(PbScope *scope, const PbCommand *command, PbPiece piece, PbMode mode);

/* simple.c */
PbPiece pb_compile_simple(PbScope *scope, const PbCommand *command, PbState state, PbMode mode);
PbPiece pb_compile_call(PbScope *scope, const PbInvocation *call);

/* builtins.c and nested.c. Each returns FALSE for a command that is not theirs. */
gboolean pb_compile_builtin(PbScope *scope, const PbInvocation *call, PbPiece *piece);
gboolean pb_shell_is_builtin(const char *name);
gboolean pb_compile_sudo(PbScope *scope, const PbInvocation *call, PbPiece *piece);
gboolean pb_compile_inner_shell(PbScope *scope, const PbInvocation *call, PbPiece *piece);

gboolean pb_shell_is_sudo(const char *name);
PbPiece pb_builtin_refuse(const PbScope *scope, const PbInvocation *call);

/* Reads one option of `set` or of a shell, and returns the words after it, or NULL if it is
 * unknown. The letters in `others` are passed over. */
const char *const *pb_shell_read_option(const char *const *words, const char *others,
                                        gboolean posix, PbState *state);

/* Makes `scope` and its state those of a fresh process of `user`. */
PbState pb_switch_user(PbScope *scope, const PbState *state, const char *user);

/* print.c and condition.c */
PbPiece pb_utility_echo(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_printf(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_test(PbScope *scope, const PbInvocation *call);

/* utilities.c */
PbPiece pb_utility_run(const PbScope *scope, const PbInvocation *call, const char *const *argv);
PbPiece pb_utility_constant(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_kill(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_pwd(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_lookup(PbScope *scope, const PbInvocation *call);

/* program.c. A utility is a program that does a builtin's work. */
JsonObject *pb_compile_program(const PbScope *scope, const PbInvocation *call);
JsonObject *pb_compile_utility(const PbScope *scope, const PbInvocation *call,
                               const char *const *argv);

/* opaque.c. Each turns the pending refusal into a `system` step, or leaves an error. The first
 * does so only for a command that leaves no trace in the shell. The second takes the items from
 * `first` on, as far as they belong together, and sets `last`. */
PbPiece pb_handover_command(PbScope *scope, const PbCommand *command, PbState state, PbMode mode);
PbPiece pb_handover_items(PbScope *scope, const GPtrArray *items, guint first, guint *last,
                          PbState state);
unsigned pb_handover_get_effects(const PbScope *scope, const PbCommand *command);
gboolean pb_handover_is_wanted(const PbScope *scope);
