/* The command line that "run" and "check" share. */
#pragma once

#include "agent-client/request/input.h"
#include "agent-client/request/options.h"

/* pb_options_parse(), with the options and operands that make `input`. It reads the file that the
 * command line names. */
gboolean pb_input_options_parse(PbOptions *options, PbInput *input, int argc, char **argv,
                                GError **error);

/* Reads a file, or standard input for "-", of at most the size of a request. */
char *pb_input_read_file(const char *path, gsize *size, GError **error);
