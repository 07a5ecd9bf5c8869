#include "agent-client/shell/compile/settings.h"

#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/term.h"
#include "base/error.h"
#include "base/lookup.h"
#include "plan/language/tree.h"

#include <glib/gi18n.h>

/* The setting that is in force beneath a node. */
typedef struct {
    const PbScope *scope;
    PbNeed need;
    const PbMoment *setting;
    const PbMark *escalated; /* the first step or file of another user that needs it */
} Hold;

static JsonObject *place(Hold *hold, JsonObject *node);

static const PbMoment *find_oldest(const Hold *hold, JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const PbMark *mark = pb_mark_get(hold->scope->compiler, node);
    const PbMoment *oldest = mark ? mark->needs[hold->need] : NULL;

    for (guint i = 0; i < children->len; i++) {
        const PbMoment *other = find_oldest(hold, children->pdata[i]);

        if (other && (!oldest || other->tick < oldest->tick))
            oldest = other;
    }
    return oldest;
}

/* Whether a node for `setting` can stand where `first` is. */
static gboolean can_open(const Hold *hold, const PbMoment *setting, const PbMark *first)
{
    return setting && first && setting->tick > hold->setting->tick &&
           setting->tick < first->moment.tick;
}

static void check_name(const PbMark *mark, const char *name)
{
    if (!g_utf8_validate(name, -1, NULL))
        pb_compiler_fail(&mark->scope, mark->scope.offset,
                         _("the name of the directory %s is not UTF-8, which a plan must be: "
                           "rename it, or cd to another first"),
                         pb_compiler_excerpt(&mark->scope, name));
    pb_compiler_check_text(&mark->scope, mark->scope.offset, name);
}

/* Refuses a step or file that the broker would not let into the directory that is held. */
static JsonObject *admit(Hold *hold, JsonObject *node, const PbMark *mark)
{
    const PbScope *scope = &mark->scope;
    const PbShellOptions *options = scope->compiler->options;
    const PbShellDirectory *directory = (const PbShellDirectory *)hold->setting;
    const PbChange *changes = mark->moment.changes;
    const gboolean escalated = pb_compiler_escalates(scope);
    const gboolean lost = options->sandboxed && pb_cwd_has_lost_name(scope, directory, changes);
    const gboolean moved = (escalated || directory->term) &&
                           pb_changes_move(scope, directory->term ? NULL : directory->trace.real,
                                           changes, directory->entered.changes);

    /* A step such as echo does the same in any directory. */
    if (!mark->needs[PB_NEED_DIRECTORY]) {
        const gboolean linked = directory->trace.has_own_link &&
                                directory != scope->compiler->start &&
                                directory->trace.doubt != PB_DOUBT_NONE;

        if (mark->is_step && (lost || moved || (escalated && linked)))
            return pb_emit_chdir(
                scope, pb_term_text(scope, options->sandboxed ? options->cwd : "/"), node);
        return node;
    }
    if (lost || (moved && directory->term) || mark->needs[PB_NEED_DIRECTORY] != hold->setting)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_REENTERED_DIRECTORY, NULL);
    if (moved)
        pb_compiler_fail(scope, scope->offset,
                         _("an earlier step renames the current directory or one above it, and "
                           "another user's step starts only where it was shown: cd to the new "
                           "path first"));
    if (directory == scope->compiler->start)
        check_name(mark, directory->name);
    if (escalated && !hold->escalated)
        hold->escalated = mark;
    return node;
}

/* If an unknown program has changed a link, the real path that is shown is the wrong place. */
static JsonObject *emit_link_check(const PbScope *scope, const PbShellDirectory *directory)
{
    const char *name = directory->name;
    const char *real = directory->trace.real;
    JsonObject *same = pb_emit_run(scope, (const char *[]){"test", name, "-ef", real, NULL});
    const char *complaint =
        pb_arena_printf(scope->compiler->arena, "cd: %s has stopped leading to %s", name, real);

    return pb_emit_join(
        scope, "alt", same,
        pb_emit_fatal(scope, pb_term_text(scope, complaint), PB_STATUS_CANNOT_START));
}

/* Another user's step starts only in a real path, so realpath finds that where it may be another.
 */
static JsonObject *emit_late_directory(const Hold *hold, const PbMark *first, const PbTerm *path,
                                       JsonObject *inner)
{
    const PbScope *scope = &first->scope;
    const char *guess = pb_term_guess_text(scope, path);
    const PbTerm *real;
    JsonObject *capture;

    if (!hold->escalated || !pb_cwd_may_be_linked(scope, path, TRUE))
        return pb_emit_chdir(scope, path, inner);
    /* The step would come between a status and the node that keeps it. */
    if (first->term && pb_term_is(first->term, "status"))
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_UNSURE_DIRECTORY, NULL);
    capture = pb_emit_capture(scope, "real", 0, &real);
    pb_emit_expectation(scope, capture, real,
                        guess && *guess == '/' ? pb_changes_trace(scope, guess).real : NULL);
    pb_emit_child(scope, capture, "do",
                  pb_emit_command(scope, PB_TERM(scope, "list", pb_term_text(scope, "realpath"),
                                                 pb_term_text(scope, "-m"), path)));
    return pb_emit_join(scope, "seq", capture, pb_emit_chdir(scope, real, inner));
}

static JsonObject *emit_directory(const Hold *hold, const PbMark *first, JsonObject *inner)
{
    const PbScope *scope = &first->scope;
    const PbShellDirectory *directory = (const PbShellDirectory *)hold->setting;
    const PbTrace *trace = &directory->trace;
    const gboolean needs_real = hold->escalated && trace->has_own_link;
    const gboolean knows_real =
        trace->doubt == PB_DOUBT_NONE && g_utf8_validate(trace->real, -1, NULL);
    const char *name = needs_real || knows_real ? trace->real : directory->name;
    JsonObject *node;

    if (directory->term)
        return emit_late_directory(hold, first, directory->term, inner);
    if (pb_changes_disturb(scope, trace, first->moment.changes, directory->entered.changes))
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_REENTERED_DIRECTORY, NULL);
    if (needs_real && trace->doubt == PB_DOUBT_SEEN)
        pb_compiler_fail(&hold->escalated->scope, hold->escalated->scope.offset,
                         _("an earlier step makes or changes a link on the way to %s, and another "
                           "user's step must be shown with its real directory: cd to that"),
                         pb_compiler_excerpt(scope, directory->name));
    check_name(first, name);
    node = pb_emit_chdir(scope, pb_term_text(scope, name), inner);
    if (!needs_real || knows_real)
        return node;
    return pb_emit_join(scope, "seq", emit_link_check(scope, directory), node);
}

static JsonObject *open_setting(const Hold *outer, const PbMoment *setting, JsonObject *node)
{
    const PbMark *first = pb_mark_find_first(outer->scope->compiler, node);
    Hold hold = {outer->scope, outer->need, setting};
    JsonObject *inner = place(&hold, node);

    if (hold.need == PB_NEED_UMASK)
        return pb_emit_umask(hold.scope, ((const PbShellUmask *)setting)->mask, inner);
    return emit_directory(&hold, first, inner);
}

static gboolean always_exits(JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);

    return pb_lookup_is(node, "op", "exit") ||
           (pb_lookup_is(node, "op", "each") && always_exits(children->pdata[children->len - 1]));
}

static JsonObject *join_range(const Hold *hold, const char *op, const GPtrArray *nodes, guint start,
                              guint end)
{
    g_autoptr(GPtrArray) range = g_ptr_array_new();

    for (guint i = start; i < end; i++)
        g_ptr_array_add(range, nodes->pdata[i]);
    return pb_emit_list(hold->scope, op, range);
}

/* In `a && cd d && b || exit; c`, no node covers just b and c. So the item at `index` becomes
 * `a && cd d || exit; b || exit`, if `later` is the directory of that cd. */
static void split_at_cd(const Hold *hold, GPtrArray *nodes, guint index, const PbMoment *later)
{
    g_autoptr(GPtrArray) branches = pb_tree_children(nodes->pdata[index]);
    g_autoptr(GPtrArray) links = NULL;
    guint cut = 0;

    if (!pb_lookup_is(nodes->pdata[index], "op", "alt") || branches->len != 2 ||
        !pb_lookup_is(branches->pdata[0], "op", "seq") || !always_exits(branches->pdata[1]) ||
        find_oldest(hold, branches->pdata[1]))
        return;
    links = pb_tree_children(branches->pdata[0]);
    while (cut < links->len &&
           !can_open(hold, later, pb_mark_find_first(hold->scope->compiler, links->pdata[cut])))
        cut++;
    if (cut == 0 || cut == links->len)
        return;
    nodes->pdata[index] = pb_emit_join(hold->scope, "alt", join_range(hold, "seq", links, 0, cut),
                                       branches->pdata[1]);
    g_ptr_array_insert(nodes, (gint)index + 1,
                       pb_emit_join(hold->scope, "alt",
                                    join_range(hold, "seq", links, cut, links->len),
                                    branches->pdata[1]));
}

static GPtrArray *list_members(const Hold *hold, JsonObject *list)
{
    GPtrArray *nodes = pb_tree_children(list);
    const PbMoment *later = NULL;

    if (hold->need != PB_NEED_DIRECTORY || pb_lookup_is(list, "op", "alt"))
        return nodes;
    for (guint i = nodes->len; i-- > 0;) {
        const PbMoment *oldest = find_oldest(hold, nodes->pdata[i]);

        split_at_cd(hold, nodes, i, later);
        if (oldest && (!later || oldest->tick < later->tick))
            later = oldest;
    }
    return nodes;
}

static void place_in_list(Hold *hold, JsonObject *list)
{
    g_autoptr(GPtrArray) nodes = list_members(hold, list);
    g_autofree const PbMoment **oldest = g_new(const PbMoment *, nodes->len);
    const char *op = pb_lookup_string(list, "op");
    JsonArray *steps = json_array_new();

    for (guint i = 0; i < nodes->len; i++)
        oldest[i] = find_oldest(hold, nodes->pdata[i]);
    for (guint start = 0, end; start < nodes->len; start = end) {
        const PbMark *first = pb_mark_find_first(hold->scope->compiler, nodes->pdata[start]);
        const PbMoment *setting = NULL;
        JsonObject *node;

        /* As far as the oldest setting is needed that can be opened here, and hides none. */
        end = start + 1;
        for (guint i = start;
             i < nodes->len && (!oldest[i] || oldest[i]->tick > hold->setting->tick); i++) {
            if (can_open(hold, oldest[i], first) &&
                (!setting || oldest[i]->tick <= setting->tick)) {
                setting = oldest[i];
                end = i + 1;
            }
        }
        node = join_range(hold, op, nodes, start, end);
        node = setting ? open_setting(hold, setting, node) : place(hold, node);
        json_array_add_object_element(steps, json_object_ref(node));
    }
    json_object_set_array_member(list, "steps", steps);
}

static void place_in_pipe(Hold *hold, JsonObject *pipe)
{
    g_autoptr(GPtrArray) nodes = pb_tree_children(pipe);
    JsonArray *stages = json_array_new();

    for (guint i = 0; i < nodes->len; i++)
        json_array_add_object_element(stages, json_object_ref(place(hold, nodes->pdata[i])));
    json_object_set_array_member(pipe, "stages", stages);
}

static void place_in_member(Hold *hold, JsonObject *node, const char *name)
{
    JsonObject *child = pb_lookup_object(node, name);

    if (child)
        json_object_set_object_member(node, name, json_object_ref(place(hold, child)));
}

static JsonObject *place(Hold *hold, JsonObject *node)
{
    g_assert(hold->setting);

    const PbCompiler *compiler = hold->scope->compiler;
    const PbMoment *oldest = find_oldest(hold, node);
    const PbMark *mark = pb_mark_get(compiler, node);
    JsonObject *admitted;

    if (can_open(hold, oldest, pb_mark_find_first(compiler, node)))
        return open_setting(hold, oldest, node);
    admitted = mark && hold->need == PB_NEED_DIRECTORY ? admit(hold, node, mark) : node;
    if (json_object_has_member(node, "steps"))
        place_in_list(hold, node);
    if (json_object_has_member(node, "stages"))
        place_in_pipe(hold, node);
    for (const char *const *name =
             (const char *const[]){"if", "then", "else", "while", "do", "cleanup", NULL};
         *name; name++)
        place_in_member(hold, node, *name);
    return admitted;
}

JsonObject *pb_settings_place(const PbScope *scope, JsonObject *plan)
{
    Hold directory = {scope, PB_NEED_DIRECTORY, &scope->compiler->start->entered};
    Hold mask = {scope, PB_NEED_UMASK, &scope->compiler->start_umask->set};

    return place(&mask, place(&directory, plan));
}
