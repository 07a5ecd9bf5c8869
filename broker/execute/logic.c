#include "execute/logic.h"

#include "plan/language/bounds.h"
#include "plan/language/forecast.h"
#include "plan/language/numbers.h"
#include "plan/language/texts.h"

/* `error` may be NULL. */
static void conclude(PbTask *task, int status, const GError *error)
{
    pb_task_finish(task, error ? PB_STATUS_REFUSED : status);
    if (error)
        pb_task_fail_value(task, error);
}

static gboolean set_from_operand(const PbTask *task, const char *name, GError **error)
{
    PbEvaluation evaluation = pb_task_evaluate(task, error);
    GPtrArray *words = pb_evaluate_list(&evaluation, task->flow->node->operand, PB_WANT_TEXT);

    return words && pb_values_set(task->run->values, name, words, error);
}

/* Of a test, status or exit. */
static int find_status(const PbTask *task, GError **error)
{
    const PbNode *node = task->flow->node;
    gint64 number = 0;

    if (!node->operand)
        return node->status == PB_LAST_STATUS ? task->place.last_status : node->status;

    PbEvaluation evaluation = pb_task_evaluate(task, error);
    g_autofree char *text = pb_evaluate_text(&evaluation, node->operand);

    if (text && node->op == PB_OP_TEST)
        return !pb_text_is_true(text);
    return text && pb_number_read(text, &number, error) ? (int)((guint64)number % PB_EXIT_CODES)
                                                        : 0;
}

static gboolean count_round(PbTask *task, GError **error)
{
    if (++task->rounds > task->flow->node->rounds)
        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                       "a loop takes more than %u rounds; give the work to one program",
                       task->flow->node->rounds);
    return ++task->run->rounds <= PB_MAX_JOB_ROUNDS ||
           pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                   "the job's loops take more than %d rounds; give the work to one program",
                   PB_MAX_JOB_ROUNDS);
}

static void begin_round(PbTask *task, int last_status)
{
    pb_directories_renew(task->run->site.directories, task->flow);
    pb_task_add_child(task, 0)->place.last_status = last_status;
}

/* The loop's words and its round are values, so that they count, and a forecast can go on there. */
static void continue_for(PbTask *task, int last_status)
{
    PbValues *values = task->run->values;
    g_autofree char *words_name = pb_forecast_name_words(task->flow->node);
    g_autofree char *round_name = pb_forecast_name_round(task->flow->node);
    const GPtrArray *words = pb_values_get(values, words_name);
    g_autoptr(GError) error = NULL;

    if (!task->stopped && task->rounds < words->len && count_round(task, &error) &&
        pb_values_set(values, task->flow->node->name,
                      pb_strings_of(g_strdup(words->pdata[task->rounds - 1])), &error) &&
        pb_values_set(values, round_name, pb_strings_of(g_strdup_printf("%u", task->rounds)),
                      &error)) {
        begin_round(task, last_status);
        return;
    }
    pb_values_forget(values, words_name);
    conclude(task, task->rounds > 0 ? last_status : 0, error);
}

static void begin_for(PbTask *task)
{
    g_autofree char *name = pb_forecast_name_words(task->flow->node);
    g_autoptr(GError) error = NULL;

    if (!set_from_operand(task, name, &error)) {
        conclude(task, 0, error);
        return;
    }
    /* A list that is too long fails before its first round, not after its last. */
    if (pb_values_get(task->run->values, name)->len > task->flow->node->rounds)
        task->rounds = task->flow->node->rounds;
    continue_for(task, task->place.last_status);
}

static void continue_while(PbTask *task, const PbTask *child)
{
    g_autoptr(GError) error = NULL;

    if (child->index == 1)
        task->status = child->status;
    if (task->stopped)
        pb_task_finish(task, child->status);
    else if (child->index == 1)
        begin_round(task, child->status);
    else if (child->status == 0 && count_round(task, &error))
        pb_task_add_child(task, 1)->place.last_status = 0;
    else
        conclude(task, task->status, error);
}

static void continue_if(PbTask *task, const PbTask *child)
{
    const guint branch = child->status == 0 ? 1 : 2;

    if (child->index > 0 || task->stopped)
        pb_task_finish(task, child->status);
    else if (branch < task->flow->children->len)
        pb_task_add_child(task, branch)->place.last_status = child->status;
    else
        pb_task_finish(task, 0);
}

/* As in a shell: without any NUL, and without the newlines at its end. */
static gboolean keep_capture(PbTask *task, GError **error)
{
    g_autoptr(GString) bytes = pb_gatherer_take(task->gatherer, error);
    gsize length = 0;

    if (!bytes)
        return FALSE;
    for (gsize i = 0; i < bytes->len; i++) {
        if (bytes->str[i])
            bytes->str[length++] = bytes->str[i];
    }
    while (length > 0 && bytes->str[length - 1] == '\n')
        length--;
    return pb_values_set(task->run->values, task->flow->node->name,
                         pb_strings_of(g_strndup(bytes->str, length)), error);
}

static void begin_leaf(PbTask *task)
{
    const PbNode *node = task->flow->node;
    g_autoptr(GError) error = NULL;
    int status = 0;

    if (node->op == PB_OP_LET)
        set_from_operand(task, node->name, &error);
    else
        status = find_status(task, &error);
    task->leaving = node->op == PB_OP_EXIT;
    task->label = node->name;
    conclude(task, status, error);
}

void pb_logic_begin(PbTask *task)
{
    const PbFlowKind kind = task->flow->kind;

    if (task->flow->children->len == 0)
        begin_leaf(task);
    else if (kind == PB_FLOW_FOR)
        begin_for(task);
    else if (kind == PB_FLOW_WHILE)
        begin_round(task, task->place.last_status);
    else if (kind == PB_FLOW_CAPTURE)
        pb_task_gather(task, &pb_task_add_child(task, 0)->place);
    else
        pb_task_add_child(task, 0);
}

static void end_capture(gpointer data)
{
    PbTask *task = data;
    g_autoptr(GError) error = NULL;

    if (!task->stopped)
        keep_capture(task, &error);
    conclude(task, task->status, error);
}

void pb_logic_child_finished(PbTask *task, const PbTask *child)
{
    const PbFlowKind kind = task->flow->kind;

    if (kind == PB_FLOW_FOR) {
        continue_for(task, child->status);
    } else if (kind == PB_FLOW_WHILE) {
        continue_while(task, child);
    } else if (kind == PB_FLOW_IF) {
        continue_if(task, child);
    } else if (task->stopped) {
        pb_task_finish(task, child->status);
    } else {
        task->status = child->status;
        pb_gatherer_drain(task->gatherer, end_capture, task);
    }
}
