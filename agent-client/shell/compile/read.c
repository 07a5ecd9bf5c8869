#include "agent-client/shell/compile/read.h"

#include "agent-client/shell/compile/declare.h"
#include "agent-client/shell/compile/functions.h"
#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

#include <string.h>

typedef struct {
    gboolean raw;
    const char *delimiter; /* or NULL */
    const char *array;     /* or NULL */
} Options;

/* Returns the names, or NULL. Without a terminal there is no prompt, and nothing to keep silent. */
static const char *const *read_options(const PbScope *scope, const char *const *words,
                                       Options *options)
{
    const gboolean has_terminal = scope->compiler->options->terminal;

    for (; *words && **words == '-'; words++) {
        const char *letter =
            *words + 1 + strspn(*words + 1, scope->posix || has_terminal ? "r" : "rse");
        const char *value = !*letter ? NULL : letter[1] ? letter + 1 : words[1];

        if (g_str_equal(*words, "--"))
            return words + 1;
        options->raw |= memchr(*words, 'r', (gsize)(letter - *words)) != NULL;
        if (!*letter)
            continue;
        if (!value || !strchr(scope->posix ? "p" : "adp", *letter) ||
            (*letter == 'p' ? has_terminal : g_str_has_suffix(value, PB_UNKNOWN)))
            return NULL;
        words += !letter[1];
        if (*letter != 'p')
            *(*letter == 'a' ? &options->array : &options->delimiter) = value;
    }
    return words;
}

static JsonObject *emit_read(const PbScope *scope, const Options *options, const char *separators)
{
    JsonObject *node = pb_emit(scope, "read");

    pb_mark_node(scope, node)->is_step = TRUE;
    json_object_set_string_member(node, "names", "");
    if (options->raw)
        json_object_set_boolean_member(node, "raw", TRUE);
    if (separators)
        json_object_set_string_member(node, "separators", separators);
    if (options->delimiter)
        json_object_set_string_member(
            node, "delimiter", pb_arena_printf(scope->compiler->arena, "%.1s", options->delimiter));
    return node;
}

PbPiece pb_builtin_read(PbScope *scope, const PbInvocation *call)
{
    const char *separators = pb_state_get(scope, &call->environment, call->command->start, "IFS");
    PbExpansion expansion = pb_substitution_begin(scope, call);
    Options options = {0};
    const char *const *names = read_options(scope, call->argv + 1, &options);

    if (!names || (options.array && *names) || (scope->posix && !*names) ||
        (separators && !g_str_is_ascii(separators)) ||
        (options.delimiter && !g_str_is_ascii(options.delimiter)))
        return pb_builtin_refuse(scope, call);

    JsonObject *node = emit_read(scope, &options, *names ? separators : "");
    const char *const alone[] = {options.array ? options.array : "REPLY", NULL};

    for (names = *names ? names : alone; *names && !scope->compiler->error; names++) {
        const PbTerm *value = pb_emit_value(scope, node, *names, PB_TERM_SINGLE);

        if (!pb_shell_is_name(*names))
            return pb_builtin_refuse(scope, call);
        if (options.array)
            value =
                PB_TERM(scope, "split", value, separators ? pb_term_text(scope, separators) : NULL);
        pb_declare_assign(&expansion,
                          (PbAssigning){*names, value, .is_array = options.array != NULL});
    }
    return pb_piece_of(pb_emit_followed_by(scope, node, expansion.prelude), expansion.state);
}

PbPiece pb_builtin_mapfile(PbScope *scope, const PbInvocation *call)
{
    const char *name = g_strcmp0(call->argv[1], "-t") != 0 ? ""
                       : call->argv[2]                     ? call->argv[2]
                                                           : "MAPFILE";

    if (scope->posix || !pb_shell_is_name(name) || (call->argv[2] && call->argv[3]))
        return pb_builtin_refuse(scope, call);

    /* The line is local, as if this were a function, so it only hides a variable of its name. */
    const char *line = pb_arena_printf(scope->compiler->arena, "%s_line", name);
    const guint depth = scope->call ? scope->call->depth : 0;
    PbInvocation inner = *call;
    JsonObject *entry = pb_state_bind(scope, &inner.state, (PbVariable){line, .owner = depth + 1});
    PbPiece piece = pb_function_include(
        scope, &inner,
        pb_arena_printf(scope->compiler->arena,
                        "%1$s=(); while IFS= builtin read -r %2$s || [[ -n $%2$s ]]; do "
                        "%1$s+=(\"$%2$s\"); done",
                        name, line));

    pb_state_drop_locals(scope, &piece.succeeded, &call->state, depth);
    pb_state_drop_locals(scope, &piece.failed, &call->state, depth);
    piece.node = pb_emit_join(scope, "each", entry, piece.node);
    return piece;
}
