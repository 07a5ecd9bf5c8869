#include "execute/step.h"

#include "common/pattern.h"
#include "execute/keeping.h"
#include "execute/recheck.h"
#include "execute/wish.h"
#include "plan/language/bounds.h"
#include "plan/language/findings.h"
#include "plan/language/line.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static PbOutcome *get_outcome(const PbTask *task)
{
    return &task->run->setup.outcomes[task->flow->first_step];
}

/* A glob's words are kept under these until it ends, since another stage may change the values. */
static char *name_glob_value(const PbTask *task, PbWant want)
{
    return g_strconcat(want == PB_WANT_PATTERN ? "@patterns" : "@texts", task->flow->node->pointer,
                       NULL);
}

static gboolean has_wildcard(const GPtrArray *patterns)
{
    for (guint i = 0; i < patterns->len; i++) {
        if (pb_pattern_has_wildcard(patterns->pdata[i]))
            return TRUE;
    }
    return FALSE;
}

static gboolean keep_glob_words(PbTask *task, PbEvaluation *evaluation, PbWant want)
{
    g_autofree char *name = name_glob_value(task, want);
    GPtrArray *words = pb_evaluate_list(evaluation, task->flow->node->operand, want);

    return words && pb_values_set(task->run->values, name, words, evaluation->error);
}

/* `answer` is NULL where nobody looked. */
static gboolean keep_matches(PbTask *task, const GString *answer, GError **error)
{
    PbValues *values = task->run->values;
    g_autofree char *patterns_name = name_glob_value(task, PB_WANT_PATTERN);
    g_autofree char *texts_name = name_glob_value(task, PB_WANT_TEXT);
    GPtrArray *words = pb_findings_read(pb_values_get(values, patterns_name),
                                        pb_values_get(values, texts_name), answer, error);

    pb_values_forget(values, patterns_name);
    pb_values_forget(values, texts_name);
    return words && pb_values_set(values, task->flow->node->name, words, error);
}

static gboolean keep_fields(PbTask *task, const char *line, GError **error)
{
    const PbNode *node = task->flow->node;
    g_autoptr(GPtrArray) fields = pb_line_split(node, line);
    gboolean good = TRUE;

    for (guint i = 0; good && i < fields->len; i++)
        good = pb_values_set(task->run->values, node->words[i],
                             pb_strings_of(g_steal_pointer(&fields->pdata[i])), error);
    return good;
}

static gboolean keep_findings(PbTask *task, GError **error)
{
    g_autoptr(GString) found = pb_gatherer_take(task->gatherer, error);

    if (!found || task->step->work == PB_WORK_GLOB)
        return found && keep_matches(task, found, error);
    if (get_outcome(task)->state == PB_STEP_KILLED)
        return pb_fail(error, PB_ERROR_FAILED,
                       "the reading of a line ended early, so it is not used; run the plan again");
    return keep_fields(task, found->str, error);
}

static void on_ended(const PbFault *fault, gpointer data)
{
    PbTask *task = data;
    PbOutcome *outcome = get_outcome(task);
    g_autoptr(GError) error = NULL;

    for (const PbTask *above = task->parent; above && task->stopped; above = above->parent) {
        if (above->out_of_time)
            outcome->limit_hit = "seconds";
    }
    pb_task_finish(task, outcome->status);
    if (fault)
        pb_task_fail(task, fault);
    else if (task->run->site.terminal && outcome->state == PB_STEP_KILLED &&
             outcome->status == PB_STATUS_SIGNAL + SIGINT)
        pb_task_stop(task->run->root); /* Ctrl-C ends a shell's whole script too */
    else if (task->gatherer && !task->stopped && !keep_findings(task, &error))
        pb_task_fail_value(task, error);
    task->run->observer->step_finished(task->step, task->run->data);
}

static void on_drained(gpointer task)
{
    on_ended(NULL, task);
}

static void on_process_ended(const PbFault *fault, gpointer data)
{
    PbTask *task = data;

    if (task->gatherer && !fault && !task->stopped)
        pb_gatherer_drain(task->gatherer, on_drained, task);
    else
        on_ended(fault, task);
}

static void end_without_process(PbTask *task, PbStepState state, int status, const PbFault *fault)
{
    PbOutcome *outcome = get_outcome(task);

    outcome->state = state;
    outcome->status = status;
    if (state == PB_STEP_NOT_STARTED)
        outcome->error = g_strdup(fault ? fault->message : PB_STOPPED_BEFORE_START);
    on_ended(fault, task);
}

/* A shell's echo takes its whole subshell along when the reader has gone. */
static void on_printed(int cause, gpointer data)
{
    PbTask *task = data;

    task->leaving = cause == EPIPE;
    end_without_process(task, task->leaving ? PB_STEP_KILLED : PB_STEP_EXITED,
                        task->leaving ? PB_STATUS_SIGNAL + SIGPIPE : cause != 0, NULL);
}

/* The requester could take over a process of their own, and write anything. So a file gets its text
 * from the identity that opened it. */
static void print_into_file(PbTask *task, const PbNode *node, int stream)
{
    PbPlace place = task->place;

    task->writer = *task->step;
    task->writer.node = node;
    task->writer.account = place.files[stream]->account;
    task->writer.escalated = place.files[stream]->escalated;
    place.fds[STDOUT_FILENO] = place.fds[stream];
    place.own_input = FALSE;
    place.group = NULL;
    task->process = pb_process_start(&task->run->site, &task->writer, NULL, &place,
                                     get_outcome(task), on_ended, task);
}

static void print(PbTask *task)
{
    const PbNode *node = task->filling ? task->filling->leaf : task->step->node;
    const int stream = node->streams == PB_STREAMS_STDERR ? STDERR_FILENO : STDOUT_FILENO;
    g_autoptr(GString) text = g_string_new(node->text);
    g_autoptr(GError) error = NULL;

    /* As a terminal would: the requester's own does not, while it stands for the steps'. */
    if (pb_terminal_stands_for(task->run->site.terminal, task->place.fds[stream]))
        g_string_replace(text, "\n", "\r\n", 0);
    if (!node->text[0] || task->place.fds[stream] == task->run->null)
        on_printed(0, task);
    else if (task->place.files[stream])
        print_into_file(task, node, stream);
    else if (!(task->printer =
                   pb_printer_start(task->place.fds[stream], text->str, on_printed, task, &error)))
        end_without_process(task, PB_STEP_NOT_STARTED, PB_STATUS_REFUSED,
                            &(PbFault){PB_ERROR_ESCALATOR_FAILED, error->message});
}

static void start_process(PbTask *task)
{
    const gboolean finds = task->step->work == PB_WORK_GLOB || task->step->work == PB_WORK_READ;
    PbPlace place = task->place;

    g_assert(task->step->use != PB_USE_OPEN);
    place.own_input &= !finds;
    place.lacks_input = place.fds[STDIN_FILENO] == task->run->null;
    if (finds && !pb_task_gather(task, &place))
        end_without_process(task, PB_STEP_NOT_STARTED, PB_STATUS_REFUSED, NULL);
    else
        task->process =
            pb_process_start(&task->run->site, task->step, g_steal_pointer(&task->helper), &place,
                             get_outcome(task), on_process_ended, task);
}

static void on_undone(PbTask *task, const char *problem)
{
    get_outcome(task)->error = g_strdup(problem);
    end_without_process(task, PB_STEP_EXITED, problem != NULL, NULL);
}

static void on_kept(PbTask *task, const PbFault *fault)
{
    if (fault || task->stopped)
        end_without_process(task, PB_STEP_NOT_STARTED, PB_STATUS_REFUSED, fault);
    else
        start_process(task);
}

static void prepare_process(PbTask *task)
{
    task->helper = pb_process_summon(&task->run->site, task->step);
    pb_keeping_begin(task, on_kept);
}

void pb_step_task_permit(PbTask *task, const PbFault *fault)
{
    static const PbFault TOO_MANY = {
        PB_ERROR_VALUE_FAILED,
        "more steps ran in the background than a plan may have nodes; split the loop"};

    if (!fault && (task->step->flags & PB_FLAG_BACKGROUND) &&
        task->run->site.lingering->len >= PB_MAX_NODES)
        fault = &TOO_MANY;
    if (fault || task->stopped) {
        end_without_process(task, PB_STEP_NOT_STARTED, PB_STATUS_REFUSED, fault);
        return;
    }
    get_outcome(task)->state = PB_STEP_RUNNING;
    if (task->step->work == PB_WORK_PRINT)
        print(task);
    else if (task->step->work == PB_WORK_UNDO)
        pb_keeping_undo(task, on_undone);
    else
        prepare_process(task);
}

/* What one more outcome would add by keeping `filled`, which has all the steps that were checked
 * together. */
static gsize measure_keeping(const PbRun *run, const PbPlan *filled)
{
    for (guint i = 0; filled && i < pb_plan_count_steps(run->site.plan); i++) {
        if (run->setup.outcomes[i].filled == filled)
            return 0;
    }
    return filled ? pb_request_get_filled_bytes(pb_plan_get_request(filled)) : 0;
}

static void ask_for_permit(PbTask *task)
{
    PbOutcome *outcome = get_outcome(task);
    g_autoptr(PbPlan) earlier = g_steal_pointer(&outcome->filled);
    const gsize bytes = measure_keeping(task->run, task->filled);

    task->run->outcome_bytes -= measure_keeping(task->run, earlier);
    pb_outcome_renew(outcome);
    /* Past that, the result names the template. */
    if (task->filled && task->run->outcome_bytes + bytes <= PB_MAX_FILLING_BYTES) {
        task->run->outcome_bytes += bytes;
        outcome->filled = pb_plan_ref(task->filled);
        outcome->step = task->step;
    }
    task->run->starting[task->flow->first_step] = task;
    task->run->observer->step_starting(task->step, task->run->data);
}

/* Most words have no wildcard, and then nothing is looked for. */
static void begin_glob(PbTask *task)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = name_glob_value(task, PB_WANT_PATTERN);
    PbEvaluation evaluation = pb_task_evaluate(task, &error);

    if (keep_glob_words(task, &evaluation, PB_WANT_PATTERN) &&
        keep_glob_words(task, &evaluation, PB_WANT_TEXT)) {
        if (has_wildcard(pb_values_get(task->run->values, name))) {
            pb_wish_fill(task, ask_for_permit);
            return;
        }
        keep_matches(task, NULL, &error);
    }
    pb_task_finish(task, error ? PB_STATUS_REFUSED : 0);
    if (error)
        pb_task_fail_value(task, error);
}

static void on_filled(PbTask *task)
{
    pb_recheck_begin(task, ask_for_permit);
}

void pb_step_task_begin(PbTask *task)
{
    if (task->step->work == PB_WORK_GLOB)
        begin_glob(task);
    else
        pb_wish_fill(task, on_filled);
}

void pb_step_task_stop(PbTask *task)
{
    if (task->process)
        pb_process_stop(task->process);
    else if (task->printer)
        end_without_process(task, PB_STEP_KILLED, PB_STATUS_SIGNAL + SIGTERM, NULL);
}
