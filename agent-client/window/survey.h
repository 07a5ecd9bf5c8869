/* The jobs that this user may see, as they were at one moment. Plain data. */
#pragma once

#include "agent-client/connection/broker.h"

typedef enum {
    PB_SHELF_WAITING,
    PB_SHELF_RUNNING,
    PB_SHELF_GRANTS,
    PB_SHELF_HISTORY,
    PB_SHELF_COUNT,
} PbShelf;

typedef enum {
    PB_DAEMON_UNASKED,
    PB_DAEMON_ANSWERING,
    PB_DAEMON_FAILING,
    PB_DAEMON_STOPPED, /* or on its way out */
} PbDaemonPresence;

typedef struct {
    GPtrArray *shelves[PB_SHELF_COUNT]; /* PbSnapshot, in the order in which they are shown */
    gint64 time;                        /* when it was read, by g_get_real_time() */
    char *failure;                      /* the cause, for a daemon that is failing */
    guint session_seconds;
    PbDaemonPresence presence;
    gboolean is_whole; /* it has more than the jobs that wait */
    gboolean has_everyone;
    gboolean has_older;       /* the history is cut */
    gboolean predates_answer; /* of this window's, so it may show what that has settled */
} PbSurvey;

PbSurvey *pb_survey_new_empty(void);
void pb_survey_free(PbSurvey *survey);
void pb_survey_note_failure(PbSurvey *survey, const GError *error);

/* These two block. `unfinished` is what pb_survey_list_unfinished() gave for the last whole survey,
 * or NULL, which takes a search of the whole history. */
PbSurvey *pb_survey_read_waiting(PbConnection *broker);
PbSurvey *pb_survey_read_whole(PbConnection *broker, GHashTable *unfinished);

GHashTable *pb_survey_list_unfinished(const PbSurvey *survey);
