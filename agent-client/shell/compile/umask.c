#include "agent-client/shell/compile/umask.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

#include <string.h>
#include <sys/stat.h>

enum {
    ALL_BITS = 0777,
    ALWAYS_MASKED = S_IWGRP | S_IWOTH, /* for another user, by the broker as by sudo */
};

typedef struct {
    char letter;
    unsigned bits;
} Symbol;

static const Symbol CLASSES[] = {{'u', 0700}, {'g', 0070}, {'o', 0007}, {'a', ALL_BITS}, {0}};
static const Symbol RIGHTS[] = {{'r', 0444}, {'w', 0222}, {'x', 0111}, {0}};

static unsigned read_symbols(const char **text, const Symbol *symbols)
{
    for (const Symbol *symbol = symbols; symbol->letter; symbol++) {
        if (symbol->letter == **text) {
            unsigned bits = 0;

            for (; **text == symbol->letter; ++*text)
                bits = symbol->bits;
            return bits | read_symbols(text, symbols);
        }
    }
    return 0;
}

/* Clauses such as u=rwx,go-w, which say what is allowed. */
static gboolean read_clauses(const char *text, unsigned *mask)
{
    do {
        const unsigned named = read_symbols(&text, CLASSES);
        const unsigned classes = named ? named : ALL_BITS;
        const char action = *text;

        if (!action || !strchr("+-=", *text++))
            return FALSE;

        const unsigned bits = read_symbols(&text, RIGHTS) & classes;
        if (action == '=')
            *mask |= classes;
        *mask = action == '-' ? *mask | bits : *mask & ~bits;
    } while (*text == ',' && text++);
    return !*text;
}

static unsigned get_mask(const PbScope *scope, const PbInvocation *call)
{
    return pb_state_get_umask(scope, &call->state, call->command->start)->mask |
           (pb_compiler_escalates(scope) ? ALWAYS_MASKED : 0);
}

static PbPiece print_mask(const PbScope *scope, const PbInvocation *call, gboolean symbolic)
{
    const unsigned mask = get_mask(scope, call);
    GString *text = pb_arena_string(scope->compiler->arena);

    for (const Symbol *class = CLASSES; symbolic && class->bits != ALL_BITS; class ++) {
        g_string_append_printf(text, "%s%c=", text->len ? "," : "", class->letter);
        for (const Symbol *right = RIGHTS; right->letter; right++) {
            if (!(mask & class->bits & right->bits))
                g_string_append_c(text, right->letter);
        }
    }
    if (!symbolic)
        g_string_printf(text, "%04o", mask);
    return pb_piece_of(
        pb_emit_print(scope, pb_term_text(scope, g_string_append_c(text, '\n')->str)), call->state);
}

static gboolean read_mask(const PbScope *scope, const PbInvocation *call, unsigned *mask)
{
    const char *operand = call->argv[1];
    const gsize longest = 64;
    guint64 number = 0;

    if (call->argv[2] || *operand == '-' || strlen(operand) > longest)
        return FALSE;
    if (!g_ascii_isdigit(*operand)) {
        *mask = get_mask(scope, call);
        return read_clauses(operand, mask);
    }
    if (!g_ascii_string_to_unsigned(operand, 8, 0, ALL_BITS, &number, NULL))
        return FALSE;
    *mask = (unsigned)number;
    return TRUE;
}

PbPiece pb_builtin_umask(PbScope *scope, const PbInvocation *call)
{
    PbShellUmask *setting = pb_arena_alloc(scope->compiler->arena, sizeof *setting);
    PbState state = call->state;

    if (!call->argv[1] || (g_str_equal(call->argv[1], "-S") && !call->argv[2]))
        return print_mask(scope, call, call->argv[1] != NULL);
    if (!read_mask(scope, call, &setting->mask) ||
        (pb_compiler_escalates(scope) && (setting->mask & ALWAYS_MASKED) != ALWAYS_MASKED))
        return pb_builtin_refuse(scope, call);
    setting->set = pb_compiler_tick(scope);
    state.umask = setting;
    return pb_piece_of(NULL, state);
}
