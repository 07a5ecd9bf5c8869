#include "api/cursor.h"

typedef enum {
    FIELD_STATES,
    FIELD_STEPS,
    FIELD_OUTPUT,
    FIELD_COUNT,
} Field;

char *pb_cursor_for_job(const PbJob *job)
{
    if (!job)
        return g_strdup("ended");

    const PbProgress progress = pb_job_get_progress(job);
    return g_strdup_printf("%u.%u.%" G_GUINT64_FORMAT, progress.states, progress.steps,
                           progress.output);
}

PbLag pb_cursor_measure_lag(const char *cursor, const PbJob *job, PbTopics topics)
{
    g_autofree char *present = pb_cursor_for_job(job);
    g_auto(GStrv) now = g_strsplit(present, ".", FIELD_COUNT);
    g_auto(GStrv) then = g_strsplit(cursor, ".", FIELD_COUNT);

    if (!job || g_strv_length(then) != FIELD_COUNT ||
        !g_str_equal(then[FIELD_STATES], now[FIELD_STATES]))
        return PB_LAG_STATE;
    if (((topics & PB_TOPIC_STEPS) && !g_str_equal(then[FIELD_STEPS], now[FIELD_STEPS])) ||
        ((topics & PB_TOPIC_OUTPUT) && !g_str_equal(then[FIELD_OUTPUT], now[FIELD_OUTPUT])))
        return PB_LAG_PROGRESS;
    return PB_LAG_NONE;
}

char *pb_cursor_for_pending(const GPtrArray *jobs)
{
    /* A reviewer must learn of a new daemon, which does not know them, though nothing waits. */
    static char *this_daemon;

    if (!this_daemon)
        this_daemon = g_uuid_string_random();

    g_autoptr(GString) questions = g_string_new(this_daemon);
    for (guint i = 0; i < jobs->len; i++)
        g_string_append_printf(questions, "%s.%u ", pb_job_get_id(jobs->pdata[i]),
                               pb_job_count_questions(jobs->pdata[i]));
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, questions->str, -1);
}
