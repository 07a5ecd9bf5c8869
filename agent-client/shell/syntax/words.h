/* Reads words and here-documents: quoting, and where each expansion starts and ends. */
#pragma once

#include "agent-client/shell/syntax/parser.h"

/* One character, quotation or expansion: outside quotes, and between double quotes or in a
 * here-document. */
void pb_parser_read_piece(PbShellParser *parser, PbWord *word);
void pb_parser_read_quoted_piece(PbShellParser *parser, PbWord *word, const char *escapable);

gboolean pb_parser_at_word(const PbShellParser *parser);
PbWord *pb_parser_read_word(PbShellParser *parser);

/* Reads the bodies of the here-documents that the line just ended has announced. */
void pb_parser_read_documents(PbShellParser *parser);
