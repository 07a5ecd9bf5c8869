/* The inside of [[ ]]. It becomes questions, joined as commands are by && || and !. */
#pragma once

#include "agent-client/shell/syntax/parser.h"

/* Reads from after the [[ to the end. */
void pb_parser_read_brackets(PbShellParser *parser, PbCommand *command);
