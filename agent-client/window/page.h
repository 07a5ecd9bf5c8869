/* One job, from its question to its undo. A page never turns to another job, and it approves only
 * the preview that it shows. */
#pragma once

#include "agent-client/window/board.h"

#include <adwaita.h>

#define PB_TYPE_PAGE (pb_page_get_type())
G_DECLARE_FINAL_TYPE(PbPage, pb_page, PB, PAGE, AdwBreakpointBin)

PbPage *pb_page_new(PbBoard *board, const char *job);
/* Before it is dropped. It then follows its job no longer. */
void pb_page_close(PbPage *page);

const char *pb_page_get_job(const PbPage *page);
/* FALSE once it has lost its job, which a new page may find again. */
gboolean pb_page_is_current(const PbPage *page);

/* Brings the time left up to date. */
void pb_page_tick(PbPage *page);
