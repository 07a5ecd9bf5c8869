/* The place in the script that is being read, with its blanks, operators and keywords. After the
 * first error the input seems to have ended, so every loop stops by itself. */
#pragma once

#include "agent-client/shell/syntax/script.h"

#define PB_WORD_ENDS " \t\n|&;()<>"

typedef struct PbShellParser PbShellParser;
struct PbShellParser {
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
    /* Words and commands hold each other. These lead back to the modules above. */
    void (*read_piece)(PbShellParser *parser, PbWord *word);
    void (*read_quoted_piece)(PbShellParser *parser, PbWord *word, const char *escapable);
    PbCommand *(*read_command)(PbShellParser *parser);
    PbCommand *(*read_list)(PbShellParser *parser);
};

/* g_str_has_prefix() measures all that follows, which would make parsing quadratic. */
gboolean pb_parser_starts(const char *at, const char *text);

gsize pb_parser_offset(const PbShellParser *parser);
void pb_parser_advance(PbShellParser *parser, gsize count);
void pb_parser_fail(PbShellParser *parser, gsize offset, const char *message);
void pb_parser_note_bashism(PbShellParser *parser, gsize offset, const char *name);
void pb_parser_note_carriage_return(PbShellParser *parser, const char *at);

/* Fails if the nesting is too deep. The caller lowers `depth` again. */
void pb_parser_descend(PbShellParser *parser);

/* at_ only looks, take_ consumes what it finds, and expect fails without it. */
void pb_parser_fail_expecting(PbShellParser *parser, const char *expected);
void pb_parser_skip_blanks(PbShellParser *parser);
gboolean pb_parser_at_operator(PbShellParser *parser, const char *token);
gboolean pb_parser_take_operator(PbShellParser *parser, const char *token);
gboolean pb_parser_at_keyword(PbShellParser *parser, const char *keyword);
gboolean pb_parser_take_keyword(PbShellParser *parser, const char *keyword);
void pb_parser_expect(PbShellParser *parser, const char *token);
