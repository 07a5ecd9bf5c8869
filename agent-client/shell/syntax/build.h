/* Makes the words and commands of a tree, at the place that the parser has reached. */
#pragma once

#include "agent-client/shell/syntax/parser.h"

PbWord *pb_build_word(PbShellParser *parser);
PbWordPart *pb_build_part(PbShellParser *parser, PbWord *word, PbWordPartKind kind,
                          gboolean quoted);
void pb_build_unsupported(PbShellParser *parser, PbWord *word, PbRefusal refusal);
/* The text at the word's end, to append to. */
GString *pb_build_text(PbShellParser *parser, PbWord *word, gboolean quoted);
void pb_build_character(PbShellParser *parser, PbWord *word, gboolean quoted);
/* Reads a ~ or ~user that one of `ends` follows. */
void pb_build_home(PbShellParser *parser, PbWord *word, const char *ends);

/* Each command that is begun must be ended, which gives it its effects. */
PbCommand *pb_build_begin(PbShellParser *parser, PbCommandKind kind);
PbCommand *pb_build_end(PbShellParser *parser, PbCommand *command);
/* An ended command of `kind` whose first child is `inner`. */
PbCommand *pb_build_around(PbShellParser *parser, PbCommandKind kind, PbCommand *inner);
void pb_build_refuse(PbCommand *command, PbRefusal refusal);
void pb_build_note_assignment(PbShellParser *parser, const char *name, gsize offset);

/* Guesses, on the safe side, the effects of the text from `start` to the parser's place. */
void pb_build_guess_effects(PbShellParser *parser, const char *start, gboolean may_assign);
