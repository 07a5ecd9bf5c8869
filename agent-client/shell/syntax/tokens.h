/* What lies between commands and words, and may hold words: line ends and redirections. */
#pragma once

#include "agent-client/shell/syntax/parser.h"

/* Also reads the here-documents that begin after a line's end. */
void pb_parser_skip_lines(PbShellParser *parser);

PbWord *pb_parser_expect_word(PbShellParser *parser);

/* Returns FALSE if none comes next. */
gboolean pb_parser_read_redirect(PbShellParser *parser, PbCommand *command);
