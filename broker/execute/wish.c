#include "execute/wish.h"

#include "plan/language/bounds.h"

struct PbWish {
    PbTask *task;
    GPtrArray *fillings;
    void (*go_on)(PbTask *task);
    gsize reserved; /* for early ones, which no task holds */
};

static const PbCompiled *get_compiled(const PbTask *task)
{
    return pb_plan_get_compiled(task->run->site.plan);
}

static gboolean is_in_cleanup(const PbTask *task)
{
    while (task && !task->cleaning_up)
        task = task->parent;
    return task != NULL;
}

const GPtrArray *pb_wish_get_fillings(const PbWish *wish)
{
    return wish->fillings;
}

gboolean pb_wish_is_for_cleanup(const PbWish *wish)
{
    return wish->task->flow->kind == PB_FLOW_FINALLY;
}

gboolean pb_wish_may_ask(const PbWish *wish)
{
    return !is_in_cleanup(wish->task);
}

GPtrArray *pb_wish_foresee(const PbWish *wish)
{
    const PbTask *task = wish->task;

    return pb_fillings_foresee(get_compiled(task), task->flow, get_compiled(task)->flow,
                               task->run->values);
}

/* Takes `fillings`. */
static void make(PbTask *task, GPtrArray *fillings, gsize reserved, void (*go_on)(PbTask *task))
{
    task->wish = g_memdup2(&(PbWish){task, fillings, go_on, reserved}, sizeof(PbWish));
    task->run->observer->wish_made(task->wish, task->run->data);
}

static PbTask *end(PbWish *wish)
{
    PbTask *task = wish->task;

    pb_values_release(task->run->values, wish->reserved);
    g_ptr_array_unref(wish->fillings);
    g_clear_pointer(&task->wish, g_free);
    return task;
}

static gsize measure_unseen(const PbPlan *filled, GHashTable *seen)
{
    return filled && g_hash_table_add(seen, (gpointer)filled)
               ? pb_request_get_filled_bytes(pb_plan_get_request(filled))
               : 0;
}

static gsize measure_held(const PbTask *task, GHashTable *seen)
{
    gsize bytes = measure_unseen(task->filled, seen);

    for (guint i = 0; i < task->children->len; i++)
        bytes += measure_held(task->children->pdata[i], seen);
    return bytes;
}

/* A task keeps all that was checked with its own filling, however small that is. */
static gboolean may_hold(const PbRun *run, const PbPlan *filled)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    return measure_unseen(filled, seen) + measure_held(run->root, seen) <=
           PB_MAX_HELD_FILLING_BYTES;
}

void pb_wish_grant(PbWish *wish, PbPlan *filled, guint index)
{
    static const PbFault TOO_LARGE = {
        PB_ERROR_VALUE_FAILED,
        "the steps that run at once keep too much that was filled in; use files or pipes"};
    void (*go_on)(PbTask *) = wish->go_on;

    if (wish->task->filling && !may_hold(wish->task->run, filled)) {
        pb_wish_refuse(wish, &TOO_LARGE);
        return;
    }

    PbTask *task = end(wish);

    if (task->filling) {
        task->filled = pb_plan_ref(filled);
        task->step = task->step ? pb_plan_get_step(filled, index) : NULL;
        task->file = task->file ? pb_plan_get_file(filled, index) : NULL;
    }
    go_on(task);
}

static void give_up(PbTask *task, const char *why)
{
    pb_task_give_up_steps(task, PB_STATUS_REFUSED, why);
    pb_task_finish(task, PB_STATUS_REFUSED);
}

void pb_wish_refuse(PbWish *wish, const PbFault *fault)
{
    PbTask *task = end(wish);

    give_up(task,
            fault->code == PB_ERROR_VALUE_FAILED ? "it cannot be filled in" : "it was not allowed");
    pb_task_fail(task, fault);
}

void pb_wish_withdraw(PbTask *task)
{
    task->run->observer->wish_withdrawn(task->wish, task->run->data);
    give_up(end(task->wish), PB_STOPPED_BEFORE_START);
}

void pb_wish_fill(PbTask *task, void (*go_on)(PbTask *task))
{
    g_autoptr(GError) error = NULL;

    if (task->flow->use != PB_USE_NONE) {
        PbEvaluation evaluation = pb_task_evaluate(task, &error);

        task->filling = pb_filling_new(get_compiled(task), task->flow, &evaluation);
    }
    /* Every stage of a pipe can hold one at once. */
    if (task->filling &&
        (error || !pb_values_reserve(task->run->values, task->filling->bytes, &error)))
        g_clear_pointer(&task->filling, pb_filling_unref);
    if (error) {
        give_up(task, "it cannot be filled in");
        pb_task_fail_value(task, error);
    } else if (!task->filling || pb_filling_is_settled(task->filling)) {
        go_on(task);
    } else {
        GPtrArray *fillings = pb_fillings_new();

        g_ptr_array_add(fillings, pb_filling_ref(task->filling));
        make(task, fillings, 0, go_on);
    }
}

void pb_wish_renew(PbTask *task, GPtrArray *diffs, void (*go_on)(PbTask *task))
{
    PbEvaluation evaluation = pb_task_evaluate(task, NULL);
    PbFilling *filling = pb_filling_new(get_compiled(task), task->flow, &evaluation);
    GPtrArray *fillings = pb_fillings_new();

    /* No earlier answer fits it. */
    g_free(filling->key);
    filling->key = g_uuid_string_random();
    filling->renewed = diffs;
    g_ptr_array_add(fillings, filling);
    make(task, fillings, 0, go_on);
}

static GPtrArray *find_early(const PbTask *task)
{
    const PbFlow *flow = task->flow;

    if (!flow->may_ask || is_in_cleanup(task))
        return pb_fillings_new();
    if (flow->kind == PB_FLOW_FINALLY)
        return pb_fillings_foresee(get_compiled(task), flow, pb_flow_child(flow, 1),
                                   task->run->values);

    PbEvaluation evaluation = pb_task_evaluate(task, NULL);

    return pb_fillings_lead(get_compiled(task), flow, &evaluation);
}

void pb_wish_early(PbTask *task, void (*go_on)(PbTask *task))
{
    g_autoptr(GPtrArray) fillings = find_early(task);

    gsize bytes = 0;

    for (guint i = 0; i < fillings->len; i++)
        bytes += ((const PbFilling *)fillings->pdata[i])->bytes;
    if (fillings->len > 0 && pb_values_reserve(task->run->values, bytes, NULL))
        make(task, g_steal_pointer(&fillings), bytes, go_on);
    else
        go_on(task);
}
