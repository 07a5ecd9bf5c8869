/* The window: the list of jobs beside the page of one. It leaves a page only when the person asks,
 * so no plan takes the place of the one that is being read. */
#pragma once

#include "agent-client/window/board.h"

#include <adwaita.h>

#define PB_TYPE_FRAME (pb_frame_get_type())
G_DECLARE_FINAL_TYPE(PbFrame, pb_frame, PB, FRAME, AdwApplicationWindow)

PbFrame *pb_frame_new(GtkApplication *application, PbBoard *board);

/* After a change of the board. */
void pb_frame_update(PbFrame *frame);

void pb_frame_open_job(PbFrame *frame, const char *job);

/* The job that the person is looking at now, or NULL. */
const char *pb_frame_get_job_in_view(PbFrame *frame);
