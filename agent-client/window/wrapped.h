/* Plain text that wraps. Whether a row ends between two words or inside one decides what a command
 * does, so a row that ends inside one gets a "…", which a requester cannot write. */
#pragma once

#include <gtk/gtk.h>

#define PB_TYPE_WRAPPED (pb_wrapped_get_type())
G_DECLARE_FINAL_TYPE(PbWrapped, pb_wrapped, PB, WRAPPED, GtkWidget)

/* With `goes_on`, the last row is not the text's end. */
GtkWidget *pb_wrapped_new(const char *text, gboolean goes_on);
