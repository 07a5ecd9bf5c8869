/* Random shell scripts of branches, loops, functions and subshells, whose variables, status and
 * directory depend on what is known only at run time. They need the programs `late`, which prints
 * its arguments, and `exit_with`, and run in what PBT_SCRIPT_SETUP makes. */
#pragma once

#include <glib.h>

char *pbt_generate_flow_script(GRand *rand);
