#include "agent-client/window/survey.h"

#include "base/lookup.h"

#include <string.h>

#define MAX_HISTORY "100"

PbSurvey *pb_survey_new_empty(void)
{
    PbSurvey *survey = g_new0(PbSurvey, 1);

    for (PbShelf shelf = 0; shelf < PB_SHELF_COUNT; shelf++)
        survey->shelves[shelf] = g_ptr_array_new_with_free_func((GDestroyNotify)pb_snapshot_free);
    survey->time = g_get_real_time();
    return survey;
}

void pb_survey_free(PbSurvey *survey)
{
    for (PbShelf shelf = 0; shelf < PB_SHELF_COUNT; shelf++)
        g_ptr_array_unref(survey->shelves[shelf]);
    g_free(survey->failure);
    g_free(survey);
}

void pb_survey_note_failure(PbSurvey *survey, const GError *error)
{
    survey->failure = g_strdup(error->message);
    survey->presence = g_error_matches(error, PB_ERROR, PB_ERROR_RESTARTING) ? PB_DAEMON_STOPPED
                                                                             : PB_DAEMON_FAILING;
}

static void fill(PbSurvey *survey, PbShelf shelf, PbConnection *broker,
                 GPtrArray *(*list)(PbConnection *broker, GError **error))
{
    g_autoptr(GError) error = NULL;
    GPtrArray *jobs = survey->presence != PB_DAEMON_ANSWERING ? NULL : list(broker, &error);

    if (jobs)
        g_ptr_array_extend_and_steal(survey->shelves[shelf], jobs);
    if (error)
        pb_survey_note_failure(survey, error);
}

PbSurvey *pb_survey_read_waiting(PbConnection *broker)
{
    PbSurvey *survey = pb_survey_new_empty();

    survey->presence = PB_DAEMON_ANSWERING;
    fill(survey, PB_SHELF_WAITING, broker, pb_broker_read_pending);
    return survey;
}

static gboolean is_job(gconstpointer snapshot, gconstpointer job)
{
    return g_str_equal(((const PbSnapshot *)snapshot)->job, job);
}

static gboolean is_shelved(const PbSurvey *survey, const char *job)
{
    return g_ptr_array_find_with_equal_func(survey->shelves[PB_SHELF_WAITING], job, is_job, NULL) ||
           g_ptr_array_find_with_equal_func(survey->shelves[PB_SHELF_GRANTS], job, is_job, NULL);
}

static void sort_history(PbSurvey *survey, JsonObject *history, GHashTable *unfinished)
{
    g_autoptr(GPtrArray) jobs = pb_lookup_objects(history, "jobs");

    for (guint i = 0; i < jobs->len; i++) {
        g_autoptr(PbSnapshot) job = pb_snapshot_new(jobs->pdata[i]);

        if (!pb_snapshot_has_ended(job)) {
            g_hash_table_add(unfinished, g_strdup(job->job));
        } else if (!is_shelved(survey, job->job)) {
            g_hash_table_remove(unfinished, job->job);
            g_ptr_array_add(survey->shelves[PB_SHELF_HISTORY], g_steal_pointer(&job));
        }
    }
}

static int compare_ages(gconstpointer one, gconstpointer other)
{
    const PbSnapshot *first = *(const PbSnapshot *const *)one;
    const PbSnapshot *second = *(const PbSnapshot *const *)other;

    return first->created != second->created ? (first->created < second->created ? -1 : 1)
                                             : strcmp(first->job, second->job);
}

/* Each may have moved on since the lists were read. */
static void shelve_unfinished(PbSurvey *survey, PbConnection *broker, GHashTable *unfinished)
{
    g_autofree gpointer *ids = g_hash_table_get_keys_as_array(unfinished, NULL);

    for (gsize i = 0; ids[i]; i++) {
        PbSnapshot *job =
            is_shelved(survey, ids[i]) ? NULL : pb_broker_read_job(broker, ids[i], NULL);

        if (job && pb_snapshot_has_ended(job))
            g_ptr_array_insert(survey->shelves[PB_SHELF_HISTORY], 0, job);
        else if (job)
            g_ptr_array_add(survey->shelves[job->asks ? PB_SHELF_WAITING : PB_SHELF_RUNNING], job);
    }
    g_ptr_array_sort(survey->shelves[PB_SHELF_RUNNING], compare_ages);
}

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* A user who has all the jobs that they may have gets no history, and must still see the rest. */
static void read_history(PbSurvey *survey, PbConnection *broker, GHashTable *known)
{
    g_autoptr(GHashTable) unfinished = known ? g_hash_table_ref(known) : new_set();
    g_autoptr(JsonObject) running =
        known ? NULL : pb_broker_read_history(broker, "{\"states\":[\"running\"]}", NULL);
    g_autoptr(JsonObject) newest =
        pb_broker_read_history(broker, "{\"limit\":" MAX_HISTORY "}", NULL);

    sort_history(survey, running, unfinished);
    sort_history(survey, newest, unfinished);
    shelve_unfinished(survey, broker, unfinished);
    survey->has_everyone = pb_lookup_is_true(newest, "everyone", FALSE);
    survey->has_older = !pb_lookup_is_true(newest, "complete", FALSE);
}

PbSurvey *pb_survey_read_whole(PbConnection *broker, GHashTable *unfinished)
{
    PbSurvey *survey = pb_survey_read_waiting(broker);

    fill(survey, PB_SHELF_GRANTS, broker, pb_broker_read_grants);
    if (survey->presence != PB_DAEMON_ANSWERING)
        return survey;
    read_history(survey, broker, unfinished);
    survey->session_seconds = pb_broker_count_session_seconds(broker);
    survey->is_whole = TRUE;
    return survey;
}

GHashTable *pb_survey_list_unfinished(const PbSurvey *survey)
{
    GHashTable *ids = new_set();

    for (PbShelf shelf = PB_SHELF_WAITING; shelf <= PB_SHELF_RUNNING; shelf++) {
        for (guint i = 0; i < survey->shelves[shelf]->len; i++)
            g_hash_table_add(ids, g_strdup(((PbSnapshot *)survey->shelves[shelf]->pdata[i])->job));
    }
    return ids;
}
