#include "authorize/question.h"

#include "authorize/details.h"
#include "plan/show/dialog.h"

struct PbQuestion {
    PolkitDetails *details;
    uid_t requester;
    gboolean escalated;
    gboolean fits;
};

typedef struct {
    PolkitDetails *details;
    char *bus_name;
    uid_t uid;
    const char *action;
    PbPrompt prompt;
    gboolean prompted;
} Asking;

static gboolean has_escalation(const PbPlan *plan)
{
    gboolean escalated = FALSE;

    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        escalated |= pb_plan_get_step(plan, i)->escalated;
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        escalated |= pb_plan_get_file(plan, i)->escalated;
    return escalated;
}

static gboolean feeds(const PbPlan *plan, const PbStep *filled)
{
    return filled->work == PB_WORK_PRINT ||
           pb_node_feeds(pb_plan_get_step(plan, filled->number - 1)->node);
}

PbQuestion *pb_question_new(const PbPlan *plan, const PbSequel *sequel, const PbPolicy *policy,
                            const char *digest)
{
    const PbPlan *checked = sequel ? sequel->filled : plan;
    /* The requester's own password does not change what an approver saw go to another identity. */
    const gboolean guards_input = sequel && has_escalation(plan);
    /* An input's text has the number of the next step, of which there may be none. */
    g_autofree gboolean *steps = g_new0(gboolean, pb_plan_count_steps(plan) + 1);
    g_autofree gboolean *files = g_new0(gboolean, pb_plan_count_files(plan));
    PbQuestion *question = g_new0(PbQuestion, 1);

    for (guint i = 0; i < pb_plan_count_steps(checked); i++) {
        const PbStep *step = pb_plan_get_step(checked, i);

        if (policy->steps[i].decision == PB_DECISION_ALLOW)
            continue;
        steps[step->number - 1] = TRUE;
        question->escalated |= step->escalated || (guards_input && feeds(plan, step));
    }
    for (guint i = 0; i < pb_plan_count_files(checked); i++) {
        const PbFile *file = pb_plan_get_file(checked, i);

        if (policy->files[i].decision == PB_DECISION_ALLOW)
            continue;
        files[file->number - 1] = TRUE;
        question->escalated |= file->escalated || guards_input;
    }

    g_autofree char *message =
        pb_dialog_render(plan, &(PbNeeds){steps, files, sequel}, &question->fits);
    question->details = pb_details_for_question(plan, sequel, digest, message);
    question->requester = pb_plan_get_requester(plan)->uid;
    return question;
}

void pb_question_free(PbQuestion *question)
{
    g_object_unref(question->details);
    g_free(question);
}

gboolean pb_question_fits_dialog(const PbQuestion *question)
{
    return question->fits;
}

/* approve-own-plan takes the subject's own password, so it is never put to anybody else. */
static const char *choose_action(const PbQuestion *question, uid_t answerer)
{
    if (answerer != question->requester)
        return "org.planbroker.approve-for-others";
    return question->escalated ? "org.planbroker.approve-plan" : "org.planbroker.approve-own-plan";
}

static void on_answer(GObject *source, GAsyncResult *result, gpointer data);

static void check(GTask *task, PbPrompt prompt)
{
    const Asking *asking = g_task_get_task_data(task);

    pb_polkit_check_async(&(PbSubject){asking->bus_name, asking->uid}, asking->action,
                          asking->details, prompt, g_task_get_cancellable(task), on_answer,
                          g_object_ref(task));
}

static PbResponse to_response(PbAnswer answer, gboolean prompted)
{
    switch (answer) {
    case PB_ANSWER_YES:
        return prompted ? PB_RESPONSE_HUMAN : PB_RESPONSE_RULE;
    case PB_ANSWER_REMEMBERED:
        /* The answer that starts polkit's cache is still a person's. */
        return prompted ? PB_RESPONSE_HUMAN : PB_RESPONSE_REMEMBERED;
    case PB_ANSWER_CHALLENGE:
        return prompted ? PB_RESPONSE_NO_AGENT : PB_RESPONSE_TOO_LONG;
    case PB_ANSWER_NO:
        return prompted ? PB_RESPONSE_REFUSED : PB_RESPONSE_CLOSED;
    case PB_ANSWER_NONE:
        break;
    }
    return PB_RESPONSE_ERROR;
}

/* A check without a prompt goes first: only so can a rule's answer be told from a person's. */
static void on_answer(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(GTask) task = data;
    Asking *asking = g_task_get_task_data(task);
    GError *error = NULL;
    const PbAnswer answer = pb_polkit_check_finish(result, &error);

    if (error) {
        g_task_return_error(task, error);
    } else if (answer == PB_ANSWER_CHALLENGE && !asking->prompted &&
               asking->prompt != PB_PROMPT_NONE) {
        asking->prompted = TRUE;
        check(task, asking->prompt);
    } else {
        g_task_return_int(task, to_response(answer, asking->prompted));
    }
}

static void asking_free(gpointer data)
{
    Asking *asking = data;

    g_object_unref(asking->details);
    g_free(asking->bus_name);
    g_free(asking);
}

void pb_question_ask_async(const PbQuestion *question, const PbSubject *subject, PbPrompt prompt,
                           GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data)
{
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, callback, data);
    const Asking asking = {
        .details = g_object_ref(question->details),
        .bus_name = g_strdup(subject->bus_name),
        .uid = subject->uid,
        .action = choose_action(question, subject->uid),
        .prompt = prompt == PB_PROMPT_DIALOG && !question->fits ? PB_PROMPT_NONE : prompt,
    };

    g_task_set_task_data(task, g_memdup2(&asking, sizeof asking), asking_free);
    check(task, PB_PROMPT_NONE);
}

PbResponse pb_question_ask_finish(GAsyncResult *result, GError **error)
{
    const gssize response = g_task_propagate_int(G_TASK(result), error);

    return response < 0 ? PB_RESPONSE_ERROR : (PbResponse)response;
}

PbAuthority pb_response_get_authority(PbResponse response)
{
    switch (response) {
    case PB_RESPONSE_RULE:
        return PB_AUTHORITY_RULE;
    case PB_RESPONSE_REMEMBERED:
        return PB_AUTHORITY_REMEMBERED;
    case PB_RESPONSE_HUMAN:
        return PB_AUTHORITY_HUMAN;
    case PB_RESPONSE_ERROR:
    case PB_RESPONSE_REFUSED:
    case PB_RESPONSE_CLOSED:
    case PB_RESPONSE_NO_AGENT:
    case PB_RESPONSE_TOO_LONG:
        break;
    }
    return PB_AUTHORITY_NONE;
}
