#include "agent-client/shell/compile/verify.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/lookup.h"
#include "plan/language/bounds.h"
#include "plan/language/request.h"
#include "plan/language/tree.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    /* What planctl's options may put around the plan: a sandbox, input, an identity, limits and
     * allow-background. */
    OUTER_NODES = 5,
    MAX_NODES = PB_MAX_NODES - OUTER_NODES,
    MAX_DEPTH = PB_MAX_NODE_DEPTH - OUTER_NODES,
};

typedef struct {
    const PbScope *place; /* of the last mark */
    guint nodes;
    guint steps;
    const PbMark *step;
} Census;

static const PbScope *find_place(const PbScope *fallback, JsonObject *node)
{
    const PbMark *mark = pb_mark_find_first(fallback->compiler, node);

    return mark ? &mark->scope : fallback;
}

static void count(Census *census, JsonObject *node, guint depth)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const PbScope *place = census->place = find_place(census->place, node);
    const PbMark *mark = pb_mark_get(place->compiler, node);

    if (mark && mark->is_step) {
        census->steps++;
        census->step = mark;
    }
    place->compiler->is_too_large |=
        !place->compiler->error && (depth > MAX_DEPTH || census->nodes >= MAX_NODES);
    if (depth > MAX_DEPTH)
        pb_compiler_fail(place, place->offset,
                         _("this command would be more than %d nodes deep in the plan: nest less, "
                           "and break long chains of && and || into lines"),
                         MAX_DEPTH);
    if (++census->nodes > MAX_NODES)
        pb_compiler_fail(place, place->offset,
                         _("here the plan would grow past %d nodes: split the script"), MAX_NODES);
    for (guint i = 0; i < children->len && !place->compiler->error; i++)
        count(census, children->pdata[i], depth + 1);
}

gboolean pb_verify_size(const PbScope *scope, JsonObject *plan)
{
    Census census = {scope};

    count(&census, plan, 1);
    return !scope->compiler->error;
}

/* The place of the innermost node on a JSON pointer. */
static const PbScope *follow_pointer(const PbScope *scope, JsonObject *plan, const char *pointer)
{
    g_auto(GStrv) names = g_strsplit(pointer, "/", -1);
    const PbScope *place = find_place(scope, plan);

    for (gsize i = 0; names[i] && plan; i++) {
        g_autoptr(GPtrArray) children = pb_tree_children(plan);
        guint64 index = 0;

        if (g_ascii_string_to_unsigned(names[i], 10, 0, MAX_NODES, &index, NULL))
            plan = index < children->len ? children->pdata[index] : NULL;
        else if (PB_IS_ONE_OF(names[i], "if", "then", "else", "while", "do", "cleanup"))
            plan = pb_lookup_object(plan, names[i]);
        place = plan ? find_place(place, plan) : place;
    }
    return place;
}

/* The constructor's errors start with a JSON pointer and a colon, where they have a place. */
static void construct(const PbScope *scope, JsonObject *plan)
{
    g_autofree char *text = pb_json_object_to_text(plan);
    g_autoptr(GError) error = NULL;
    g_autoptr(PbRequest) request =
        pb_request_new(text, strlen(text), scope->compiler->secrets, &error);
    const char *colon = request ? NULL : strstr(error->message, ": ");
    g_autofree char *pointer = NULL;
    const PbScope *place;

    if (request)
        return;
    if (colon && *error->message == '/')
        pointer = g_strndup(error->message, (gsize)(colon - error->message));
    place = pointer ? follow_pointer(scope, plan, pointer) : scope;
    pb_compiler_fail(place, place->offset, "%s", pointer ? colon + 2 : error->message);
}

void pb_verify_plan(const PbScope *scope, JsonObject *plan)
{
    Census census = {scope};
    const PbMark *step;

    count(&census, plan, 1);
    step = census.step;
    /* Among other steps it fails with 127 when it is reached, as in a shell. */
    if (census.steps == 1 && step->missing)
        pb_compiler_fail(&step->scope, step->scope.offset,
                         _("there is no program %s; check its name, give its full path, or install "
                           "it in an earlier step"),
                         pb_compiler_excerpt(scope, step->missing));
    if (!scope->compiler->error)
        construct(scope, plan);
}
