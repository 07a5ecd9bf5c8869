/* What the parts of the parser share: tokens.c, words.c and the grammar in parse.c. After the
 * first error the input seems to have ended, so every loop stops by itself. */
#pragma once

#include "agent-client/shell/syntax/script.h"

typedef struct {
    PbArena *arena;
    PbScript *script;
    const char *at;
    const char *end;
    gsize token_end;     /* where the last word or operator ended */
    guint next_document; /* the first here-document whose body is still to come */
    unsigned effects;    /* of the command being read */
    guint depth;
    guint commands;
    guint parts;
} PbShellParser;

gsize pb_parser_offset(const PbShellParser *parser);
void pb_parser_fail(PbShellParser *parser, gsize offset, const char *message);
void pb_parser_note_bashism(PbShellParser *parser, gsize offset, const char *name);

/* Fails if the nesting is too deep. The caller lowers `depth` again. */
void pb_parser_descend(PbShellParser *parser);

/* at_ only looks, take_ consumes what it finds, and expect fails without it. */
void pb_parser_fail_expecting(PbShellParser *parser, const char *expected);
void pb_parser_skip_blanks(PbShellParser *parser);
void pb_parser_skip_lines(PbShellParser *parser);
gboolean pb_parser_at_operator(PbShellParser *parser, const char *token);
gboolean pb_parser_take_operator(PbShellParser *parser, const char *token);
gboolean pb_parser_at_keyword(PbShellParser *parser, const char *keyword);
gboolean pb_parser_take_keyword(PbShellParser *parser, const char *keyword);
void pb_parser_expect(PbShellParser *parser, const char *token);
PbWord *pb_parser_expect_word(PbShellParser *parser);
gboolean pb_parser_read_redirect(PbShellParser *parser, PbCommand *command);

/* Reads the commands of $(…) or <(…), and the closing parenthesis. */
void pb_parser_skip_substitution(PbShellParser *parser);

/* Skips from an opening bracket to its partner. */
void pb_parser_skip_brackets(PbShellParser *parser, char open, char close);

gboolean pb_parser_at_word(const PbShellParser *parser);
PbWord *pb_parser_read_word(PbShellParser *parser);

/* Reads the bodies of the here-documents that the line just ended has announced. */
void pb_parser_read_documents(PbShellParser *parser);
