/* A script as a tree. The parser reads more of bash than the compiler translates, so that a part
 * which does not compile can be named, and cut out exactly. Offsets count bytes of the script. */
#pragma once

#include "agent-client/shell/syntax/arena.h"
#include "agent-client/shell/syntax/refusals.h"

typedef struct PbWord PbWord;
typedef struct PbCommand PbCommand;

typedef enum {
    PB_WORD_TEXT,
    PB_WORD_VARIABLE,   /* `text` is its name */
    PB_WORD_HOME,       /* `text` is the user's name, or empty */
    PB_WORD_COMMAND,    /* $(`command`), or backquotes around the script in `text` */
    PB_WORD_ARITHMETIC, /* $((`operand`)) */
    PB_WORD_ARRAY,      /* the (`items`) of an assignment */
    PB_WORD_UNSUPPORTED,
} PbWordPartKind;

typedef struct {
    PbWordPartKind kind;
    gsize offset;
    GString *text;
    gboolean quoted;
    gboolean braced;
    char prefix;        /* of ${#NAME} or ${!NAME}, or 0 */
    char all;           /* of $@, $*, ${NAME[@]} or ${NAME[*]}, or 0 */
    PbWord *subscript;  /* of any other ${NAME[…]} */
    const char *action; /* such as ":-" or "##", or NULL */
    PbWord *operand;
    PbWord *second; /* a replacement or a length, or NULL */
    PbCommand *command;
    GPtrArray *items;
    PbRefusal refusal;
} PbWordPart;

struct PbWord {
    gsize offset, end;
    GPtrArray *parts;
    guint sealed; /* while it is read: so many parts take no more text */
    /* Where the word starts with NAME=, NAME+= or NAME[subscript]=. These share its parts. */
    const char *assigns;
    gboolean appends;
    PbWord *subscript;
    PbWord *value;
};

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
    PB_COMMAND_NOT,
    PB_COMMAND_TIME,     /* `name` is "-p" or NULL */
    PB_COMMAND_IF,       /* a condition, a list, and perhaps what else to do */
    PB_COMMAND_CASE,     /* one word, and arms */
    PB_COMMAND_ARM,      /* patterns and a list; `name` is the ;; or the like that ends it */
    PB_COMMAND_FOR,      /* `name`, words and a list */
    PB_COMMAND_WHILE,    /* a condition, a list, and for `for ((…))` the step after each round */
    PB_COMMAND_FUNCTION, /* `name` and a body */
    PB_COMMAND_ARITHMETIC, /* one word */
    PB_COMMAND_CONDITION,  /* [[ ]], around questions that && || and ! join */
    PB_COMMAND_QUESTION,   /* the operator `name`, and one or two words */
    PB_COMMAND_UNSUPPORTED,
} PbCommandKind;

struct PbCommand {
    PbCommandKind kind;
    const char *name;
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
};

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
    gboolean reads_last_word;     /* has $_ */
    gboolean has_carriage_return; /* outside quotes, where only a wrong line end puts one */
    gsize carriage_return_offset;
} PbScript;

/* The word's text if it needs no expansion, or NULL. With `bare`, also NULL if any is quoted. */
const char *pb_word_get_literal(PbArena *arena, const PbWord *word, gboolean bare);

/* The length of the variable name that `text` starts with. */
gsize pb_shell_name_length(const char *text);

gboolean pb_shell_is_name(const char *text);
