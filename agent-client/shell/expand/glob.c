#include "agent-client/shell/expand/glob.h"

#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "common/matches.h"
#include "common/pattern.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_PATTERN_BYTES = 1024,
    WORK_PER_PATH_BYTE = 4,
    WORK_PER_NAME = 64,
};

typedef struct {
    const PbScope *scope;
    gsize offset;
    const char *cwd;
    const char *name; /* the glob, as an error shows it */
    GPtrArray *matches;
    gboolean is_hidden; /* a directory on the way is closed to the caller or to the step's user */
} Search;

static const char *unescape(PbArena *arena, const char *pattern)
{
    GString *text = pb_arena_string(arena);

    for (const char *at = pattern; *at; at++) {
        at += *at == '\\' && at[1];
        g_string_append_c(text, *at);
    }
    return text->str;
}

static char *locate(const Search *search, const char *path)
{
    return g_strconcat(*path == '/' ? "" : search->cwd, "/", path, NULL);
}

static char **list(const char *directory, const char *component, void *data)
{
    Search *search = data;
    const PbShellWorld *world = search->scope->compiler->world;
    g_autofree char *path = locate(search, directory);
    g_auto(GStrv) names = NULL;

    if (search->scope->posix && (*component == '.' || strstr(component, "[^")))
        pb_compiler_refuse(search->scope, search->offset, PB_REFUSAL_GLOB_IN_SH, search->name);
    if (!pb_compiler_charge(search->scope, search->offset, WORK_PER_PATH_BYTE * strlen(path)))
        return NULL;

    const PbPathKind kind = world->inspect(path);

    if (kind != PB_PATH_DIRECTORY && kind != PB_PATH_HIDDEN)
        return NULL;
    if (world->permits(search->scope->user, path, R_OK | X_OK))
        names = world->list(path);
    search->is_hidden |= !names;
    return names && pb_compiler_charge(search->scope, search->offset,
                                       (gsize)WORK_PER_NAME * g_strv_length(names))
               ? g_steal_pointer(&names)
               : NULL;
}

static void offer(const char *found, void *data)
{
    Search *search = data;
    PbCompiler *compiler = search->scope->compiler;
    g_autofree char *path = locate(search, found);

    if (!pb_compiler_charge(search->scope, search->offset, WORK_PER_PATH_BYTE * strlen(path)))
        return;

    const PbPathKind kind = compiler->world->inspect(path);

    search->is_hidden |= kind == PB_PATH_HIDDEN;
    if (kind != PB_PATH_MISSING)
        g_ptr_array_add(search->matches, (gpointer)pb_arena_printf(compiler->arena, "%s", found));
}

static locale_t add_category(const PbState *state, locale_t base, int mask, const char *category)
{
    locale_t locale = newlocale(mask, pb_state_get_locale(state, category), base);

    return locale ? locale : base;
}

/* The script's locale, not this process's, decides what a character is and how names sort. dash
 * has none. Returns what leave_locale() takes. */
static locale_t enter_locale(const PbExpansion *expansion)
{
    locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);

    if (!expansion->scope->posix) {
        locale = add_category(&expansion->state, locale, LC_CTYPE_MASK, "LC_CTYPE");
        locale = add_category(&expansion->state, locale, LC_COLLATE_MASK, "LC_COLLATE");
    }
    return uselocale(locale);
}

static void leave_locale(locale_t before)
{
    freelocale(uselocale(before));
}

/* Adds the matches that there are now. Returns FALSE if they cannot be seen. */
static gboolean match_now(PbExpansion *expansion, gsize offset, const char *pattern,
                          GPtrArray *names)
{
    const PbScope *scope = expansion->scope;
    PbArena *arena = scope->compiler->arena;
    const PbShellDirectory *directory =
        *pattern == '/' ? NULL : pb_cwd_get(scope, &expansion->state, offset);
    const char *base = !directory        ? ""
                       : directory->term ? pb_term_guess_text(scope, directory->term)
                                         : directory->name;
    Search search = {scope,
                     offset,
                     base,
                     pb_compiler_excerpt(scope, unescape(arena, pattern)),
                     pb_arena_array(arena),
                     scope->compiler->options->sandboxed || !base};

    if (strlen(pattern) > MAX_PATTERN_BYTES)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_ODD_GLOB, search.name);
    if (!scope->compiler->error && !search.is_hidden) {
        const locale_t before = enter_locale(expansion);

        pb_matches_find(&(PbMatchFinder){list, offer, &search}, pattern);
        g_ptr_array_sort(search.matches, pb_matches_collate);
        leave_locale(before);
    }
    /* bash keeps some doubled slashes, and drops others. */
    if (search.matches->len > 0 && strstr(pattern, "//"))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_ODD_GLOB, search.name);
    g_ptr_array_extend(names, search.matches, NULL, NULL);
    return !search.is_hidden;
}

typedef struct {
    GPtrArray *names; /* NULL if they cannot be told */
    gboolean has_wildcard;
    gboolean is_absolute;
    gboolean has_miss; /* a pattern matches nothing now */
} Guess;

static Guess guess_names(PbExpansion *expansion, gsize offset, const PbTerm *word,
                         gboolean keeps_unmatched)
{
    const PbScope *scope = expansion->scope;
    const GPtrArray *patterns = pb_term_guess(scope, word, PB_WANT_PATTERN);
    const GPtrArray *texts = pb_term_guess(scope, word, PB_WANT_TEXT);
    Guess guess = {pb_arena_array(scope->compiler->arena),
                   .is_absolute = pb_term_has(word, PB_TERM_CLOSED)};
    gboolean is_seen = TRUE;

    if (!patterns || !texts || patterns->len != texts->len)
        return (Guess){.has_wildcard = TRUE};
    for (guint i = 0; i < patterns->len; i++) {
        const char *pattern = patterns->pdata[i];
        const guint before = guess.names->len;
        const gboolean is_wild = pb_pattern_has_wildcard(pattern);

        guess.has_wildcard |= is_wild;
        guess.is_absolute &= !is_wild || *pattern == '/';
        is_seen &= !is_wild || match_now(expansion, offset, pattern, guess.names);
        guess.has_miss |= is_wild && guess.names->len == before;
        if (guess.names->len == before && (keeps_unmatched || !is_wild))
            g_ptr_array_add(guess.names, texts->pdata[i]);
    }
    guess.names = is_seen ? guess.names : NULL;
    return guess;
}

static gboolean may_glob(const PbTerm *term)
{
    const GPtrArray *pieces = term->expression.arguments;
    gboolean may =
        pb_term_is(term, "wild") || (pb_term_is(term, "split") && !pb_term_has(term, PB_TERM_TAME));

    for (guint i = 0; !may && !pb_term_has(term, PB_TERM_PLAIN) && i < pieces->len; i++)
        may = may_glob(pieces->pdata[i]);
    return may;
}

/* Whether the script writes a "?" or a bracket in it. To a "*", bytes and characters are alike. */
static gboolean counts_characters(const PbTerm *term, gboolean is_wild)
{
    const GPtrArray *pieces = term->expression.arguments;
    gboolean counts =
        is_wild && term->expression.literal && strpbrk(term->expression.literal, "?[");

    for (guint i = 0; !counts && i < pieces->len; i++)
        counts = counts_characters(pieces->pdata[i], pb_term_is(term, "wild"));
    return counts;
}

static gboolean has_only_bytes(const PbExpansion *expansion)
{
    const locale_t before = enter_locale(expansion);
    const gboolean only = MB_CUR_MAX == 1;

    leave_locale(before);
    return only;
}

static void set_expected(JsonObject *node, const GPtrArray *names)
{
    g_autoptr(JsonArray) array = json_array_new();

    for (guint i = 0; i < names->len; i++) {
        if (!g_utf8_validate(names->pdata[i], -1, NULL))
            return;
        json_array_add_string_element(array, names->pdata[i]);
    }
    if (names->len > 0)
        json_object_set_array_member(node, "expect", g_steal_pointer(&array));
}

static const PbTerm *emit_glob(PbExpansion *expansion, const PbTerm *word, Guess guess)
{
    const PbScope *scope = expansion->scope;
    const char *locale = scope->posix ? "C" : pb_state_get_locale(&expansion->state, "LC_COLLATE");
    JsonObject *node = pb_emit(scope, "glob");
    const PbTerm *names =
        pb_emit_value(scope, node, pb_term_is(word, "split") ? "words" : "files",
                      guess.has_miss || !guess.names ? 0 : word->traits & PB_TERM_LIKELY);

    pb_emit_term(scope, node, "words", word);
    pb_mark_node(scope, node)->is_step = TRUE;
    if (!guess.is_absolute)
        pb_mark_need(scope, node, &expansion->state, PB_NEED_DIRECTORY);
    if (guess.names && guess.has_wildcard)
        set_expected(node, guess.names);
    pb_term_expect(scope, names, guess.names);
    if (!pb_term_is(word, "split") && !g_str_equal(locale, "C") && !g_str_has_prefix(locale, "C."))
        node = pb_emit_setenv(scope, "LC_COLLATE", pb_term_text(scope, locale), node);
    if (counts_characters(word, FALSE) && has_only_bytes(expansion))
        node = pb_emit_setenv(scope, "LC_CTYPE", pb_term_text(scope, "C"), node);
    pb_expansion_add(expansion, node);
    return names;
}

const PbTerm *pb_glob_expand(PbExpansion *expansion, gsize offset, const PbTerm *word)
{
    const PbScope *scope = expansion->scope;
    const gboolean is_closed = pb_term_has(word, PB_TERM_CLOSED);
    const GPtrArray *texts =
        is_closed && !pb_term_is_known(word) ? pb_term_guess(scope, word, PB_WANT_TEXT) : NULL;
    const PbTerm *plain = texts ? pb_term_texts(scope, (const char *const *)texts->pdata) : word;

    if (!may_glob(word) || expansion->skips_globs ||
        pb_state_has_option(scope, &expansion->state, offset, PB_SET_NOGLOB))
        return plain;

    const gboolean drops = pb_state_has_option(scope, &expansion->state, offset, PB_SET_NULLGLOB);
    const Guess guess = guess_names(expansion, offset, word, TRUE);
    const gboolean is_fixed = guess.names && is_closed && !scope->compiler->changes &&
                              (guess.is_absolute || !pb_cwd_is_late(&expansion->state));

    if (is_closed && !guess.has_wildcard)
        return plain;
    if (is_fixed) {
        const GPtrArray *names =
            drops ? guess_names(expansion, offset, word, FALSE).names : guess.names;

        return names ? pb_term_texts(scope, (const char *const *)names->pdata) : plain;
    }

    const PbTerm *names = emit_glob(expansion, word, guess);

    if (drops && !pb_term_has(word, PB_TERM_SINGLE))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_NULL_GLOB, NULL);
    return drops ? PB_TERM(scope, "if", PB_TERM(scope, "equal", names, plain),
                           pb_term_nothing(scope), names)
                 : names;
}
