#include "agent-client/shell/expand/glob.h"

#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/state.h"

#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_PATTERN_BYTES = 1024,
};

typedef struct {
    const PbScope *scope;
    gsize offset;
    const char *cwd;
    const char *name; /* the glob, as an error shows it */
    GPtrArray *matches;
} Search;

gboolean pb_glob_is_pattern(const char *pattern)
{
    gboolean bracket = FALSE;

    for (const char *at = pattern; *at; at++) {
        if (*at == '*' || *at == '?' || (*at == ']' && bracket))
            return TRUE;
        bracket = *at == '[' || (bracket && *at != '/');
        at += *at == '\\' && at[1];
    }
    return FALSE;
}

static const char *unescape(PbArena *arena, const char *pattern)
{
    GString *text = pb_arena_string(arena);

    for (const char *at = pattern; *at; at++) {
        at += *at == '\\' && at[1];
        g_string_append_c(text, *at);
    }
    return text->str;
}

static void refuse_unreadable(const Search *search)
{
    pb_compiler_refuse(search->scope, search->offset, PB_REFUSAL_GLOB_UNREADABLE, search->name);
}

static GStrv list(const Search *search, const char *directory)
{
    const PbShellWorld *world = search->scope->compiler->world;
    const PbPathKind kind = world->inspect(directory);
    GStrv names = NULL;

    if (kind != PB_PATH_DIRECTORY && kind != PB_PATH_HIDDEN)
        return NULL;
    if (world->permits(search->scope->user, directory, R_OK | X_OK))
        names = world->list(directory);
    if (!names)
        refuse_unreadable(search);
    return names;
}

static gboolean matches(const char *component, const char *name)
{
    /* bash never lets a bracket match a leading dot. */
    return (*name != '.' || *component == '.') && fnmatch(component, name, 0) == 0;
}

/* `found` is the part already matched, as it will be written. */
static void descend(const Search *search, const char *found, const char *rest)
{
    PbCompiler *compiler = search->scope->compiler;
    const gsize slashes = strspn(rest, "/");
    const gsize length = strcspn(rest + slashes, "/");
    const char *prefix = pb_arena_printf(compiler->arena, "%s%.*s", found, (int)slashes, rest);
    g_autofree char *path = g_strconcat(*prefix == '/' ? "" : search->cwd, "/", prefix, NULL);
    g_autofree char *component = g_strndup(rest + slashes, length);
    g_auto(GStrv) names = NULL;

    if (!pb_compiler_charge(search->scope, search->offset, 4 * strlen(path)))
        return;
    if (length == 0) {
        const PbPathKind kind = compiler->world->inspect(path);

        if (kind == PB_PATH_HIDDEN)
            refuse_unreadable(search);
        if (kind != PB_PATH_MISSING)
            g_ptr_array_add(search->matches, (gpointer)prefix);
        return;
    }
    rest += slashes + length;
    if (!pb_glob_is_pattern(component)) {
        descend(
            search,
            pb_arena_printf(compiler->arena, "%s%s", prefix, unescape(compiler->arena, component)),
            rest);
        return;
    }
    if (search->scope->posix && (*component == '.' || strstr(component, "[^")))
        pb_compiler_refuse(search->scope, search->offset, PB_REFUSAL_GLOB_IN_SH, search->name);
    names = list(search, path);
    for (gsize i = 0; names && names[i] && pb_compiler_charge(search->scope, search->offset, 64);
         i++) {
        if (matches(component, names[i]))
            descend(search, pb_arena_printf(compiler->arena, "%s%s", prefix, names[i]), rest);
    }
}

static locale_t add_category(const PbState *state, locale_t base, int mask, const char *category)
{
    const char *const names[] = {"LC_ALL", category, "LANG"};

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const PbVariable *variable = pb_state_find(state, names[i]);

        if (variable && variable->value && *variable->value) {
            locale_t locale =
                strchr(variable->value, '/') ? NULL : newlocale(mask, variable->value, base);

            return locale ? locale : base;
        }
    }
    return base;
}

static int collate(gconstpointer one, gconstpointer other)
{
    const char *left = *(const char *const *)one;
    const char *right = *(const char *const *)other;
    const int order = strcoll(left, right);

    return order ? order : strcmp(left, right);
}

/* The script's locale, not this process's, decides what a character is and how names sort. */
static void search_in_locale(const Search *search, const PbState *state, const char *pattern)
{
    locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t before;

    locale = add_category(state, locale, LC_CTYPE_MASK, "LC_CTYPE");
    before = uselocale(locale);
    descend(search, "", pattern);
    uselocale(before);
    /* Only now, since bash takes a range such as [a-z] by code point. */
    if (!search->scope->posix)
        locale = add_category(state, locale, LC_COLLATE_MASK, "LC_COLLATE");
    uselocale(locale);
    g_ptr_array_sort(search->matches, collate);
    uselocale(before);
    freelocale(locale);
}

static const char *find_base(const PbScope *scope, const PbState *state, gsize offset)
{
    const PbShellDirectory *directory = pb_cwd_get(scope, state, offset);

    return directory ? directory->name : "/";
}

gboolean pb_glob_expand(const PbScope *scope, const PbState *state, gsize offset,
                        const char *pattern, GPtrArray *fields)
{
    PbCompiler *compiler = scope->compiler;
    const char *shown = pb_compiler_excerpt(scope, unescape(compiler->arena, pattern));
    const Search search = {scope, offset, *pattern == '/' ? "" : find_base(scope, state, offset),
                           shown, pb_arena_array(compiler->arena)};

    if (compiler->options->sandboxed)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_GLOB_IN_SANDBOX, search.name);
    else if (compiler->changes)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_GLOB_AFTER_CHANGE, search.name);
    else if (strlen(pattern) > MAX_PATTERN_BYTES || strstr(pattern, "//"))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_ODD_GLOB, search.name);
    if (!compiler->error)
        search_in_locale(&search, state, pattern);
    g_ptr_array_extend(fields, search.matches, NULL, NULL);
    return search.matches->len > 0;
}
