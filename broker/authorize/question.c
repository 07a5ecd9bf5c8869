#include "authorize/question.h"

#include "authorize/details.h"
#include "plan/bound/scope.h"
#include "plan/show/dialog.h"

#define OWN_PLAN_ACTION "org.planbroker.approve-own-plan"

struct PbQuestion {
    /* PolkitDetails. A grant has one more for each of its identities, the requester's too, so that
     * a rule about the plans of exactly that one holds for it. */
    GPtrArray *details;
    uid_t requester;
    gboolean escalated;
    gboolean is_grant;
    gboolean fits;
};

typedef enum {
    GATE_FULL,
    GATE_VETO,    /* only its "no" counts */
    GATE_SESSION, /* the same, and that only keeps the session from covering the question */
} GateKind;

typedef struct {
    const char *action;
    PolkitDetails *details;
    GateKind kind;
} Gate;

/* Every gate is tried without a prompt: only so can a rule's answer be told from a person's. Any
 * "no" but a session's closes the question. The first gate that wants a password then gets the one
 * prompt. */
typedef struct {
    GPtrArray *details;
    char *bus_name;
    uid_t uid;
    GArray *gates;
    guint next;
    const Gate *challenger;
    gboolean remembered;
    PbPrompt prompt;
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

static void add_users(PbQuestion *question, const PbPlan *grant, const char *digest,
                      PbDialogText message, const char *users)
{
    PolkitDetails *details = pb_details_for_question(grant, NULL, digest, message);

    polkit_details_insert(details, "users", users);
    g_ptr_array_add(question->details, details);
}

/* A plan with another group lists both names, and a rule against the account holds too. */
static void add_identities(PbQuestion *question, const PbPlan *grant, const char *digest,
                           PbDialogText message)
{
    g_autoptr(GPtrArray) accounts = pb_scope_list_accounts(grant);

    for (guint i = 0; i < accounts->len; i++) {
        const PbAccount *account = accounts->pdata[i];
        g_autofree char *both = g_strjoin(" ", account->user, account->name, NULL);

        add_users(question, grant, digest, message, account->user);
        if (account->group)
            add_users(question, grant, digest, message, both);
    }
}

PbQuestion *pb_question_new(const PbPlan *plan, const PbSequel *sequel, const PbPolicy *policy,
                            const char *digest)
{
    const PbPlan *checked = sequel ? sequel->filled : plan;
    const PbGrantTerms *grant = pb_plan_get_grant(plan);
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
    for (guint i = 0; i < pb_plan_count_restores(checked); i++)
        question->escalated |= policy->restores[i].decision != PB_DECISION_ALLOW &&
                               pb_plan_get_restore(checked, i)->escalated;

    const PbNeeds needs = {steps, files, sequel};
    g_autofree char *english = pb_dialog_render(plan, &needs, &question->fits);
    /* Where there is a translation, it is the text that must fit. */
    g_autofree char *translated = pb_dialog_translate(plan, &needs, &question->fits);
    const PbDialogText message = {english, translated};

    question->details = g_ptr_array_new_with_free_func(g_object_unref);
    g_ptr_array_add(question->details, pb_details_for_question(plan, sequel, digest, message));
    if (grant)
        add_identities(question, plan, digest, message);
    question->is_grant = grant != NULL;
    question->escalated |= question->is_grant;
    question->requester = pb_plan_get_requester(plan)->uid;
    return question;
}

void pb_question_free(PbQuestion *question)
{
    g_ptr_array_unref(question->details);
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
    return question->escalated ? "org.planbroker.approve-plan" : OWN_PLAN_ACTION;
}

static void check(GTask *task, Gate gate, PbPrompt prompt, GAsyncReadyCallback callback)
{
    const Asking *asking = g_task_get_task_data(task);

    pb_polkit_check_async(&(PbSubject){asking->bus_name, asking->uid}, gate.action, gate.details,
                          prompt, g_task_get_cancellable(task), callback, g_object_ref(task));
}

/* PB_ANSWER_NONE if polkit failed, which ends the task. */
static PbAnswer take_answer(GTask *task, GAsyncResult *result)
{
    GError *error = NULL;
    const PbAnswer answer = pb_polkit_check_finish(result, &error);

    if (error)
        g_task_return_error(task, error);
    return answer;
}

static void on_prompted(GObject *source, GAsyncResult *result, gpointer data)
{
    static const PbResponse RESPONSES[] = {
        [PB_ANSWER_YES] = PB_RESPONSE_HUMAN,
        /* The answer that starts polkit's cache is still a person's. */
        [PB_ANSWER_REMEMBERED] = PB_RESPONSE_HUMAN,
        [PB_ANSWER_CHALLENGE] = PB_RESPONSE_NO_AGENT,
        [PB_ANSWER_NO] = PB_RESPONSE_REFUSED,
    };
    g_autoptr(GTask) task = data;
    const PbAnswer answer = take_answer(task, result);

    if (answer != PB_ANSWER_NONE)
        g_task_return_int(task, RESPONSES[answer]);
}

static void ask_for_password(GTask *task)
{
    const Asking *asking = g_task_get_task_data(task);

    if (asking->prompt == PB_PROMPT_NONE)
        g_task_return_int(task, PB_RESPONSE_TOO_LONG);
    else
        check(task, *asking->challenger, asking->prompt, on_prompted);
}

static void on_gate_tried(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(GTask) task = data;
    Asking *asking = g_task_get_task_data(task);
    const PbAnswer answer = take_answer(task, result);
    const Gate *gate = &g_array_index(asking->gates, Gate, asking->next++);

    if (answer == PB_ANSWER_NONE)
        return;
    asking->remembered |= gate->kind == GATE_FULL && answer == PB_ANSWER_REMEMBERED;
    if (gate->kind == GATE_FULL && answer == PB_ANSWER_CHALLENGE && !asking->challenger)
        asking->challenger = gate;
    if (gate->kind == GATE_SESSION && answer == PB_ANSWER_NO) {
        ask_for_password(task);
        return;
    }
    if (answer == PB_ANSWER_NO)
        g_task_return_int(task, PB_RESPONSE_CLOSED);
    else if (asking->next < asking->gates->len &&
             (gate[1].kind != GATE_SESSION || asking->challenger))
        check(task, gate[1], PB_PROMPT_NONE, on_gate_tried);
    else if (!asking->challenger)
        g_task_return_int(task, asking->remembered ? PB_RESPONSE_REMEMBERED : PB_RESPONSE_RULE);
    else if (gate->kind == GATE_SESSION)
        g_task_return_int(task, PB_RESPONSE_SESSION);
    else
        ask_for_password(task);
}

static void asking_free(gpointer data)
{
    Asking *asking = data;

    g_ptr_array_unref(asking->details);
    g_array_unref(asking->gates);
    g_free(asking->bus_name);
    g_free(asking);
}

static void add_gates(GArray *gates, const PbQuestion *question, const char *action, GateKind kind)
{
    for (guint i = 0; i < question->details->len; i++) {
        const Gate gate = {action, question->details->pdata[i], kind};

        g_array_append_val(gates, gate);
    }
}

/* Whoever may not approve a plan cannot give a grant that would cover it. A session's gates come
 * last, and are tried only where a password is due. */
static GArray *list_gates(const PbQuestion *question, const PbPeer *answerer)
{
    const uid_t uid = pb_peer_get_subject(answerer).uid;
    const Gate granting = {PB_ACTION_IDS[PB_ACTION_GRANT], question->details->pdata[0]};
    GArray *gates = g_array_new(FALSE, FALSE, sizeof(Gate));

    if (question->is_grant)
        g_array_append_val(gates, granting);
    add_gates(gates, question, choose_action(question, uid), GATE_FULL);
    if (uid == question->requester && question->is_grant)
        add_gates(gates, question, OWN_PLAN_ACTION, GATE_VETO);
    if (uid != question->requester && pb_peer_count_session_seconds(answerer) > 0)
        add_gates(gates, question, PB_SESSION_ACTION, GATE_SESSION);
    return gates;
}

void pb_question_ask_async(const PbQuestion *question, const PbPeer *answerer, PbPrompt prompt,
                           GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data)
{
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, callback, data);
    const PbSubject subject = pb_peer_get_subject(answerer);
    const Asking asking = {
        .details = g_ptr_array_ref(question->details),
        .bus_name = g_strdup(subject.bus_name),
        .uid = subject.uid,
        .gates = list_gates(question, answerer),
        .prompt = prompt == PB_PROMPT_DIALOG && !question->fits ? PB_PROMPT_NONE : prompt,
    };

    g_task_set_task_data(task, g_memdup2(&asking, sizeof asking), asking_free);
    check(task, g_array_index(asking.gates, Gate, 0), PB_PROMPT_NONE, on_gate_tried);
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
    case PB_RESPONSE_SESSION:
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
