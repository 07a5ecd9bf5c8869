#include "plan/show/phrase.h"

#include "base/words.h"
#include "plan/language/bounds.h"

#include <string.h>

enum {
    MAX_WARNED_PATH_BYTES = 80, /* a longer one would push the steps out of a dialog */
};

void pb_phrase_identity(GString *out, const PbAccount *account, PbTextStyle style)
{
    if (account->is_root && g_str_equal(account->name, "root")) {
        g_string_append(out, "[ROOT]");
        return;
    }

    g_autofree char *name = pb_formula_quote(account->name, style);

    /* TRANSLATORS: %s is the account that a step runs as. Keep the brackets, and ROOT. */
    g_string_append_printf(out, account->is_root ? W_("[ROOT as %s]") : W_("[as %s]"), name);
}

static void append_words(GString *out, const char *const *words, PbTextStyle style)
{
    for (gsize i = 0; words[i]; i++) {
        if (i > 0)
            g_string_append_c(out, ' ');
        pb_text_append_word(out, words[i], style);
    }
}

static void append_path(GString *out, const PbNode *node, const PbContext *context,
                        const char *path, PbTextStyle style)
{
    if ((node->place && node->use == PB_USE_OPEN) ||
        (node->path[0] != '/' && context->directory_use == PB_USE_OPEN))
        pb_formula_append_path(out, node, style);
    else
        pb_text_append_word(out, path, style);
}

static void append_command(GString *out, const PbStep *step, PbTextStyle style)
{
    const PbNode *node = step->node;
    const gboolean moves = step->context->directory_use == PB_USE_OPEN &&
                           node->words[0][0] != '/' && strchr(node->words[0], '/');

    pb_text_append_word(out, moves ? node->words[0] : step->command[0], style);
    for (guint i = 1; node->words[i]; i++) {
        g_string_append_c(out, ' ');
        if (node->use == PB_USE_OPEN)
            pb_formula_append(out, node->operand->arguments->pdata[i], (PbSpelling){style});
        else
            pb_text_append_word(out, node->words[i], style);
    }
}

/* An operation starts with a brace, which no program's name can do unquoted. */
static void append_operation(GString *out, const char *family, const PbStep *step,
                             PbTextStyle style)
{
    g_string_append_printf(out, "{%s%s} ", family, pb_step_get_operation(step));
    append_path(out, step->node, step->context, step->path, style);
}

/* The braces are no part of `words`, so that no translation can lose them. */
static void append_braced(GString *out, const char *words)
{
    g_string_append_printf(out, "{%s}", words);
}

/* In a shell, an unquoted secret passes through one of the requester's own. */
static void append_glob(GString *out, const PbStep *step, PbSpelling spelling)
{
    const PbNode *node = step->node;
    /* TRANSLATORS: ${%s} is the value that gets the names of the matching files. */
    g_autofree char *words = g_strdup_printf(W_("glob into ${%s}"), node->name);

    spelling.hides_text &= pb_step_computes(step);
    append_braced(out, words);
    g_string_append_c(out, ' ');
    if (node->operand && (node->use == PB_USE_OPEN || !node->words[0]))
        pb_formula_append(out, node->operand, spelling);
    else if (spelling.hides_text)
        g_string_append(out, "(patterns)");
    else
        append_words(out, node->words, spelling.style);
}

static void append_noted_word(GString *out, const char *note, const char *word, PbTextStyle style)
{
    g_string_append_printf(out, " %s ", note);
    pb_text_append_word(out, word, style);
}

static void append_read(GString *out, const PbNode *node, PbTextStyle style)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (gsize i = 0; node->words[i]; i++)
        g_string_append_printf(names, "%s${%s}", i > 0 ? " " : "", node->words[i]);

    g_autofree char *words = g_strdup_printf(
        /* TRANSLATORS: %s is the names of values. */
        node->raw ? W_("read a raw line into %s") : W_("read a line into %s"), names->str);

    append_braced(out, g_strchomp(words));
    if (!g_str_equal(node->separators, PB_READ_SEPARATORS))
        /* TRANSLATORS: The characters that part a line's fields follow. */
        append_noted_word(out, W_("(split at)"), node->separators, style);
    if (!g_str_equal(node->delimiter, PB_READ_DELIMITER))
        /* TRANSLATORS: The character that ends a line follows. */
        append_noted_word(out, W_("(up to)"), node->delimiter, style);
}

/* The text of a with-stdin-from is filled in as a print. */
static const char *name_print(const PbNode *node)
{
    if (node->input == PB_INPUT_TEXT)
        /* TRANSLATORS: This and the next two say what a step does with the text that follows. */
        return W_("gets as input");
    return node->streams == PB_STREAMS_STDERR ? W_("print to stderr") : W_("print");
}

static void append_creation(GString *out, const PbNode *node)
{
    const int mode = node->mode == PB_MODE_UNSET ? 0644 : node->mode;

    g_string_append_c(out, ' ');
    if (!node->replace)
        g_string_append_printf(out, W_("(create, mode %04o)"), mode);
    else if (node->mode != PB_MODE_UNSET)
        g_string_append_printf(out, W_("(create or replace, mode %04o)"), mode);
    else
        g_string_append(out, W_("(create or replace)"));
}

static void append_items(GString *out, const PbNode *node, PbTextStyle style)
{
    if (node->words[0]) {
        /* TRANSLATORS: Names of files follow. */
        g_string_append_printf(out, " %s ", W_("(items)"));
        append_words(out, node->words, style);
    }
    if (node->name)
        /* TRANSLATORS: The place to which files go follows. */
        append_noted_word(out, W_("(to)"), node->name, style);
}

gboolean pb_phrase_flags(GString *out, const PbStep *step, const char *use)
{
    g_autofree const char **flags = pb_flags_to_names(step->flags);

    for (gsize i = 0; flags[i]; i++)
        flags[i] = pb_words_get(flags[i]);

    g_autofree char *names = g_strjoinv(", ", (char **)flags);

    if (*names || *use)
        g_string_append_printf(out, "(%s%s%s)", names, *names && *use ? ", " : "", use);
    return *names || *use;
}

void pb_phrase_changeable(GString *out, const GPtrArray *steps, PbTextStyle style)
{
    const char *path = ((const PbStep *)g_ptr_array_index(steps, 0))->changeable_path;
    g_autoptr(GString) word = g_string_new(NULL);

    for (guint i = 1; i < steps->len; i++) {
        if (g_strcmp0(path, ((const PbStep *)g_ptr_array_index(steps, i))->changeable_path) != 0)
            path = "";
    }
    if (path && *path)
        pb_text_append_word(word, path, style);
    if (!path)
        /* TRANSLATORS: This and the next two are warnings, which follow "Step 3:". */
        g_string_append(out, W_("program can be swapped by others (changeable)"));
    else if (word->len == 0 || word->len > MAX_WARNED_PATH_BYTES)
        g_string_append(out, W_("may run code that others can change (changeable)"));
    else
        g_string_append_printf(
            out, W_("may run code from %s, which others can change (changeable)"), word->str);
}

void pb_phrase_work(GString *out, const PbStep *step, PbSpelling spelling)
{
    const PbTextStyle style = spelling.style;
    switch (step->work) {
    case PB_WORK_COMMAND:
        append_command(out, step, style);
        break;
    case PB_WORK_GLOB:
        append_glob(out, step, spelling);
        break;
    case PB_WORK_READ:
        append_read(out, step->node, style);
        break;
    case PB_WORK_PRINT:
        append_braced(out, name_print(step->node));
        break;
    case PB_WORK_UNDO:
        g_string_append_printf(out, "{undo} %s", step->node->name);
        break;
    case PB_WORK_WRITE_FILE:
        append_operation(out, "", step, style);
        append_creation(out, step->node);
        break;
    case PB_WORK_EDIT_FILE:
        append_operation(out, "", step, style);
        break;
    case PB_WORK_WORKSPACE:
        append_operation(out, "workspace ", step, style);
        append_items(out, step->node, style);
        break;
    }
}

void pb_phrase_variable(GString *out, const PbNode *node, PbTextStyle style)
{
    g_string_append_printf(out, "env %s=", node->name);
    if (node->secrecy && node->use == PB_USE_OPEN)
        g_string_append(out, W_("(secret)"));
    else if (node->secrecy)
        g_string_append_printf(
            out, WP_("(secret, %zu bytes)", "(secret, %zu bytes)", strlen(node->text)),
            strlen(node->text));
    else if (node->use == PB_USE_OPEN)
        pb_formula_append(out, node->operand, (PbSpelling){style});
    else
        pb_text_append_word(out, node->text, style);
}

void pb_phrase_sandbox(GString *out, const PbContext *context, PbTextStyle style)
{
    g_autofree char *workspace = pb_formula_quote(context->workspace, style);

    g_string_append_printf(out,
                           /* TRANSLATORS: %s is the one directory that a step can change. */
                           context->network ? W_("sandbox on %s, WITH network")
                                            : W_("sandbox on %s, no network"),
                           workspace);
}

void pb_phrase_open_heading(GString *out, const char *heading)
{
    const char *end = heading + strlen(heading);

    /* Some languages have a wide colon, or a space before it. */
    while (end > heading &&
           g_utf8_strchr(":\uff1a \u00a0\u202f", -1, g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    g_string_append_len(out, heading, end - heading);
}

static char *describe_file(const PbFile *file, PbTextStyle style)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GString) identity = g_string_new(NULL);

    append_path(path, file->flow->node, file->context, file->path, style);
    if (file->mode != PB_FILE_READ)
        g_string_append_printf(path, " %s",
                               /* TRANSLATORS: How a file is opened. It follows the path. */
                               file->mode == PB_FILE_APPEND ? W_("(append)") : W_("(truncate)"));
    pb_phrase_identity(identity, file->account, style);
    if (!file->context->workspace)
        /* TRANSLATORS: A path, and "[ROOT]" or "[as bob]". */
        return g_strdup_printf(W_("%s, opened %s"), path->str, identity->str);

    g_autofree char *workspace = pb_formula_quote(file->context->workspace, style);

    /* TRANSLATORS: A path, "[ROOT]" or "[as bob]", and a directory. */
    return g_strdup_printf(W_("%s, opened %s in the sandbox on %s"), path->str, identity->str,
                           workspace);
}

static GString *begin_item(GString *list)
{
    return g_string_append(list, list->len > 0 ? ", " : "");
}

static void append_limits(GString *out, const PbLimits *limits)
{
    const unsigned long long mebibyte = 1 << 20;
    const unsigned long long memory = limits->memory;
    g_autoptr(GString) list = g_string_new(NULL);

    if (memory % mebibyte != 0)
        g_string_append_printf(list, WP_("memory %llu bytes", "memory %llu bytes", memory), memory);
    else if (memory)
        g_string_append_printf(list, W_("memory %llu MiB"), memory / mebibyte);
    if (limits->cpu_percent)
        g_string_append_printf(begin_item(list), W_("CPU %u%%"), (guint)limits->cpu_percent);
    if (limits->tasks)
        /* TRANSLATORS: A limit on processes and threads. */
        g_string_append_printf(begin_item(list), W_("tasks %u"), (guint)limits->tasks);
    if (limits->seconds)
        g_string_append_printf(begin_item(list), W_("time %u s"), (guint)limits->seconds);
    /* TRANSLATORS: %s is a list such as "memory 64 MiB, tasks 10". */
    g_string_append_printf(out, W_("within the limits %s"), list->str);
}

static void append_codes(GString *out, const guint8 *accepted)
{
    g_autoptr(GString) list = g_string_new(NULL);

    if (!accepted[0] && !memchr(accepted + 1, FALSE, PB_EXIT_CODES - 1)) {
        pb_phrase_open_heading(out, W_("succeeding only if this fails:"));
        return;
    }
    for (guint code = 0; code < PB_EXIT_CODES; code++) {
        const guint first = code;

        if (!accepted[code])
            continue;
        while (code + 1 < PB_EXIT_CODES && accepted[code + 1])
            code++;
        if (code == first)
            g_string_append_printf(begin_item(list), "%u", code);
        else
            /* TRANSLATORS: A range of exit codes. */
            g_string_append_printf(begin_item(list), code > first + 1 ? W_("%u to %u") : "%u, %u",
                                   first, code);
    }
    /* TRANSLATORS: %s is a list such as "0, 2 to 5". */
    g_string_append_printf(out, W_("succeeding only on exit code %s"), list->str);
}

void pb_phrase_rounds(GString *out, const PbNode *node)
{
    if (node->rounds == 0 || node->rounds >= PB_MAX_ROUNDS)
        return;

    g_autofree char *loop = g_strdup(out->str);

    g_string_printf(out,
                    /* TRANSLATORS: %s is the heading of a loop. */
                    WP_("%s, for at most %u rounds", "%s, for at most %u rounds", node->rounds),
                    loop, node->rounds);
}

/* `status` is NULL for the last one. */
static void append_exit(GString *out, const PbNode *node, const char *status)
{
    if (node->name && status)
        /* TRANSLATORS: A name, and an exit status. */
        g_string_append_printf(out, W_("leave the block %s with status %s"), node->name, status);
    else if (node->name)
        g_string_append_printf(out, W_("leave the block %s with the last status"), node->name);
    else if (status)
        g_string_append_printf(
            out, node->op == PB_OP_EXIT ? W_("exit with status %s") : W_("status %s"), status);
    else
        g_string_append(out, node->op == PB_OP_EXIT ? W_("exit with the last status")
                                                    : W_("the last status"));
}

void pb_phrase_logic(GString *out, const PbNode *node, PbSpelling spelling)
{
    g_autofree char *value = node->operand ? pb_formula_spell(node->operand, spelling) : NULL;

    if (!value && node->status != PB_LAST_STATUS)
        value = g_strdup_printf("%d", node->status);
    if (node->op == PB_OP_LET)
        /* TRANSLATORS: A value's name, and an expression. */
        g_string_append_printf(out, W_("set ${%s} to %s"), node->name, value);
    else if (node->op == PB_OP_TEST)
        /* TRANSLATORS: A verb. %s is a condition. */
        g_string_append_printf(out, W_("test %s"), value);
    else
        append_exit(out, node, value);
}

/* `file` is NULL where the output goes to none. */
static void append_redirect(GString *out, const PbNode *node, const char *file)
{
    static const char *const HEADINGS[][4] = {
        {NULL, WN_("stdout to nowhere:"), WN_("stdout to stdout:"), WN_("stdout to stderr:")},
        {NULL, WN_("stderr to nowhere:"), WN_("stderr to stdout:"), WN_("stderr to stderr:")},
        {NULL, WN_("stdout and stderr to nowhere:"), WN_("stdout and stderr to stdout:"),
         WN_("stdout and stderr to stderr:")},
    };

    if (!file)
        pb_phrase_open_heading(out, pb_words_get(HEADINGS[node->streams][node->target]));
    else if (node->streams == PB_STREAMS_STDOUT)
        /* TRANSLATORS: Here and in the next three, %s is a file and who opens it. */
        g_string_append_printf(out, W_("stdout to %s"), file);
    else if (node->streams == PB_STREAMS_STDERR)
        g_string_append_printf(out, W_("stderr to %s"), file);
    else
        g_string_append_printf(out, W_("stdout and stderr to %s"), file);
}

static void append_input(GString *out, const PbNode *node, const char *file)
{
    if (file)
        g_string_append_printf(out, W_("input from %s"), file);
    else
        pb_phrase_open_heading(out, node->text ? W_("input from this text:")
                                               : W_("input from the requester, not shown:"));
}

static void append_for(GString *out, const PbNode *node, PbSpelling spelling)
{
    g_autofree char *items = pb_formula_spell(node->operand, spelling);

    /* TRANSLATORS: A value's name, and a list. */
    g_string_append_printf(out, W_("for each ${%s} in %s"), node->name, items);
    pb_phrase_rounds(out, node);
}

void pb_phrase_modifier(GString *out, const PbFlow *flow, const PbFile *file, PbSpelling spelling)
{
    const PbNode *node = flow->node;
    g_autofree char *opened = file ? describe_file(file, spelling.style) : NULL;

    if (flow->kind == PB_FLOW_REDIRECT)
        append_redirect(out, node, opened);
    else if (flow->kind == PB_FLOW_INPUT)
        append_input(out, node, opened);
    else if (flow->kind == PB_FLOW_LIMITS)
        append_limits(out, &node->limits);
    else if (flow->kind == PB_FLOW_CAPTURE)
        g_string_append_printf(out, W_("stdout into ${%s}"), node->name);
    else if (flow->kind == PB_FLOW_FOR)
        append_for(out, node, spelling);
    else
        append_codes(out, node->accepted);
}
