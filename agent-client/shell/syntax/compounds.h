/* The commands that start with a keyword or a parenthesis. */
#pragma once

#include "agent-client/shell/syntax/parser.h"

/* Makes `command`, which has been begun, the one that starts here. FALSE if none does. */
gboolean pb_parser_read_compound(PbShellParser *parser, PbCommand *command);

/* From after the function's name. */
void pb_parser_read_function(PbShellParser *parser, PbCommand *command, const PbWord *name);
