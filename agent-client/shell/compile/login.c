#include "agent-client/shell/compile/login.h"

#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <glib/gi18n.h>
#include <string.h>

gboolean pb_login_needs_shell(const PbScope *scope, const PbSudoOptions *options)
{
    gboolean needs =
        !*options->command || (options->login && scope->compiler->options->reads_profiles);

    /* The shell expands the first of these, and loses the others. */
    for (const char *const *word = options->command; *word; word++)
        needs |= strpbrk(*word, "$\n") || !**word;
    /* The words of an argv cannot be written in another way, should a builtin not compile. */
    needs = needs || (!*scope->script->text && pb_shell_is_builtin(*options->command) &&
                      !PB_IS_ONE_OF(*options->command, "echo", "false", "kill", "printf", "pwd",
                                    "test", "true"));
    return options->shell && needs;
}

/* sudo puts a backslash before all but letters, digits, "_", "-" and "$". The approver is spared
 * those that change nothing. */
static const char *spell_script(const PbScope *scope, const char *const *command)
{
    GString *script = pb_arena_string(scope->compiler->arena);

    for (const char *const *word = command; *word; word++) {
        g_string_append(script, word > command ? " " : "");
        for (const char *at = *word; *at; at++) {
            if ((guchar)*at <= G_MAXINT8 && !g_ascii_isalnum(*at) && !strchr("_-$/.,:+", *at))
                g_string_append_c(script, '\\');
            g_string_append_c(script, *at);
        }
    }
    return script->str;
}

static const char *choose_shell(const PbScope *scope, const PbInvocation *call,
                                const PbSudoOptions *options)
{
    const char *chosen =
        options->login ? NULL
                       : pb_state_get(scope, &call->environment, call->command->start, "SHELL");
    g_autoptr(PbShellAccount) account =
        scope->compiler->world->find_account(options->login ? scope->user : NULL);

    if (chosen && *chosen)
        return chosen;
    return account && *account->shell
               ? pb_arena_take(scope->compiler->arena, g_strdup(account->shell))
               : "/bin/sh";
}

PbPiece pb_login_compile(const PbScope *scope, const PbInvocation *call,
                         const PbSudoOptions *options, const PbInvocation *inner)
{
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    PbInvocation shell = *inner;

    if (pb_invocation_find_unknown(inner))
        pb_compiler_fail(scope, call->command->start,
                         _("sudo -i and -s would expand the value again: write sudo bash -c '…'"));
    g_ptr_array_add(words, (gpointer)pb_term_text(scope, choose_shell(scope, call, options)));
    if (options->login)
        g_ptr_array_add(words, (gpointer)pb_term_text(scope, "-l"));
    if (*options->command) {
        g_ptr_array_add(words, (gpointer)pb_term_text(scope, "-c"));
        g_ptr_array_add(words,
                        (gpointer)pb_term_text(scope, spell_script(scope, options->command)));
    }
    pb_invocation_set_words(scope, &shell, words);
    return pb_compile_program(scope, &shell);
}
