/* A script as a tree. The parser reads more of bash than the compiler translates, so that a part
 * which does not compile can be named, and cut out exactly. Offsets count bytes of the script. */
#pragma once

#include "agent-client/shell/syntax/arena.h"
#include "agent-client/shell/syntax/refusals.h"

typedef enum {
    PB_WORD_TEXT,
    PB_WORD_VARIABLE, /* `text` is its name */
    PB_WORD_HOME,     /* `text` is the user's name, or empty */
    PB_WORD_UNSUPPORTED,
} PbWordPartKind;

typedef struct {
    PbWordPartKind kind;
    gsize offset;
    GString *text;
    gboolean quoted;
    const char *fallback;       /* of ${NAME-fallback} */
    gboolean fallback_if_empty; /* ${NAME:-fallback} */
    PbRefusal refusal;
} PbWordPart;

typedef struct {
    gsize offset;
    GPtrArray *parts;
    const char *assigns; /* NAME, if the word starts with NAME= */
} PbWord;

typedef enum {
    PB_REDIRECT_READ,
    PB_REDIRECT_WRITE,
    PB_REDIRECT_APPEND,
    PB_REDIRECT_DUPLICATE,
    PB_REDIRECT_DOCUMENT,
    PB_REDIRECT_STRING,
    PB_REDIRECT_UNSUPPORTED,
} PbRedirectKind;

enum {
    PB_BOTH_STREAMS = -1,
};

typedef struct {
    PbRedirectKind kind;
    gsize offset;
    int fd;
    PbWord *word; /* the target, or a here-document's text */
    gboolean strips_tabs;
    gsize body_start, body_end; /* of a here-document, with its last line */
    unsigned effects;           /* of the expansions in that body */
} PbRedirect;

/* How a command is tied to the shell around it. This decides what must stay together when it is
 * handed to a real shell. */
typedef enum {
    PB_EFFECT_CHANGES_SHELL = 1 << 0, /* in a way other than assigning a named variable */
    PB_EFFECT_READS_STATUS = 1 << 1,
    PB_EFFECT_STARTS_JOB = 1 << 2,
    PB_EFFECT_READS_JOBS = 1 << 3,
    PB_EFFECT_CALLS_SUDO = 1 << 4,
    PB_EFFECT_READS_PID = 1 << 5,
    PB_EFFECT_READS_ANY_VARIABLE = 1 << 6, /* also one that its text does not name */
    PB_EFFECT_COMPUTES = 1 << 7, /* has an expansion whose error makes the shell drop the line */
} PbEffect;

typedef enum {
    PB_COMMAND_SIMPLE,
    PB_COMMAND_PIPELINE,
    PB_COMMAND_AND_OR,
    PB_COMMAND_LIST,
    PB_COMMAND_SUBSHELL, /* its one child is a list */
    PB_COMMAND_GROUP,    /* the same */
    PB_COMMAND_UNSUPPORTED,
} PbCommandKind;

typedef struct {
    PbCommandKind kind;
    gsize start, end;
    GPtrArray *children;
    GPtrArray *assignments;
    GPtrArray *words;
    GPtrArray *redirects;
    gboolean after_or;     /* joined to the command before it by ||, not && */
    gboolean pipes_stderr; /* followed by |&, which is also the last of `redirects` */
    gboolean stands_alone; /* a whole item of a list */
    gboolean ends_line;    /* such an item, with a line break after it */
    unsigned effects;
    PbRefusal refusal;
    gsize refusal_offset;
} PbCommand;

typedef struct {
    const char *name;
    gsize offset;
} PbAssignment;

typedef struct {
    const char *text;
    PbCommand *body;        /* NULL after a syntax error */
    GPtrArray *documents;   /* every here-document's PbRedirect */
    GPtrArray *assignments; /* every PbAssignment, also those of `for` and `read` */
    GPtrArray *commands;    /* every simple PbCommand that has words, at any depth */
    const char *error;
    gsize error_offset;
    const char *bashism; /* the first construct that sh may read differently, or NULL */
    gsize bashism_offset;
    gboolean has_carriage_return; /* outside quotes, where only a wrong line end puts one */
    gsize carriage_return_offset;
} PbScript;

/* The word's text if it needs no expansion, or NULL. With `bare`, also NULL if any is quoted. */
const char *pb_word_get_literal(PbArena *arena, const PbWord *word, gboolean bare);

/* The length of the variable name that `text` starts with. */
gsize pb_shell_name_length(const char *text);
