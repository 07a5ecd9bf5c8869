/* The argv, environment and input with which a step's process starts. A command is its own
 * argv; a file operation starts the file helper; inside a sandbox either goes behind the
 * sandbox helper. */
#pragma once

#include "execute/outcome.h"
#include "execute/site.h"

#define PB_BUBBLEWRAP "/usr/bin/bwrap"

char **pb_command_build_argv(const PbStep *step);
char **pb_command_build_environment(const PbSite *site, const PbStep *step);

/* The text that a file operation reads on its standard input, or NULL. */
GString *pb_command_build_input(const PbStep *step);

/* Whether one of our helper programs starts, and writes a report. */
gboolean pb_command_reports(const PbStep *step);

/* Adds to `outcome` what that report says. Its writer ran as the step's own user, so it is
 * trusted no further than the step's output. */
void pb_command_read_report(const PbStep *step, int report, PbOutcome *outcome);
