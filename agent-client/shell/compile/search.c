#include "agent-client/shell/compile/search.h"

#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/state.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <string.h>

/* What a search of a PATH finds before any step, and what the steps may have done to that. */
typedef struct {
    const char *found;
    const char *next;  /* another program of that name, further on */
    gboolean anything; /* a file of that name, or a directory that cannot be seen */
    gboolean shadowed; /* a step names such a file before the one found */
    gboolean emptied;  /* or takes one away that an earlier step may have put there */
    gboolean touched;  /* or that one */
    gboolean may_fill; /* an unknown program could write to a directory up to that one's */
    gboolean aimed;    /* and a step names one before it, as `tar -C /usr/local` does */
    gboolean relative; /* one of those directories counts from the current one */
} Finding;

static void weigh_changes(const PbScope *scope, const char *directory, const char *name,
                          gboolean holds, const PbChange *since, Finding *finding)
{
    const PbTrace trace = pb_changes_trace(scope, directory);
    const gboolean named =
        trace.doubt == PB_DOUBT_SEEN || (holds ? pb_changes_touch : pb_changes_put)(
                                            scope, pb_cwd_flatten(scope, trace.real, name), since);

    *(holds ? &finding->touched : &finding->shadowed) |= named;
    finding->emptied |=
        !holds && pb_changes_touch(scope, pb_cwd_flatten(scope, trace.real, name), since);
    if (!pb_changes_may_fill(scope, trace.real))
        return;

    g_autofree char *parent = g_path_get_dirname(trace.real);
    finding->may_fill = TRUE;
    finding->aimed |= !holds && (pb_changes_put(scope, trace.real, since) ||
                                 pb_changes_put(scope, parent, since));
}

/* Counts the changes after `since`. */
static Finding find(const PbScope *scope, const PbState *state, const char *name,
                    const char *search_path, const PbChange *since)
{
    const PbCompiler *compiler = scope->compiler;
    g_auto(GStrv) directories = g_strsplit(*search_path ? search_path : ".", ":", -1);
    Finding finding = {0};

    for (gsize i = 0; directories[i] && !finding.next && !compiler->error; i++) {
        const char *directory = pb_cwd_join(scope, state, directories[i]);
        g_autofree char *path = directory ? g_build_filename(directory, name, NULL) : NULL;
        const PbPathKind kind = path ? compiler->world->inspect(path) : PB_PATH_HIDDEN;

        pb_compiler_charge(scope, scope->offset, strlen(directories[i]) + strlen(name));
        finding.anything |= kind != PB_PATH_MISSING;
        if (!finding.found) {
            finding.relative |= *directories[i] != '/';
            finding.shadowed |= !directory;
            if (directory && compiler->changes != since)
                weigh_changes(scope, directory, name, kind == PB_PATH_PROGRAM, since, &finding);
        }
        if (kind == PB_PATH_PROGRAM && !finding.found)
            finding.found = pb_arena_take(compiler->arena, g_steal_pointer(&path));
        else if (kind == PB_PATH_PROGRAM &&
                 !g_str_equal(pb_changes_trace(scope, path).real,
                              pb_changes_trace(scope, finding.found).real))
            finding.next = pb_arena_take(compiler->arena, g_steal_pointer(&path));
    }
    return finding;
}

static Finding find_as_broker(const PbScope *scope, const PbInvocation *call, const PbChange *since)
{
    return find(scope, &call->state, call->argv[0], scope->compiler->search_path, since);
}

static const PbVariable *recall(const PbState *state, const char *name)
{
    g_autofree char *key = g_strconcat(PB_HASH_PREFIX, name, NULL);
    const PbVariable *entry = pb_state_find(state, key);

    return entry && (entry->value || entry->unsure) ? entry : NULL;
}

void pb_search_remember(const PbScope *scope, PbState *state, const char *name, const char *path)
{
    PbCompiler *compiler = scope->compiler;
    const PbVariable *entry = recall(state, name);

    if (!g_hash_table_contains(compiler->first_runs, name))
        g_hash_table_insert(compiler->first_runs, (gpointer)name, (gpointer)compiler->changes);
    if (!entry)
        pb_state_put(scope, state,
                     (PbVariable){pb_arena_printf(compiler->arena, PB_HASH_PREFIX "%s", name), path,
                                  .unsure = !path});
}

gboolean pb_search_is_outdated(const PbScope *scope, const PbState *state, const char *name)
{
    const PbVariable *search_path = pb_state_find(state, "PATH");
    Finding finding;

    if (!recall(state, name) || !search_path || !search_path->value)
        return FALSE;
    finding = find(scope, state, name, search_path->value,
                   g_hash_table_lookup(scope->compiler->first_runs, name));
    return finding.shadowed || finding.emptied || (finding.touched && finding.next);
}

/* Whether the broker, which resolves the program's directory now, could take another than the
 * kernel would later. */
static PbDoubt doubt_directory(const PbScope *scope, const PbState *state, const char *program)
{
    g_autofree char *parent = g_path_get_dirname(program);
    const char *whole = pb_cwd_join(scope, state, parent);
    const PbTrace *here = *program != '/' && state->directory ? &state->directory->trace : NULL;
    PbTrace trace;

    if (!whole || (here && pb_cwd_is_stale(scope, state)))
        return PB_DOUBT_SEEN;
    trace = pb_changes_trace(scope, whole);
    return MAX(trace.has_link ? trace.doubt : PB_DOUBT_NONE,
               here && here->has_link ? here->doubt : PB_DOUBT_NONE);
}

static PbSearch take_path(const PbScope *scope, const PbState *state, const char *path)
{
    if (*path != '/' && pb_cwd_is_late(state))
        return (PbSearch){path, .found_at_start = pb_cwd_measure_ascent(path) > 0};

    const char *spelled = pb_cwd_spell(scope, state, scope->offset, path);
    const char *whole = pb_cwd_flatten(
        scope, state->directory && state->directory->name ? state->directory->name : "/",
        spelled ? spelled : path);
    const gboolean missing = pb_changes_inspect_start(scope, whole) == PB_PATH_MISSING;
    const PbDoubt doubt = doubt_directory(scope, state, path);

    if (!pb_compiler_escalates(scope) && (!spelled || doubt != PB_DOUBT_NONE))
        return (PbSearch){path, .found_at_start = TRUE};
    if (!spelled)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_HIDDEN_PARENT, NULL);
    else if (doubt == PB_DOUBT_SEEN && (!missing || *path != '/'))
        pb_compiler_fail(scope, scope->offset,
                         _("an earlier step changes where %s leads, and another user's step starts "
                           "only the program that was shown: write its real path"),
                         pb_compiler_excerpt(scope, path));
    return (PbSearch){spelled && strstr(path, "..") ? spelled : path,
                      .missing =
                          missing && !strstr(path, "..") && !scope->compiler->options->sandboxed};
}

static gboolean has_own_directories(const char *search_path)
{
    g_auto(GStrv) usual = g_strsplit(PB_DEFAULT_PATH ":/usr/local/games:/usr/games", ":", -1);
    g_auto(GStrv) directories = g_strsplit(search_path, ":", -1);

    for (gsize i = 0; directories[i]; i++) {
        if (!g_strv_contains((const char *const *)usual, directories[i]))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_gone(const PbScope *scope, const char *path)
{
    const PbTrace trace = pb_changes_trace(scope, path);

    return pb_changes_disturb(scope, &trace, scope->compiler->changes, NULL) == PB_DOUBT_SEEN;
}

static PbSearch leave_to_broker(const PbScope *scope, const PbInvocation *call)
{
    const Finding finding = find_as_broker(scope, call, NULL);

    if (finding.found &&
        (finding.shadowed || (finding.touched && finding.next && is_gone(scope, finding.found))))
        pb_compiler_fail(scope, scope->offset,
                         _("an earlier step changes which program %s is, and the plan would start "
                           "%s: write the full path of the one that you mean"),
                         pb_compiler_excerpt(scope, call->argv[0]),
                         pb_compiler_excerpt(scope, finding.found));
    return (PbSearch){call->argv[0], .found_at_start = finding.found && finding.aimed,
                      .missing = !finding.anything};
}

static PbSearch search_own(const PbScope *scope, const PbInvocation *call, const char *search_path,
                           gboolean assigned)
{
    const PbChange *changes = scope->compiler->changes;
    const char *name = call->argv[0];
    const Finding own = find(scope, &call->state, name, search_path, NULL);
    const Finding usual = find_as_broker(scope, call, changes);
    const gboolean differs = g_strcmp0(own.found, usual.found) != 0;
    const PbVariable *entry = recall(&call->environment, name);
    const gboolean unsettled =
        own.shadowed || own.emptied || own.touched || own.may_fill ||
        (changes &&
         (own.relative || ((assigned || !own.found) && has_own_directories(search_path))));
    PbSearch search = {name};

    if (unsettled && entry && entry->value && *entry->value) {
        search = take_path(scope, &call->state, entry->value);
        search.passes_path = g_strcmp0(entry->value, usual.found) != 0;
        return search;
    }
    if (unsettled && pb_search_is_outdated(scope, &call->environment, name))
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_UNSURE_PROGRAM,
                           pb_compiler_excerpt(scope, name));
    if (unsettled)
        return (PbSearch){name, !g_str_equal(search_path, scope->compiler->search_path), TRUE,
                          .remembered = ""};
    if (!own.found && usual.found)
        pb_compiler_fail(scope, scope->offset, _("%s is not on your PATH: write %s"),
                         pb_compiler_excerpt(scope, name), pb_compiler_excerpt(scope, usual.found));
    /* After a change the name stays, if the broker finds the same. The request then reads the same
     * before and after an earlier step has installed it, as a retry under the same id needs. */
    if (own.found && (differs || !changes))
        search = take_path(scope, &call->state, own.found);
    search.passes_path = differs;
    search.missing = !own.anything && !usual.anything;
    search.remembered = own.relative || (!own.found && changes) ? "" : own.found;
    return search;
}

PbLocation pb_search_locate(const PbScope *scope, const PbState *state, const char *name)
{
    const PbVariable *search_path = pb_state_find(state, "PATH");

    if (!search_path || !search_path->value || scope->compiler->options->sandboxed ||
        strchr(name, '/') || !*name)
        return (PbLocation){0};

    const Finding finding = find(scope, state, name, search_path->value, NULL);
    const gboolean is_kept = !finding.shadowed && !finding.touched && !finding.relative;

    return (PbLocation){finding.found, is_kept,
                        is_kept && !finding.may_fill && !pb_changes_reach_system(scope) &&
                            (finding.found || !finding.anything) &&
                            (!scope->user || !finding.next)};
}

gboolean pb_search_is_shadowed(const PbScope *scope, const PbInvocation *call)
{
    const PbVariable *search_path = pb_state_find(&call->environment, "PATH");

    return scope->compiler->changes && !strchr(call->argv[0], '/') && search_path &&
           search_path->value &&
           find(scope, &call->state, call->argv[0], search_path->value, NULL).shadowed;
}

PbSearch pb_search_program(const PbScope *scope, const PbInvocation *call)
{
    const char *name = call->argv[0];
    const PbTerm *term = pb_state_read(scope, &call->environment, call->command->start, "PATH");
    const char *search_path = pb_term_get_text(term);
    const gboolean assigned = term && !pb_state_find(&call->environment, "PATH")->inherited;

    if (strchr(name, '/'))
        return take_path(scope, &call->state, name);
    if (search_path && !scope->user && !scope->compiler->options->sandboxed)
        return search_own(scope, call, search_path, assigned);
    if (!assigned)
        return leave_to_broker(scope, call);
    if (pb_search_is_outdated(scope, &call->environment, name))
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_UNSURE_PROGRAM,
                           pb_compiler_excerpt(scope, name));
    return (PbSearch){name, !scope->user, TRUE, .remembered = ""};
}
