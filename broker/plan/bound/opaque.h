/* Programs that are known to run what they are handed. A warning from a table, not a proof. */
#pragma once

#include <glib.h>

/* `real_name` is the name of the file that argv[0] leads to through links, or NULL. */
gboolean pb_opaque_detect(const char *const *argv, const char *real_name, gboolean escalated);
