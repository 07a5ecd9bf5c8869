#include "agent-client/console/review.h"

#include "agent-client/connection/follow.h"
#include "agent-client/console/shortcuts.h"
#include "agent-client/console/terminal.h"
#include "agent-client/request/grant.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/verdicts.h"
#include "base/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

typedef struct {
    PbAccess *access;
    PbConnection *broker;
    const char *job;
    gboolean persist;
    guint number; /* the question's */
    gboolean is_later;
    const PbPreview *preview;
    PbSnapshot *result; /* the latest; NULL when the broker did not give it */
    PbOpenQuestion question;
    GCancellable *closed; /* ends the thread that follows the job */
    gboolean read_whole;
    gboolean over;
    PbReviewOutcome outcome;
} Review;

static void finish(Review *review, PbReviewOutcome outcome)
{
    review->over = TRUE;
    review->outcome = outcome;
}

static gboolean has_question(const Review *review, const PbSnapshot *snapshot)
{
    return snapshot->question == review->number && snapshot->is_later == review->is_later;
}

static gboolean is_pending(gpointer data)
{
    Review *review = data;

    g_clear_pointer(&review->result, pb_snapshot_free);
    review->result = pb_broker_read_job(review->broker, review->job, NULL);
    return review->result && has_question(review, review->result);
}

static guint hear(const PbSnapshot *snapshot, gpointer review)
{
    return has_question(review, snapshot) ? PB_FOLLOW_ON : PB_FOLLOW_STOP;
}

/* In a thread, while the main one waits for the keyboard. */
static gpointer follow_while_pending(gpointer data)
{
    const Review *review = data;
    G_GNUC_UNUSED g_autoptr(PbSnapshot) last =
        pb_follow_job(review->broker, review->job,
                      &(PbFollower){hear, data, .cancellable = review->closed}, NULL);

    g_cancellable_cancel(review->question.doubted);
    return NULL;
}

static const char *name_fate(const PbSnapshot *result, gboolean is_later)
{
    if (!result)
        return _("the broker has lost it");
    if (is_later && !pb_snapshot_has_ended(result))
        return _("its question was decided elsewhere, or ran out of time");
    if (result->authorized && !is_later && result->error != PB_ERROR_LATER_REFUSED)
        return _("it was approved elsewhere");
    return result->error ? result->error_name : result->state_name;
}

static void finish_overtaken(Review *review)
{
    (void)fflush(stdout);
    pb_say(_("job %s is no longer pending: %s"), review->job,
           name_fate(review->result, review->is_later));
    finish(review, PB_REVIEW_OVERTAKEN);
}

static gboolean was_answered(Review *review, PbTerminalEvent event)
{
    if (event == PB_TERMINAL_OBSOLETE)
        finish_overtaken(review);
    else if (event == PB_TERMINAL_CLOSED)
        finish(review, PB_REVIEW_QUIT);
    return event == PB_TERMINAL_ANSWERED;
}

/* Takes `sentence`, which may be NULL. */
static void add_sentence(PbView *view, char *sentence)
{
    if (sentence)
        pb_view_add_line(view, PB_STYLE_PLAIN, "%s", sentence);
    g_free(sentence);
}

static PbView *make_view(const Review *review)
{
    const PbPreview *preview = review->preview;
    g_autofree char *time_left = pb_view_format_seconds(review->result->expires_in);
    PbView *view = pb_view_new_for_stdout();
    guint session_seconds = 0;

    pb_view_add_gap(view);
    pb_view_add_line(view, PB_STYLE_HEADING,
                     preview->is_grant ? _("%s (uid %u, pid %d) asks for a grant on %s")
                                       : _("%s (uid %u, pid %d) asks to run this on %s"),
                     preview->requester, preview->requester_uid, preview->requester_pid,
                     g_get_host_name());
    pb_view_add_line(view, PB_STYLE_PLAIN,
                     review->is_later ? _("Job %s, which has run in part; %s left to answer")
                                      : _("Job %s, %s left to answer"),
                     review->job, time_left);
    pb_view_add_preview(view, preview);
    add_sentence(view, pb_verdicts_tell_needs(preview));
    pb_view_add_gap(view);
    add_sentence(view, pb_access_tell_session(review->access, &session_seconds));
    pb_shortcuts_explain_grant(view, preview);
    return view;
}

static void show_plan(Review *review, const char *unused)
{
    g_autoptr(PbView) view = make_view(review);
    gboolean whole;

    if (!was_answered(review, pb_terminal_page(&review->question, pb_view_get_lines(view), &whole)))
        return;
    review->read_whole |= whole;
    if (!whole)
        puts(_("\nThe plan goes on beyond this point."));
    puts(_("y approves, n [SENTENCE] denies, s skips, r shows the plan again, q quits"));
}

static void on_refused_call(Review *review, const GError *error)
{
    if (pb_interrupt_get_signal() != 0) {
        finish(review, PB_REVIEW_QUIT);
    } else if (!is_pending(review)) {
        finish_overtaken(review);
    } else {
        pb_report_error(error);
        if (!review->persist)
            finish(review, PB_REVIEW_LEFT_PENDING);
    }
}

static gboolean has_read_whole(const Review *review)
{
    if (!review->read_whole)
        puts(_("You have not seen the whole plan; r shows it again."));
    return review->read_whole;
}

static void finish_approved(Review *review)
{
    printf(_("Job %s is approved.\n"), review->job);
    if (!review->persist && review->result && review->result->may_ask_again)
        puts(_("If it asks again, the same command shows that question."));
    finish(review, PB_REVIEW_DECIDED);
}

static void approve(Review *review, const char *unused)
{
    g_autoptr(GError) error = NULL;

    if (!has_read_whole(review))
        return;
    if (!pb_access_approve(review->access, review->job, review->preview, &error)) {
        on_refused_call(review, error);
        return;
    }
    finish_approved(review);
    pb_shortcuts_suggest_rule(review->broker, review->result, review->preview);
}

/* The grant lets the plan run too, unless that has more than plain steps. */
static void grant(Review *review, const char *time)
{
    g_autoptr(GError) error = NULL;
    guint seconds = 0;

    if (*time && !pb_grant_parse_time(time, &seconds, &error))
        pb_report_error(error);
    if (error || !has_read_whole(review))
        return;
    if (!pb_shortcuts_give_grant(review->access, review->job, seconds, &error))
        on_refused_call(review, error);
    else if (is_pending(review))
        approve(review, NULL);
    else if (review->result && *review->result->grant)
        finish_approved(review);
    else
        finish_overtaken(review);
}

static void lock(Review *review, const char *unused)
{
    guint seconds = 0;

    pb_broker_close_session(review->broker);

    g_autofree char *session = pb_access_tell_session(review->access, &seconds);
    puts(session ? session : _("There is no session to lock."));
}

static void deny(Review *review, const char *sentence)
{
    g_autoptr(GError) error = NULL;

    if (pb_broker_deny(review->broker, review->job, sentence, &error)) {
        printf(review->is_later ? _("Job %s is denied the rest; only its cleanups still run.\n")
                                : _("Job %s is denied.\n"),
               review->job);
        finish(review, PB_REVIEW_DECIDED);
    } else {
        on_refused_call(review, error);
    }
}

static void skip(Review *review, const char *unused)
{
    printf(_("Job %s stays pending.\n"), review->job);
    finish(review, PB_REVIEW_LEFT_PENDING);
}

static void quit(Review *review, const char *unused)
{
    finish(review, PB_REVIEW_QUIT);
}

static void obey(Review *review, const char *answer)
{
    static const struct {
        const char *word;
        void (*act)(Review *review, const char *sentence);
    } ANSWERS[] = {
        {"y", approve}, {"yes", approve}, {"n", deny},      {"no", deny},   {"", deny},
        {"s", skip},    {"skip", skip},   {"r", show_plan}, {"q", quit},    {"quit", quit},
        {"g", grant},   {"grant", grant}, {"l", lock},      {"lock", lock},
    };
    static const char SEPARATORS[] = " \t,:;.";
    g_autofree char *word = g_ascii_strdown(answer, (gssize)strcspn(answer, SEPARATORS));
    const char *sentence = answer + strlen(word) + strspn(answer + strlen(word), SEPARATORS);

    for (gsize i = 0; i < G_N_ELEMENTS(ANSWERS); i++) {
        /* "yes, but not step 3" is not an approval. */
        if (g_str_equal(word, ANSWERS[i].word) &&
            (!*sentence || ANSWERS[i].act == deny || ANSWERS[i].act == grant)) {
            ANSWERS[i].act(review, sentence);
            return;
        }
    }
    puts(_("Answer y, g, n, s, r, l or q. Only n takes a sentence, and g a time."));
}

static void converse(Review *review)
{
    g_autofree char *prompt =
        g_strdup_printf(_("Approve job %s of %s? [y/N] "), review->job, review->preview->requester);
    g_autofree char *printable = pb_text_printable(prompt);
    GThread *follower = g_thread_new("follower", follow_while_pending, review);

    show_plan(review, NULL);
    while (!review->over) {
        g_autofree char *answer = NULL;

        if (was_answered(review, pb_terminal_ask(&review->question, printable, &answer)))
            obey(review, answer);
    }
    g_cancellable_cancel(review->closed);
    g_thread_join(follower);
}

static void finish_unasked(Review *review)
{
    const PbSnapshot *result = review->result;
    g_autofree char *command = pb_report_command("wait", review->job, NULL);

    if (result && result->lacks_requester)
        pb_say(_("job %s has no question yet: it goes on only when %s runs: %s"), review->job,
               result->requester, command);
    else if (result && result->may_ask_again && !pb_snapshot_has_ended(result))
        pb_say(
            _("job %s is running, and has no question now; \"planctl approve\" waits for the next"),
            review->job);
    else
        finish_overtaken(review);
    finish(review, PB_REVIEW_OVERTAKEN);
}

PbReviewOutcome pb_review_job(PbAccess *access, const char *job, gboolean persist, guint *question)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbPreview) preview = NULL;
    g_autoptr(GCancellable) doubted = g_cancellable_new();
    g_autoptr(GCancellable) closed = g_cancellable_new();
    PbConnection *broker = access->broker;
    Review review = {access,  broker,           job,
                     persist, .closed = closed, .outcome = PB_REVIEW_LEFT_PENDING};

    review.result = pb_broker_read_job(broker, job, NULL);
    review.number = *question = review.result ? review.result->question : 0;
    review.is_later = review.result && review.result->is_later;
    review.question = (PbOpenQuestion){is_pending, &review, doubted};
    /* The preview is this question's if the question stands both before and after it is read. */
    review.preview = preview = review.number ? pb_broker_describe(broker, job, &error) : NULL;
    if (!review.number)
        finish_unasked(&review);
    else if (!is_pending(&review))
        finish_overtaken(&review);
    else if (!preview)
        pb_report_error(error);
    else
        converse(&review);
    g_clear_pointer(&review.result, pb_snapshot_free);
    return review.outcome;
}
