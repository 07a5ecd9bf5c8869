/* Random shell scripts that rename, link and remove directories and files while they move through
 * them. Their standard output, their status and the tree that they leave do not depend on timing.
 * They start in PBT_TREE_START, with PBT_TREE_PROGRAMS first on PATH. */
#pragma once

#include <glib.h>

#define PBT_TREE "/home/alice/t"
#define PBT_TREE_PROGRAMS PBT_TREE "/bin"
/* Deep enough for every `cd ..` of a script. */
#define PBT_TREE_START PBT_TREE "/1/2/3/4/w"

/* Each directory has a file and a program that tell it from the others. */
#define PBT_TREE_SETUP                                                                             \
    "mkdir -p " PBT_TREE_PROGRAMS " " PBT_TREE_START "; cd " PBT_TREE_START "; "                   \
    "mkdir -p a/a a/b b/a; for d in .. . a a/a a/b b b/a; do echo \"file in $d\" >$d/f; "          \
    "printf '#!/bin/sh\\necho \"program in %s\"\\n' $d >$d/p; chmod +x $d/p; done; "               \
    "ln -s a/b l; ln -s ../b a/l; ln -s ../a/a b/l"

/* With `opaque`, they also hold constructs that need --allow-opaque. */
char *pbt_generate_tree_script(GRand *rand, gboolean opaque);
