/* Random shell scripts whose outcome does not depend on timing or on the wording of an error. They
 * run in a directory that holds what PBT_SCRIPT_SETUP makes. */
#pragma once

#include <glib.h>

#define PBT_SCRIPT_SETUP                                                                           \
    "mkdir -p sub/deep; for d in . sub sub/deep; do printf 'b\\na b\\nc\\n' >$d/in.txt; "          \
    "touch $d/o1 $d/o2 $d/B.txt \"$d/a b.txt\" $d/.h.txt; done"

/* With `opaque`, they also hold constructs that need --allow-opaque. */
char *pbt_generate_script(GRand *rand, gboolean opaque);
