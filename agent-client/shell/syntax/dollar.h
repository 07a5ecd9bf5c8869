/* Reads what starts with a dollar sign or a backquote: parameters, substitutions and arithmetic. */
#pragma once

#include "agent-client/shell/syntax/parser.h"

void pb_parser_read_dollar(PbShellParser *parser, PbWord *word, gboolean quoted);
void pb_parser_read_backquoted(PbShellParser *parser, PbWord *word, gboolean quoted,
                               gboolean in_double_quotes);

/* The commands of $(…) or <(…), and the closing parenthesis. */
PbCommand *pb_parser_read_substitution(PbShellParser *parser);

/* Up to the first of `ends` outside brackets, which is left to read. */
PbWord *pb_parser_read_arithmetic(PbShellParser *parser, const char *ends);
/* Takes the `token` that ends what began at `opening`. */
void pb_parser_close_bracket(PbShellParser *parser, const char *token, gsize opening);
