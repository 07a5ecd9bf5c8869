/* The command line that "run" and "check" share. */
#pragma once

#include "agent-client/input.h"
#include "agent-client/options.h"

/* pb_options_parse(), with the options and operands that make `input`. It reads the file that the
 * command line names. */
gboolean pb_input_options_parse(PbOptions *options, PbInput *input, int argc, char **argv,
                                GError **error);
