#include "agent-client/window/board.h"

#include "agent-client/connection/bell.h"
#include "agent-client/connection/follow.h"
#include "agent-client/window/trip.h"
#include "base/lookup.h"

enum {
    GAP_MILLISECONDS = 250, /* between two surveys, however much happens */
    RETRY_MILLISECONDS = 1000,
    MAX_LOOKOUTS = 32, /* the bus allows a connection 128 open calls */
};

struct PbBoard {
    void (*changed)(gpointer data);
    gpointer data;
    PbBell *bell;
    PbConnection *resting; /* it stays, or the broker would take a question from the window */
    PbConnection *broker;  /* that one, unless the board is open */
    GCancellable *cancellable;
    GHashTable *lookouts; /* the jobs that have one */
    PbSurvey *survey;
    guint timer;
    gboolean is_open;
    gboolean daemon_runs;
    gboolean may_start; /* the next reading may start a daemon */
    gboolean is_reading;
    gboolean is_stale;     /* something has happened since that reading began */
    gboolean was_answered; /* this window's answer, that is */
    gboolean has_feed;
};

typedef struct {
    PbTrip trip;
    PbBoard *board;
    GHashTable *unfinished; /* or NULL */
    PbSurvey *survey;
    gboolean wants_all;
    gboolean wants_feed;
    gboolean may_start;
} Reading;

/* Waits for one job's next change. */
typedef struct {
    PbTrip trip;
    PbBoard *board;
    PbSnapshot *known;
} Lookout;

typedef struct {
    PbTrip trip;
    PbBoard *board;
} Feed;

/* Takes `survey`. */
static void put_up(PbBoard *board, PbSurvey *survey)
{
    pb_survey_free(board->survey);
    board->survey = survey;
    board->changed(board->data);
}

static void read_survey(PbTrip *trip)
{
    Reading *reading = (Reading *)trip;

    if (reading->may_start && !pb_connection_wake(trip->broker, &trip->error)) {
        reading->survey = pb_survey_new_empty();
        pb_survey_note_failure(reading->survey, trip->error);
        return;
    }

    /* The feed begins first, so that it has all that the lists miss. */
    G_GNUC_UNUSED g_autoptr(JsonObject) begun =
        reading->wants_feed ? pb_broker_read_news(trip->broker, 0, NULL, NULL) : NULL;

    reading->survey = reading->wants_all ? pb_survey_read_whole(trip->broker, reading->unfinished)
                                         : pb_survey_read_waiting(trip->broker);
}

static guint hear_job(const PbSnapshot *job, gpointer data)
{
    const PbSnapshot *known = data;

    return job->state == known->state && job->question == known->question &&
                   job->asks == known->asks && job->dialog == known->dialog &&
                   job->awaits_confirmation == known->awaits_confirmation
               ? PB_FOLLOW_ON
               : PB_FOLLOW_STOP;
}

static void look_out(PbTrip *trip)
{
    PbSnapshot *known = ((Lookout *)trip)->known;
    G_GNUC_UNUSED g_autoptr(PbSnapshot) last = pb_follow_job(
        trip->broker, known->job, &(PbFollower){hear_job, known, .cancellable = trip->cancellable},
        &trip->error);
}

static void on_job_changed(PbTrip *trip)
{
    const Lookout *lookout = (Lookout *)trip;

    g_hash_table_remove(lookout->board->lookouts, lookout->known->job);
    if (!trip->error)
        pb_board_refresh(lookout->board);
}

static void clear_lookout(PbTrip *trip)
{
    pb_snapshot_free(((Lookout *)trip)->known);
}

/* Neither the signal nor the feed tells when a question leaves its dialog, or when a job begins to
 * wait for a confirmation. Such a job keeps the daemon running anyway. */
static void post_lookouts(PbBoard *board, const GPtrArray *jobs)
{
    static const PbTripKind KIND = {look_out, on_job_changed, clear_lookout};

    for (guint i = 0; i < jobs->len && g_hash_table_size(board->lookouts) < MAX_LOOKOUTS; i++) {
        const PbSnapshot *job = jobs->pdata[i];

        if (g_hash_table_add(board->lookouts, g_strdup(job->job)))
            pb_trip_start(
                g_memdup2(&(Lookout){.board = board, pb_snapshot_new(job->json)}, sizeof(Lookout)),
                &KIND, board->broker, board->cancellable);
    }
}

static gboolean is_about_a_job(JsonObject *news)
{
    g_autoptr(GPtrArray) events = pb_lookup_objects(news, "events");
    gboolean found = pb_lookup_int(news, "missed", 0) > 0;

    for (guint i = 0; i < events->len; i++) {
        const char *event = pb_lookup_string(events->pdata[i], "event");

        found |= !g_str_has_prefix(event, "step-") && !g_str_has_prefix(event, "file-");
    }
    return found;
}

static void await_news(PbTrip *trip)
{
    for (;;) {
        g_autoptr(JsonObject) news =
            pb_broker_read_news(trip->broker, G_MAXINT, trip->cancellable, &trip->error);

        if (!news || is_about_a_job(news))
            return;
    }
}

static void on_timer(gpointer data)
{
    PbBoard *board = data;

    board->timer = 0;
    if (board->is_stale)
        pb_board_refresh(board);
}

static void follow_feed(PbBoard *board);

static void on_news(PbTrip *trip)
{
    PbBoard *board = ((Feed *)trip)->board;

    board->has_feed = FALSE;
    if (!trip->error)
        follow_feed(board);
    else if (!board->timer)
        board->timer = g_timeout_add_once(RETRY_MILLISECONDS, on_timer, board);
    pb_board_refresh(board);
}

static void follow_feed(PbBoard *board)
{
    static const PbTripKind KIND = {await_news, on_news};

    board->has_feed = TRUE;
    pb_trip_start(g_memdup2(&(Feed){.board = board}, sizeof(Feed)), &KIND, board->broker,
                  board->cancellable);
}

static void on_read(PbTrip *trip)
{
    Reading *reading = (Reading *)trip;
    PbBoard *board = reading->board;

    board->is_reading = FALSE;
    reading->survey->predates_answer = board->was_answered;
    /* It has met a daemon that was just leaving. */
    if (reading->may_start && reading->survey->presence == PB_DAEMON_STOPPED)
        board->may_start = board->is_stale = TRUE;
    post_lookouts(board, reading->survey->shelves[PB_SHELF_WAITING]);
    post_lookouts(board, reading->survey->shelves[PB_SHELF_RUNNING]);
    if (reading->wants_feed && reading->survey->presence == PB_DAEMON_ANSWERING)
        follow_feed(board);
    if (!board->timer)
        board->timer = g_timeout_add_once(GAP_MILLISECONDS, on_timer, board);
    put_up(board, g_steal_pointer(&reading->survey));
}

static void clear_reading(PbTrip *trip)
{
    Reading *reading = (Reading *)trip;

    g_clear_pointer(&reading->survey, pb_survey_free);
    g_clear_pointer(&reading->unfinished, g_hash_table_unref);
}

/* A daemon that could not work has said why before it left. */
static void note_absence(PbBoard *board)
{
    PbSurvey *survey = pb_survey_new_empty();

    survey->presence = PB_DAEMON_STOPPED;
    if (board->is_open && board->survey->presence == PB_DAEMON_FAILING)
        pb_survey_free(survey);
    else
        put_up(board, survey);
}

void pb_board_refresh(PbBoard *board)
{
    static const PbTripKind KIND = {read_survey, on_read, clear_reading};

    board->is_stale = board->is_reading || board->timer;
    if (board->is_stale)
        return;
    if (!board->daemon_runs && !board->may_start) {
        note_absence(board);
        return;
    }

    const Reading reading = {
        .board = board,
        .unfinished = board->survey->is_whole ? pb_survey_list_unfinished(board->survey) : NULL,
        .may_start = board->may_start,
        .wants_all = board->is_open,
        .wants_feed = board->is_open && !board->has_feed,
    };

    board->is_reading = TRUE;
    board->may_start = board->was_answered = FALSE;
    pb_trip_start(g_memdup2(&reading, sizeof reading), &KIND, board->broker, board->cancellable);
}

void pb_board_note_answer(PbBoard *board)
{
    board->survey->predates_answer = board->was_answered = TRUE;
    pb_board_refresh(board);
}

void pb_board_wake(PbBoard *board)
{
    board->may_start = TRUE;
    pb_board_refresh(board);
}

static void on_bell(gboolean daemon_runs, gpointer data)
{
    PbBoard *board = data;

    board->daemon_runs = daemon_runs;
    pb_board_refresh(board);
}

static void hang_up(PbBoard *board)
{
    g_cancellable_cancel(board->cancellable);
    g_clear_object(&board->cancellable);
    g_clear_pointer(&board->broker, pb_connection_unref);
    g_hash_table_remove_all(board->lookouts);
    board->is_reading = board->has_feed = board->survey->is_whole = FALSE;
}

void pb_board_set_open(PbBoard *board, gboolean is_open)
{
    hang_up(board);
    board->broker = is_open ? pb_connection_new_passive() : pb_connection_ref(board->resting);
    board->cancellable = g_cancellable_new();
    board->is_open = board->may_start = is_open;
    if (is_open && board->survey->presence == PB_DAEMON_STOPPED)
        board->survey->presence = PB_DAEMON_UNASKED;
    pb_board_refresh(board);
}

PbBoard *pb_board_new(void (*changed)(gpointer data), gpointer data)
{
    PbBoard *board = g_new(PbBoard, 1);

    *board = (PbBoard){changed, data, .resting = pb_connection_new_passive(),
                       .cancellable = g_cancellable_new(),
                       .lookouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    board->broker = pb_connection_ref(board->resting);
    board->survey = pb_survey_new_empty();
    board->bell = pb_bell_new(on_bell, board);
    return board;
}

void pb_board_free(PbBoard *board)
{
    hang_up(board);
    pb_bell_free(board->bell);
    pb_connection_unref(board->resting);
    g_clear_handle_id(&board->timer, g_source_remove);
    g_hash_table_unref(board->lookouts);
    pb_survey_free(board->survey);
    g_free(board);
}

const PbSurvey *pb_board_get_survey(const PbBoard *board)
{
    return board->survey;
}

PbConnection *pb_board_get_broker(const PbBoard *board)
{
    return board->broker;
}

GCancellable *pb_board_get_cancellable(const PbBoard *board)
{
    return board->cancellable;
}
