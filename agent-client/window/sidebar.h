/* The list of jobs, under a heading for each shelf. A job keeps its row as it moves between them,
 * and so the keyboard stays where it was. */
#pragma once

#include "agent-client/window/survey.h"

#include <gtk/gtk.h>

/* Activating a row opens its job, by the action app.open-job. */
void pb_sidebar_set_up(GtkListBox *list);

/* `shown` is the job to mark, or NULL. */
void pb_sidebar_update(GtkListBox *list, const PbSurvey *survey, const char *shown);
