#include "agent-client/terminal/question.h"

#include "agent-client/connection/broker.h"
#include "agent-client/connection/follow.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

enum {
    /* How long to say nothing of what usually passes by itself: a dialog turns to the console at
     * once without an agent, and this very process may be the requester that the job lacks. */
    NOTICE_MICROSECONDS = G_USEC_PER_SEC,
};

static void say_who_is_awaited(const PbSnapshot *snapshot, const char *host)
{
    const char *job = snapshot->job;
    g_autofree char *command = pb_report_awaited_command(snapshot, host);

    if (snapshot->is_later)
        pb_say(_("job %s has run in part, and its next steps are now filled in"), job);
    if (snapshot->lacks_requester)
        pb_say(_("job %s goes on only when its requester runs: %s"), job, command);
    else if (snapshot->dialog == PB_DIALOG_OPEN)
        pb_say(_("job %s waits for a person to answer the dialog, or to run: %s"), job, command);
    else if (snapshot->dialog == PB_DIALOG_WINDOW)
        pb_say(_("job %s waits for a person to answer in the review window, or to run: %s"), job,
               command);
    else if (snapshot->dialog == PB_DIALOG_TOO_LONG)
        pb_say(_("job %s is too long for a dialog, and waits for a person to run: %s"), job,
               command);
    else
        pb_say(_("job %s waits for a person to run: %s"), job, command);
}

/* Returns how long it is until there is something to say. */
static guint announce(PbQuestions *questions, const PbSnapshot *snapshot)
{
    const gint64 left = questions->since + NOTICE_MICROSECONDS - g_get_monotonic_time();

    if (questions->announced || !(snapshot->asks || snapshot->lacks_requester))
        return PB_FOLLOW_ON;
    if (left > 0 && (snapshot->dialog == PB_DIALOG_OPEN || snapshot->lacks_requester))
        return (guint)(left / G_TIME_SPAN_MILLISECOND) + 1;
    questions->announced = TRUE;
    say_who_is_awaited(snapshot, pb_connection_get_host(questions->broker));
    return PB_FOLLOW_ON;
}

/* Started only now, so that a plan which needs nobody does not pay for it. A job that is asked
 * about while it reads from the terminal could be sent the password. */
static void offer_terminal(PbQuestions *questions, const PbSnapshot *snapshot)
{
    if (questions->offered || !questions->may_prompt ||
        (questions->shares_input && (snapshot->may_ask_again || snapshot->is_later)))
        return;
    questions->offered = TRUE;
    g_clear_pointer(&questions->agent, pb_tty_agent_stop);
    questions->agent = pb_tty_agent_start();
    if (questions->agent)
        pb_broker_ask(questions->broker, snapshot->job, NULL);
}

/* An agent whose question was decided elsewhere still prompts for it, and must go. Any other may
 * have the next question already, which its end would refuse. */
static void turn_to(PbQuestions *questions, const PbSnapshot *snapshot)
{
    const gboolean is_free =
        snapshot->dialog_approved >= questions->number || questions->dialog == PB_DIALOG_TOO_LONG ||
        questions->dialog == PB_DIALOG_WINDOW || questions->dialog == PB_DIALOG_POLICY;

    if (!is_free || !snapshot->may_ask_again)
        g_clear_pointer(&questions->agent, pb_tty_agent_stop);
    questions->number = snapshot->question;
    questions->lacks_requester = snapshot->lacks_requester;
    questions->since = g_get_monotonic_time();
    questions->announced = questions->offered = FALSE;
}

static void ask_to_confirm(PbQuestions *questions, const PbSnapshot *snapshot)
{
    g_autofree char *command = NULL;

    if (!snapshot->awaits_confirmation || questions->asked_to_confirm)
        return;
    questions->asked_to_confirm = TRUE;
    command =
        pb_report_command("confirm", snapshot->job, pb_connection_get_host(questions->broker));
    pb_say(_("job %s is rolled back in %d s, unless you check its work and run: %s"), snapshot->job,
           (int)snapshot->confirm_expires_in, command);
}

guint pb_questions_hear(PbQuestions *questions, const PbSnapshot *snapshot)
{
    guint patience;

    if (snapshot->question != questions->number ||
        snapshot->lacks_requester != questions->lacks_requester)
        turn_to(questions, snapshot);
    questions->dialog = snapshot->dialog;
    ask_to_confirm(questions, snapshot);
    patience = announce(questions, snapshot);
    if (snapshot->dialog == PB_DIALOG_NO_AGENT)
        offer_terminal(questions, snapshot);
    return patience;
}

void pb_questions_end(PbQuestions *questions, const PbSnapshot *last)
{
    /* Once the requester has left, the end of its agent is no answer. */
    if (questions->agent && last && !pb_snapshot_has_ended(last))
        pb_connection_close(questions->broker);
    g_clear_pointer(&questions->agent, pb_tty_agent_stop);
}
