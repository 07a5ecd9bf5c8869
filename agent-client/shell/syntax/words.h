/* Reads words and here-documents: quoting, and where each expansion starts and ends. */
#pragma once

#include "agent-client/shell/syntax/parser.h"

/* Skips from an opening bracket to its partner. */
void pb_parser_skip_brackets(PbShellParser *parser, char open, char close);

gboolean pb_parser_at_word(const PbShellParser *parser);
PbWord *pb_parser_read_word(PbShellParser *parser);

/* Reads the bodies of the here-documents that the line just ended has announced. */
void pb_parser_read_documents(PbShellParser *parser);
