#include "agent-client/shell/compile/lookup.h"

#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/search.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/error.h"
#include "plan/language/bounds.h"

#define WORD(text) pb_term_text(scope, text)
#define WHICH "/usr/bin/which"

typedef enum {
    FORM_NAME,     /* command -v */
    FORM_SENTENCE, /* type, command -V */
    FORM_KIND,     /* type -t */
    FORM_PATH,     /* type -p */
    FORM_SEARCH,   /* type -P */
    FORM_SILENT,   /* hash */
} Form;

static JsonObject *say(const PbScope *scope, Form form, const PbTerm *name, const char *kind,
                       const PbTerm *what)
{
    const PbTerm *text = form == FORM_KIND       ? WORD(kind)
                         : form == FORM_SENTENCE ? PB_TERM(scope, "join", name, WORD(" is "), what)
                         : *kind == 'f' && kind[1] == 'i' ? what
                                                          : name;

    return form == FORM_SILENT ? NULL
                               : pb_emit_print(scope, PB_TERM(scope, "join", text, WORD("\n")));
}

static JsonObject *say_missing(const PbScope *scope, const PbInvocation *call, Form form,
                               const PbTerm *name)
{
    const PbTerm *message = PB_TERM(
        scope, "join",
        WORD(scope->posix ? "" : pb_arena_printf(scope->compiler->arena, "%s: ", call->argv[0])),
        name, WORD(": not found"));
    JsonObject *complaint = form != FORM_SENTENCE && form != FORM_SILENT ? NULL
                            : scope->posix && form == FORM_SENTENCE
                                ? pb_emit_print(scope, PB_TERM(scope, "join", message, WORD("\n")))
                                : pb_emit_complaint(scope, message);

    return pb_emit_then(
        scope, complaint,
        pb_emit_status(scope, scope->posix && form != FORM_SILENT ? PB_STATUS_NOT_FOUND : 1));
}

static JsonObject *emit_which(const PbScope *scope, const PbInvocation *call, const PbTerm *name)
{
    const PbVariable *search_path = pb_state_find(&call->environment, "PATH");
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    PbInvocation lookup = *call;

    if (scope->compiler->world->inspect(WHICH) != PB_PATH_PROGRAM)
        return pb_builtin_refuse(scope, call).node;
    if (search_path && search_path->value && !scope->user &&
        !g_str_equal(search_path->value, PB_DEFAULT_PATH))
        pb_state_put(scope, &lookup.environment, (PbVariable){"PATH", search_path->value, TRUE});
    g_ptr_array_add(words, (gpointer)WORD(WHICH));
    g_ptr_array_add(words, (gpointer)name);
    pb_invocation_set_words(scope, &lookup, words);
    return pb_compile_program(scope, &lookup).node;
}

static JsonObject *find_program(const PbScope *scope, const PbInvocation *call, Form form,
                                const PbTerm *name)
{
    const char *text = pb_term_get_text(name);
    const PbLocation location =
        text ? pb_search_locate(scope, &call->environment, text) : (PbLocation){0};
    const PbVariable *hashed =
        text && !scope->posix
            ? pb_state_find(&call->state,
                            pb_arena_printf(scope->compiler->arena, PB_HASH_PREFIX "%s", text))
            : NULL;
    const PbTerm *path = location.path ? WORD(location.path) : NULL;
    JsonObject *capture = NULL;

    if (text && pb_search_is_outdated(scope, &call->environment, text))
        pb_compiler_refuse(scope, call->command->start, PB_REFUSAL_UNSURE_PROGRAM,
                           pb_compiler_excerpt(scope, text));
    if (location.is_sure && !path)
        return say_missing(scope, call, form, name);
    if (!location.is_sure && !scope->posix &&
        (form == FORM_NAME || form == FORM_PATH || form == FORM_SEARCH))
        return emit_which(scope, call, name);
    if (!location.is_sure) {
        capture = pb_emit_capture(scope, "program", 0, &path);
        pb_emit_expectation(scope, capture, path, location.path);
        pb_emit_child(scope, capture, "do", emit_which(scope, call, name));
    }
    if (form == FORM_SENTENCE && hashed && hashed->value)
        path = PB_TERM(scope, "join", WORD("hashed ("), path, WORD(")"));
    return pb_emit_if(scope, capture, say(scope, form, name, "file", path),
                      say_missing(scope, call, form, name));
}

static JsonObject *look_up(const PbScope *scope, const PbInvocation *call, Form form,
                           const PbTerm *name)
{
    const char *text = form == FORM_SEARCH ? NULL : pb_term_get_text(name);
    const char *kind = !text                                              ? NULL
                       : pb_shell_is_keyword(text)                        ? "keyword"
                       : pb_state_get_function(scope, &call->state, text) ? "function"
                       : pb_shell_is_builtin(text)                        ? "builtin"
                                                                          : NULL;

    if (!kind)
        return find_program(scope, call, form, name);
    if (scope->posix && !g_str_equal(kind, "function"))
        return pb_builtin_refuse(scope, call).node;
    return form == FORM_PATH ? NULL
                             : say(scope, form, name, kind,
                                   WORD(pb_arena_printf(scope->compiler->arena, "a %s%s",
                                                        *kind == 'f' ? "" : "shell ", kind)));
}

PbPiece pb_builtin_lookup(PbScope *scope, const PbInvocation *call)
{
    static const struct {
        const char *builtin, *option;
        Form form;
    } forms[] = {
        {"command", "-v", FORM_NAME}, {"command", "-V", FORM_SENTENCE}, {"type", "", FORM_SENTENCE},
        {"type", "-t", FORM_KIND},    {"type", "-p", FORM_PATH},        {"type", "-P", FORM_SEARCH},
        {"hash", "", FORM_SILENT},
    };
    const char *option = call->argv[1] && *call->argv[1] == '-' ? call->argv[1] : "";
    const PbTerm *const *names = call->words + 1 + (*option != '\0');
    PbState state = call->state;

    if (*call->argv[0] == 'h' && g_str_equal(option, "-r") && !*names) {
        pb_state_forget_programs(scope, &state);
        return pb_piece_of(NULL, state);
    }
    for (gsize i = 0;
         i < G_N_ELEMENTS(forms) && names[0] && !names[1] && *pb_term_get_prefix(*names) != '-';
         i++) {
        if (g_str_equal(forms[i].builtin, call->argv[0]) && g_str_equal(forms[i].option, option) &&
            !(scope->posix && *call->argv[0] == 't' && *option))
            return pb_piece_of(look_up(scope, call, forms[i].form, *names), state);
    }
    return pb_builtin_refuse(scope, call);
}
