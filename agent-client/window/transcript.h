/* The end of a job's output. It stays at the last line, unless the person has scrolled away. */
#pragma once

#include "base/states.h"

#include <gtk/gtk.h>

void pb_transcript_set_up(GtkTextView *view);

/* `skipped` is the number of bytes that are left out before `text`. */
void pb_transcript_append(GtkTextView *view, PbStream stream, const char *text, guint64 skipped);
