#include "agent-client/shell/model/changes.h"

#include "plan/language/compile.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40, /* as in the kernel */
    LOOKS_PER_BYTE_OF_WORK = 16,
};

/* The loop of every question. It ends early once the script has taken too much work. */
#define FOR_CHANGES(change, scope, newest, since)                                                  \
    for (const PbChange *change = (newest); change && change != (since) && may_look(scope);        \
         change = change->older)

static gboolean may_look(const PbScope *scope)
{
    return pb_compiler_charge(scope, 0, ++scope->compiler->looks % LOOKS_PER_BYTE_OF_WORK == 0);
}

static void push(PbCompiler *compiler, PbChange change)
{
    PbChange *entry = pb_arena_alloc(compiler->arena, sizeof *entry);

    *entry = change;
    entry->older = compiler->changes;
    compiler->changes = entry;
}

void pb_changes_add(const PbScope *scope, PbChangeKind kind, const char *path, const char *source)
{
    push(scope->compiler, (PbChange){kind > PB_CHANGE_UNKNOWN && !path ? PB_CHANGE_UNKNOWN : kind,
                                     path, source, pb_compiler_escalates(scope)});
}

void pb_changes_add_outer_move(const PbScope *scope, const char *path)
{
    push(scope->compiler,
         (PbChange){PB_CHANGE_MOVES, path, NULL, pb_compiler_escalates(scope), TRUE});
}

void pb_changes_replay(const PbScope *scope, const PbChange *newest, const PbChange *since)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();

    FOR_CHANGES(change, scope, newest, since)
    {
        g_ptr_array_add(changes, (gpointer)change);
    }
    for (guint i = changes->len; i-- > 0 && pb_compiler_charge(scope, 0, sizeof(PbChange));)
        push(scope->compiler, *(const PbChange *)changes->pdata[i]);
}

/* The path on this machine, or NULL. */
static char *find_on_host(const PbScope *scope, const char *path)
{
    const PbShellOptions *options = scope->compiler->options;

    if (!options->sandboxed)
        return g_strdup(path);
    if (!options->workspace || !pb_path_is_within(path, PB_SANDBOX_WORKSPACE))
        return NULL;
    return g_strconcat(options->workspace, "/", path + strlen(PB_SANDBOX_WORKSPACE), NULL);
}

PbPathKind pb_changes_inspect_start(const PbScope *scope, const char *path)
{
    g_autofree char *host = find_on_host(scope, path);

    return host ? scope->compiler->world->inspect(host) : PB_PATH_MISSING;
}

static char *read_link(const PbScope *scope, const char *path)
{
    g_autofree char *host = find_on_host(scope, path);

    return host ? scope->compiler->world->read_link(host) : NULL;
}

static gboolean is_link(const PbScope *scope, const char *path)
{
    g_autofree char *target = read_link(scope, path);

    return target != NULL;
}

/* Whether the change is to `name` or to a directory above it. */
static gboolean covers(const PbChange *change, const char *name)
{
    if (!change->path)
        return FALSE;
    if (*change->path == '/')
        return pb_path_is_within(name, change->path);
    for (const char *at = name; (at = strchr(at, '/')); at++) {
        if (pb_path_is_within(at + 1, change->path))
            return TRUE;
    }
    return FALSE;
}

static gboolean takes_away(const PbChange *change)
{
    return change->kind == PB_CHANGE_REMOVES || change->kind == PB_CHANGE_MOVES;
}

static gboolean may_plant_link(const PbChange *change)
{
    return change->kind == PB_CHANGE_COPIES || change->kind == PB_CHANGE_LINKS;
}

static gboolean may_become_link(const PbScope *scope, const char *name, const PbChange *newest,
                                guint hops)
{
    FOR_CHANGES(change, scope, newest, NULL)
    {
        g_autofree char *original = NULL;

        if (!may_plant_link(change) || !covers(change, name))
            continue;
        if (!change->source || *change->source != '/' || *change->path != '/' || hops > MAX_LINKS)
            return TRUE;
        original = g_strconcat(change->source, name + strlen(change->path), NULL);
        if (is_link(scope, original) || may_become_link(scope, original, change->older, hops + 1))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_replaced(const PbScope *scope, const char *name, gboolean link,
                            const PbChange *newest, const PbChange *since)
{
    FOR_CHANGES(change, scope, newest, since)
    {
        if ((takes_away(change) || (link && may_plant_link(change))) && covers(change, name))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_kind(const PbScope *scope, PbChangeKind kind, const PbChange *newest,
                         const PbChange *since)
{
    FOR_CHANGES(change, scope, newest, since)
    {
        if (change->kind == kind)
            return TRUE;
    }
    return FALSE;
}

/* Whether the requester can rename or replace what is in `directory`. */
static gboolean is_requesters(const PbScope *scope, const char *directory)
{
    g_autofree char *parent = g_path_get_dirname(directory);

    return scope->compiler->options->sandboxed ||
           scope->compiler->world->permits(NULL, directory, W_OK) ||
           (!g_str_equal(directory, "/") && is_requesters(scope, parent));
}

/* Whether a step has made `name` since the last unknown program. */
static gboolean is_freshly_made(const PbScope *scope, const char *name)
{
    FOR_CHANGES(change, scope, scope->compiler->changes, NULL)
    {
        if (change->kind == PB_CHANGE_UNKNOWN)
            break;
        if (change->kind == PB_CHANGE_MAKES && g_str_equal(change->path, name))
            return TRUE;
    }
    return FALSE;
}

/* Notes what is known of `name`, which is in the directory `trace->real`. Returns the target, if it
 * is a link that can be followed. */
static char *visit(const PbScope *scope, PbTrace *trace, const char *name)
{
    const PbChange *changes = scope->compiler->changes;
    g_autofree char *target = trace->doubt == PB_DOUBT_SEEN ? NULL : read_link(scope, name);
    /* There a link can lead elsewhere than its text says, and elsewhere for each process. */
    const gboolean magic = target && pb_path_is_within(name, "/proc");
    const gboolean relinked = may_become_link(scope, name, changes, 0) ||
                              (target && is_replaced(scope, name, TRUE, changes, NULL));
    /* Nothing changes the links of a merged /usr. */
    const gboolean linked = relinked || (target && !g_str_equal(trace->real, "/"));
    const gboolean own = linked && !magic && g_strcmp0(scope->compiler->caller, "root") != 0 &&
                         is_requesters(scope, trace->real);
    const gboolean unseen = magic || has_kind(scope, PB_CHANGE_UNKNOWN, changes, NULL) ||
                            pb_changes_inspect_start(scope, name) == PB_PATH_HIDDEN ||
                            (linked && !own && has_kind(scope, PB_CHANGE_PACKAGES, changes, NULL));
    const gboolean plain = !relinked && !target && trace->doubt != PB_DOUBT_SEEN &&
                           (!unseen || is_freshly_made(scope, name));

    g_ptr_array_add(trace->names, (gpointer)name);
    trace->doubt = MAX(trace->doubt, relinked ? PB_DOUBT_SEEN
                                     : unseen ? PB_DOUBT_UNSEEN
                                              : PB_DOUBT_NONE);
    trace->has_link |= linked;
    trace->has_own_link |= own;
    trace->plain_tail = plain ? trace->plain_tail + 1 : 0;
    return relinked || magic ? NULL : g_steal_pointer(&target);
}

static void follow(const PbScope *scope, PbTrace *trace, const char *path, guint *links)
{
    PbArena *arena = scope->compiler->arena;
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);

    if (*path == '/')
        trace->real = "/";
    for (gsize i = 0; parts[i] && pb_compiler_charge(scope, 0, strlen(trace->real)); i++) {
        const char *name = pb_arena_take(arena, g_canonicalize_filename(parts[i], trace->real));
        const gboolean descends = strlen(name) > strlen(trace->real);
        g_autofree char *target = descends ? visit(scope, trace, name) : NULL;

        if (target && ++*links > MAX_LINKS)
            trace->doubt = PB_DOUBT_SEEN;
        else if (target)
            follow(scope, trace, target, links);
        else
            trace->real = name;
        if (target || g_str_equal(parts[i], ".."))
            trace->plain_tail = 0;
    }
}

PbTrace pb_changes_trace(const PbScope *scope, const char *path)
{
    PbTrace trace = {"/", pb_arena_array(scope->compiler->arena)};
    guint links = 0;

    follow(scope, &trace, path, &links);
    return trace;
}

gboolean pb_changes_rearrange(const PbScope *scope, const PbChange *newest, const PbChange *since)
{
    FOR_CHANGES(change, scope, newest, since)
    {
        if (takes_away(change) || may_plant_link(change))
            return TRUE;
    }
    return FALSE;
}

gboolean pb_changes_take_link(const PbScope *scope, const PbChange *newest, const PbChange *since)
{
    FOR_CHANGES(change, scope, newest, since)
    {
        g_autofree char *target =
            (takes_away(change) || may_plant_link(change)) && *change->path == '/'
                ? scope->compiler->world->read_link(change->path)
                : NULL;

        if (target && pb_changes_inspect_start(scope, change->path) == PB_PATH_DIRECTORY)
            return TRUE;
    }
    return FALSE;
}

PbDoubt pb_changes_disturb(const PbScope *scope, const PbTrace *trace, const PbChange *newest,
                           const PbChange *since)
{
    const gboolean lost = trace->doubt == PB_DOUBT_SEEN;

    for (guint i = 0; i < trace->names->len && newest != since; i++) {
        const char *name = trace->names->pdata[i];
        const gboolean link = is_link(scope, name) || may_become_link(scope, name, since, 0);

        if (is_replaced(scope, name, link, newest, since))
            return PB_DOUBT_SEEN;
    }
    if (trace->names->len > 0 &&
        (has_kind(scope, PB_CHANGE_UNKNOWN, newest, since) ||
         (trace->has_link && has_kind(scope, PB_CHANGE_PACKAGES, newest, since)) ||
         ((lost || trace->doubt == PB_DOUBT_UNSEEN) && pb_changes_rearrange(scope, newest, since))))
        return PB_DOUBT_UNSEEN;
    return PB_DOUBT_NONE;
}

gboolean pb_changes_move(const PbScope *scope, const char *real, const PbChange *newest,
                         const PbChange *since)
{
    FOR_CHANGES(change, scope, newest, since)
    {
        if (change->kind == PB_CHANGE_MOVES && (real ? covers(change, real) : change->may_hold_cwd))
            return TRUE;
    }
    return FALSE;
}

static gboolean touches(const PbScope *scope, const char *real, const PbChange *newest,
                        const PbChange *since, guint hops, gboolean only_puts)
{
    FOR_CHANGES(change, scope, newest, since)
    {
        g_autofree char *original = NULL;

        if (change->kind == PB_CHANGE_MAKES || !covers(change, real) ||
            (only_puts && takes_away(change)))
            continue;
        if (g_str_has_suffix(real, change->path))
            return TRUE;
        if (change->kind == PB_CHANGE_WRITES)
            continue;
        if (!change->source || *change->source != '/' || *change->path != '/' || hops > MAX_LINKS)
            return TRUE;
        /* A copy of a tree brings only the files that the tree has. */
        original = g_strconcat(change->source, real + strlen(change->path), NULL);
        if (pb_changes_inspect_start(scope, original) != PB_PATH_MISSING ||
            touches(scope, original, change->older, NULL, hops + 1, only_puts))
            return TRUE;
    }
    return FALSE;
}

gboolean pb_changes_touch(const PbScope *scope, const char *real, const PbChange *since)
{
    return touches(scope, real, scope->compiler->changes, since, 0, FALSE);
}

gboolean pb_changes_put(const PbScope *scope, const char *real, const PbChange *since)
{
    return touches(scope, real, scope->compiler->changes, since, 0, TRUE);
}

gboolean pb_changes_may_fill(const PbScope *scope, const char *real)
{
    gboolean own = FALSE;

    FOR_CHANGES(change, scope, scope->compiler->changes, NULL)
    {
        if (change->kind == PB_CHANGE_UNKNOWN && change->escalated)
            return TRUE;
        own |= change->kind == PB_CHANGE_UNKNOWN;
    }
    return own && is_requesters(scope, real);
}

gboolean pb_changes_reach_system(const PbScope *scope)
{
    return pb_changes_may_fill(scope, "/etc") ||
           has_kind(scope, PB_CHANGE_PACKAGES, scope->compiler->changes, NULL);
}

gboolean pb_changes_leave_directory(const PbScope *scope, const char *real)
{
    const PbPathKind kind = pb_changes_inspect_start(scope, real);
    gboolean made = FALSE;

    FOR_CHANGES(change, scope, scope->compiler->changes, NULL)
    {
        if (takes_away(change) && covers(change, real))
            return made;
        if (change->kind == PB_CHANGE_MAKES)
            made |= pb_path_is_within(change->path, real);
        else if (made && kind != PB_PATH_DIRECTORY && g_strcmp0(change->path, real) == 0)
            made = change->kind == PB_CHANGE_COPIES;
    }
    return kind == PB_PATH_DIRECTORY ||
           (made && (kind == PB_PATH_MISSING || kind == PB_PATH_HIDDEN));
}
