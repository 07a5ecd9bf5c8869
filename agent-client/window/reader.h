/* A scrolling list of PbLine, which has widgets only for the lines near those in view. */
#pragma once

#include <gtk/gtk.h>

/* Takes `lines`. `name` is for a screen reader. */
GtkScrolledWindow *pb_reader_new(GListModel *lines, const char *name);

/* Puts the keyboard where the arrow keys scroll. */
gboolean pb_reader_focus(GtkScrolledWindow *reader);
