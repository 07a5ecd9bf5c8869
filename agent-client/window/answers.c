#include "agent-client/window/answers.h"

#include "agent-client/connection/submit.h"
#include "agent-client/request/grant.h"
#include "agent-client/request/prepare.h"
#include "agent-client/request/undo.h"
#include "agent-client/window/trip.h"
#include "base/lookup.h"

#include <glib/gi18n.h>

typedef struct {
    PbTrip trip;
    PbDeedKind kind;
    guint seconds;
    char *job;
    PbRows *rows;
    gint64 question;
    char *sentence;
    PbBoard *board;
    GObject *owner;
    PbDeedFunc done;
    PbDeedResult result;
} Answer;

static void approve(Answer *answer, GError **error)
{
    pb_broker_approve(answer->trip.broker, answer->job, answer->rows, answer->trip.cancellable,
                      error);
}

static gboolean approve_grant(const char *grant, const PbPreview *preview, gpointer data,
                              GError **error)
{
    const PbTrip *trip = data;

    return pb_broker_approve(trip->broker, grant, preview->rows, trip->cancellable, error);
}

static void give_grant(Answer *answer, GError **error)
{
    PbConnection *broker = answer->trip.broker;
    const PbGiver giver = {approve_grant, &answer->trip, answer->trip.cancellable};
    g_autofree char *grant = pb_grant_give(broker, answer->job, answer->seconds, &giver, error);
    g_autoptr(PbSnapshot) job = grant ? pb_broker_read_job(broker, answer->job, error) : NULL;

    if (job && job->asks && (job->is_later ? job->question : 0) == answer->question)
        approve(answer, error);
}

static void undo(Answer *answer, GError **error)
{
    PbConnection *broker = answer->trip.broker;
    g_auto(PbInput) input = {.reason = g_strdup_printf("undo job %s", answer->job)};
    g_autoptr(PbDraft) draft = pb_undo_prepare(broker, answer->job, &input, error)
                                   ? pb_prepare_draft(broker, &input, error)
                                   : NULL;
    g_autoptr(PbPreview) preview = draft ? pb_broker_check(broker, draft->request, error) : NULL;

    if (preview && preview->decision == PB_DECISION_ALLOW && answer->kind == PB_DEED_UNDO)
        answer->result.unasked_undo = g_steal_pointer(&preview);
    else if (preview)
        answer->result.undo_job = pb_submit_request(broker, draft->request, NULL, error);
}

static void unlock(const PbTrip *trip, GError **error)
{
    PbSessionOutcome outcome = PB_SESSION_UNAVAILABLE;
    gboolean granted = FALSE;

    if (pb_broker_suggests_session() &&
        !pb_broker_open_session(trip->broker, &outcome, trip->cancellable, error))
        return;
    if (outcome != PB_SESSION_REFUSED &&
        !pb_broker_review(trip->broker, &granted, trip->cancellable, error))
        return;
    if (!granted)
        pb_fail(error, PB_ERROR_ACCESS_DENIED,
                _("you were not authorized to see other users' jobs"));
}

static void work(PbTrip *trip)
{
    Answer *answer = (Answer *)trip;
    GError **error = &trip->error;

    switch (answer->kind) {
    case PB_DEED_APPROVE:
        approve(answer, error);
        break;
    case PB_DEED_GRANT:
        give_grant(answer, error);
        break;
    case PB_DEED_DENY:
        pb_broker_deny(trip->broker, answer->job, answer->sentence, error);
        break;
    case PB_DEED_CANCEL:
        pb_broker_cancel(trip->broker, answer->job, error);
        break;
    case PB_DEED_CONFIRM:
        pb_broker_confirm(trip->broker, answer->job, error);
        break;
    case PB_DEED_UNDO:
    case PB_DEED_UNDO_ANYWAY:
        undo(answer, error);
        break;
    case PB_DEED_READ_PRIVATE:
        answer->result.changes =
            pb_broker_read_changes(trip->broker, answer->job, TRUE, trip->cancellable, error);
        break;
    case PB_DEED_UNLOCK:
        unlock(trip, error);
        break;
    case PB_DEED_LOCK:
        pb_broker_close_session(trip->broker);
        break;
    }
}

static void on_done(PbTrip *trip)
{
    Answer *answer = (Answer *)trip;

    answer->result.error = trip->error;
    answer->done(answer->owner, &answer->result);
    pb_board_note_answer(answer->board);
}

static void clear_answer(PbTrip *trip)
{
    Answer *answer = (Answer *)trip;

    g_application_unmark_busy(g_application_get_default());
    g_clear_pointer(&answer->rows, pb_rows_free);
    g_clear_pointer(&answer->result.unasked_undo, pb_preview_free);
    g_clear_pointer(&answer->result.changes, json_object_unref);
    g_free(answer->result.undo_job);
    g_free(answer->sentence);
    g_free(answer->job);
    g_object_unref(answer->owner);
}

void pb_answers_carry_out(PbBoard *board, const PbDeed *deed, GObject *owner, PbDeedFunc done)
{
    static const PbTripKind KIND = {work, on_done, clear_answer};
    const Answer answer = {
        .kind = deed->kind,
        .seconds = deed->seconds,
        .job = g_strdup(deed->job),
        .rows = deed->shown ? pb_rows_from_preview(deed->shown->json) : NULL,
        .question = deed->shown ? pb_lookup_int(deed->shown->json, "question", 0) : 0,
        .sentence = g_strdup(deed->sentence),
        .board = board,
        .owner = g_object_ref(owner),
        .done = done,
    };

    g_application_mark_busy(g_application_get_default());
    pb_trip_start(g_memdup2(&answer, sizeof answer), &KIND, pb_board_get_broker(board),
                  pb_board_get_cancellable(board));
}
