/* Reads the manual's pages, Markdown and roff, far enough to check what they show. Pure. */
#pragma once

#include <glib.h>

/* Every match of a pattern, as the text of one of its groups. ^ and $ match at each line. */
GStrv find_all(const char *text, const char *pattern, int group);
char *replace_all(const char *text, const char *pattern, const char *replacement);
/* With one space for each run of white space, and none at the ends. */
char *squeeze(const char *text);
/* The words of roff text, without its macros and escapes. */
char *roff_to_text(const char *roff);

typedef enum {
    BLOCK_SHELL,
    BLOCK_JSON,
    BLOCK_JAVASCRIPT,
    BLOCK_OTHER, /* of which only the lines that start with "$ " or "planctl " are commands */
} BlockKind;

typedef struct {
    BlockKind kind;
    char *text;
} Block;

/* Block: fenced and indented code of Markdown, and the examples of roff. */
GPtrArray *markdown_blocks(const char *markdown);
GPtrArray *roff_blocks(const char *roff);
/* The text outside fenced code. */
char *markdown_prose(const char *markdown);
/* What a link may have after "#". */
GStrv markdown_anchors(const char *markdown);

typedef struct {
    GStrv words; /* unquoted, and without leading keywords, assignments and any redirections */
    char *input; /* a here-document, or NULL */
} Command;

/* Command: each simple command of a block, also those inside $(...). */
GPtrArray *block_commands(const Block *block);
