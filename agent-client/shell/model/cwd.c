#include "agent-client/shell/model/cwd.h"

#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/term.h"
#include "plan/language/compile.h"

#include <glib/gi18n.h>
#include <string.h>

const char *pb_cwd_flatten(const PbScope *scope, const char *base, const char *path)
{
    /* GLib would keep two leading slashes. */
    g_autofree char *whole = g_strconcat(*path == '/' ? "" : base, "/", path, NULL);

    return pb_arena_take(scope->compiler->arena,
                         g_canonicalize_filename(whole + strspn(whole, "/"), "/"));
}

static PbShellDirectory *look_up(const PbScope *scope, const char *path)
{
    PbShellDirectory *directory = pb_arena_alloc(scope->compiler->arena, sizeof *directory);

    *directory = (PbShellDirectory){pb_compiler_tick(scope), path,
                                    pb_changes_trace(scope, path ? path : "/")};
    return directory;
}

void pb_cwd_enter(const PbScope *scope, PbState *state, const char *path)
{
    state->directory = look_up(scope, path);
    state->pwd = path;
    state->has_other_name = FALSE;
}

void pb_cwd_enter_term(const PbScope *scope, PbState *state, const PbTerm *path)
{
    PbShellDirectory *directory;

    if (pb_term_get_text(path)) {
        pb_cwd_enter(scope, state, pb_term_get_text(path));
        return;
    }
    directory = look_up(scope, "/");
    directory->trace.doubt = PB_DOUBT_SEEN;
    directory->term = path;
    state->directory = directory;
    state->pwd = NULL;
    state->has_other_name = FALSE;
}

gboolean pb_cwd_is_late(const PbState *state)
{
    return state->directory && state->directory->term;
}

gboolean pb_cwd_may_be_linked(const PbScope *scope, const PbTerm *path, gboolean own)
{
    const PbTerm *whole =
        path->store && path->store->term && !path->store->choices ? path->store->term : path;
    const PbTerm *value = pb_term_find_value(whole);
    const GPtrArray *choices = value && value->store ? value->store->choices : NULL;
    const char *guess = choices ? NULL : pb_term_guess_text(scope, path);
    const PbTrace trace = pb_changes_trace(scope, guess && *guess == '/' ? guess : "/");
    gboolean may = !choices && (!guess || (own ? trace.has_own_link : trace.has_link));

    for (guint i = 0; !may && choices && i < choices->len && !scope->compiler->error; i++)
        may = pb_cwd_may_be_linked(scope, pb_term_replace(scope, whole, value, choices->pdata[i]),
                                   own);
    return may;
}

void pb_cwd_start(const PbScope *scope, PbState *state, const char *pwd)
{
    PbCompiler *compiler = scope->compiler;
    const char *cwd = compiler->options->cwd;

    pb_cwd_enter(scope, state, cwd ? pb_cwd_flatten(scope, "/", cwd) : NULL);
    compiler->start = state->directory;
    if (!cwd)
        return;
    /* Steps that rely on the real path need a node that gives it. */
    if (!g_str_equal(state->pwd, state->directory->trace.real))
        pb_cwd_enter(scope, state, state->pwd);
    else if (pwd && g_str_equal(pwd, pb_cwd_flatten(scope, "/", pwd)) &&
             g_str_equal(pb_changes_trace(scope, pwd).real, state->pwd))
        state->pwd = pwd;
}

const PbShellDirectory *pb_cwd_get(const PbScope *scope, const PbState *state, gsize offset)
{
    if (!state->directory)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_UNSURE_DIRECTORY, NULL);
    else if (!state->directory->name)
        pb_compiler_fail(scope, offset,
                         _("this needs the current directory, which has been deleted or has a name "
                           "that is not UTF-8: start with cd and an absolute path"));
    else
        return state->directory;
    return NULL;
}

const char *pb_cwd_get_pwd(const PbScope *scope, const PbState *state, gsize offset)
{
    if (state->has_other_name)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_STALE_DIRECTORY, NULL);
    if (!state->pwd && !pb_cwd_is_late(state) && pb_cwd_get(scope, state, offset))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_STALE_DIRECTORY, NULL);
    return state->pwd ? state->pwd : "/";
}

gboolean pb_cwd_has_lost_name(const PbScope *scope, const PbShellDirectory *directory,
                              const PbChange *changes)
{
    const PbChange *since = directory->entered.changes;

    if (directory->term)
        return pb_changes_move(scope, NULL, changes, since) ||
               (pb_changes_take_link(scope, changes, since) &&
                pb_cwd_may_be_linked(scope, directory->term, FALSE));

    return pb_changes_disturb(scope, &directory->trace, changes, since) == PB_DOUBT_SEEN ||
           (directory->trace.doubt == PB_DOUBT_SEEN && pb_changes_rearrange(scope, changes, since));
}

gboolean pb_cwd_is_stale(const PbScope *scope, const PbState *state)
{
    const PbShellDirectory *directory = state->directory;
    const PbChange *changes = scope->compiler->changes;

    if (!directory || !directory->name || pb_cwd_has_lost_name(scope, directory, changes))
        return TRUE;
    /* The caller's own $PWD can lead through links. */
    return state->pwd && !g_str_equal(state->pwd, directory->name) &&
           pb_changes_trace(scope, state->pwd).doubt == PB_DOUBT_SEEN;
}

const char *pb_cwd_get_live_pwd(const PbScope *scope, const PbState *state, gsize offset)
{
    if (pb_cwd_get(scope, state, offset) && pb_cwd_is_stale(scope, state))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_STALE_DIRECTORY, NULL);
    return pb_cwd_get_pwd(scope, state, offset);
}

const char *pb_cwd_hand_down(const PbScope *scope, const PbState *state, gboolean passes_pwd)
{
    const PbTrace *trace = state->directory ? &state->directory->trace : NULL;

    if (!trace || pb_cwd_is_late(state) || pb_cwd_is_stale(scope, state))
        return NULL;
    if (passes_pwd)
        return state->pwd;
    return trace->has_link && trace->doubt != PB_DOUBT_NONE ? NULL : trace->real;
}

const char *pb_cwd_join(const PbScope *scope, const PbState *state, const char *path)
{
    const PbShellDirectory *directory = state->directory;

    if (*path == '/')
        return path;
    if (!directory || !directory->name || directory->trace.doubt == PB_DOUBT_SEEN ||
        pb_changes_move(scope, directory->trace.real, scope->compiler->changes,
                        directory->entered.changes))
        return NULL;
    return pb_arena_printf(scope->compiler->arena, "%s/%s", directory->trace.real, path);
}

gsize pb_cwd_measure_ascent(const char *path)
{
    gsize length = 0;

    for (const char *at = path; (at = strstr(at, "..")); at++) {
        if ((at == path || at[-1] == '/') && (at[2] == '/' || at[2] == '\0'))
            length = (gsize)(at - path) + 2;
    }
    return length;
}

/* Whether the broker takes the ".." that `path` starts with to the directory's own parent. */
static gboolean ascends_plainly(const PbScope *scope, const PbShellDirectory *directory,
                                const char *path)
{
    const PbTrace *trace = &directory->trace;
    const gsize ascent = pb_cwd_measure_ascent(path);
    guint levels = 0;

    if (trace->doubt == PB_DOUBT_NONE && g_utf8_validate(trace->real, -1, NULL))
        return TRUE;
    for (const char *at = path; (at = strstr(at, "..")) && at < path + ascent; at += 2)
        levels++;
    return levels <= trace->plain_tail && !trace->has_link &&
           !pb_cwd_has_lost_name(scope, directory, scope->compiler->changes);
}

/* The real path, if no step can have changed the way to the last "..". */
static const char *resolve_ascent(const PbScope *scope, const PbState *state, const char *path)
{
    const char *whole = pb_cwd_join(scope, state, path);
    const gsize ascent = whole ? pb_cwd_measure_ascent(whole) : 0;
    g_autofree char *start = g_strndup(whole, ascent);
    PbTrace trace;

    if (!whole)
        return NULL;
    trace = pb_changes_trace(scope, start);
    if (pb_changes_inspect_start(scope, start) != PB_PATH_DIRECTORY ||
        trace.doubt != PB_DOUBT_NONE ||
        pb_changes_disturb(scope, &trace, scope->compiler->changes, NULL) != PB_DOUBT_NONE)
        return NULL;
    return pb_cwd_flatten(scope, trace.real, whole + ascent + (whole[ascent] == '/'));
}

const char *pb_cwd_spell(const PbScope *scope, const PbState *state, gsize offset, const char *path)
{
    const PbShellDirectory *directory = *path == '/' ? NULL : pb_cwd_get(scope, state, offset);

    if (pb_path_turns_back(path))
        return resolve_ascent(scope, state, path);
    if (*path == '/')
        return pb_cwd_flatten(scope, "/", path);
    if (directory && !directory->term && pb_cwd_measure_ascent(path) > 0 &&
        !ascends_plainly(scope, directory, path))
        return NULL;
    return path;
}
