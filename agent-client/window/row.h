/* The widget for one line. No text goes through markup, and each colour comes with a word, a sign
 * or an icon. */
#pragma once

#include "agent-client/window/line.h"

#include <gtk/gtk.h>

GtkWidget *pb_row_new(const PbLineData *line);

/* The same for a screen reader. */
char *pb_row_speak(const PbLineData *line);
