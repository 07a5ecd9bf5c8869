#include "plan/show/phrase.h"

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
    g_string_append(out, account->is_root ? "[ROOT as " : "[as ");
    pb_text_append_word(out, account->name, style);
    g_string_append_c(out, ']');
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

/* In a shell, an unquoted secret passes through one of the requester's own. */
static void append_glob(GString *out, const PbStep *step, PbSpelling spelling)
{
    const PbNode *node = step->node;

    spelling.hides_text &= pb_step_computes(step);
    g_string_append_printf(out, "{glob into ${%s}} ", node->name);
    if (node->operand && (node->use == PB_USE_OPEN || !node->words[0]))
        pb_formula_append(out, node->operand, spelling);
    else if (spelling.hides_text)
        g_string_append(out, "(patterns)");
    else
        append_words(out, node->words, spelling.style);
}

static void append_read(GString *out, const PbNode *node, PbTextStyle style)
{
    g_string_append_printf(out, "{read a %sline into", node->raw ? "raw " : "");
    for (gsize i = 0; node->words[i]; i++)
        g_string_append_printf(out, " ${%s}", node->words[i]);
    g_string_append_c(out, '}');
    if (!g_str_equal(node->separators, " \t\n"))
        pb_text_append_word(g_string_append(out, " (split at) "), node->separators, style);
    if (!g_str_equal(node->delimiter, "\n"))
        pb_text_append_word(g_string_append(out, " (up to) "), node->delimiter, style);
}

/* The text of a with-stdin-from is filled in as a print. */
static const char *name_print(const PbNode *node)
{
    if (node->input == PB_INPUT_TEXT)
        return "{gets as input}";
    return node->streams == PB_STREAMS_STDERR ? "{print to stderr}" : "{print}";
}

static void append_creation(GString *out, const PbNode *node)
{
    g_string_append(out, node->replace ? " (create or replace" : " (create");
    if (node->mode != PB_MODE_UNSET || !node->replace)
        g_string_append_printf(out, ", mode %04o", node->mode == PB_MODE_UNSET ? 0644 : node->mode);
    g_string_append_c(out, ')');
}

static void append_items(GString *out, const PbNode *node, PbTextStyle style)
{
    if (node->words[0]) {
        g_string_append(out, " (items) ");
        append_words(out, node->words, style);
    }
    if (node->name) {
        g_string_append(out, " (to) ");
        pb_text_append_word(out, node->name, style);
    }
}

gboolean pb_phrase_flags(GString *out, const PbStep *step, const char *use)
{
    g_autofree char *names = pb_flags_join(step->flags, ", ");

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
        g_string_append(out, "program can be swapped by others");
    else if (word->len == 0 || word->len > MAX_WARNED_PATH_BYTES)
        g_string_append(out, "may run code that others can change");
    else
        g_string_append_printf(out, "may run code from %s, which others can change", word->str);
    g_string_append(out, " (changeable)");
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
        g_string_append(out, name_print(step->node));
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
        g_string_append(out, "(secret)");
    else if (node->secrecy)
        g_string_append_printf(out, "(secret, %zu bytes)", strlen(node->text));
    else if (node->use == PB_USE_OPEN)
        pb_formula_append(out, node->operand, (PbSpelling){style});
    else
        pb_text_append_word(out, node->text, style);
}

void pb_phrase_sandbox(GString *out, const PbContext *context, PbTextStyle style)
{
    g_string_append(out, "sandbox on ");
    pb_text_append_word(out, context->workspace, style);
    g_string_append(out, context->network ? ", WITH network" : ", no network");
}

static void append_file(GString *out, const PbFile *file, PbTextStyle style)
{
    append_path(out, file->flow->node, file->context, file->path, style);
    if (file->mode != PB_FILE_READ)
        g_string_append_printf(out, " (%s)", PB_FILE_MODE_NAMES[file->mode]);
    g_string_append(out, ", opened ");
    pb_phrase_identity(out, file->account, style);
    if (file->context->workspace) {
        g_string_append(out, " in the sandbox on ");
        pb_text_append_word(out, file->context->workspace, style);
    }
}

static void append_limit(GString *out, const char *name, guint64 value, const char *unit)
{
    if (value)
        g_string_append_printf(out, " %s %" G_GUINT64_FORMAT "%s,", name, value, unit);
}

static void append_limits(GString *out, const PbLimits *limits)
{
    const guint64 mebibyte = 1 << 20;
    const gboolean round = limits->memory % mebibyte == 0;

    g_string_append(out, "within the limits");
    append_limit(out, "memory", round ? limits->memory / mebibyte : limits->memory,
                 round ? " MiB" : " bytes");
    append_limit(out, "CPU", limits->cpu_percent, "%");
    append_limit(out, "tasks", limits->tasks, "");
    append_limit(out, "time", limits->seconds, " s");
    g_string_truncate(out, out->len - strlen(","));
}

static void append_codes(GString *out, const guint8 *accepted)
{
    const char *separator = " ";

    if (!accepted[0] && !memchr(accepted + 1, FALSE, PB_EXIT_CODES - 1)) {
        g_string_append(out, "succeeding only if this fails");
        return;
    }
    g_string_append(out, "succeeding only on exit code");
    for (guint code = 0; code < PB_EXIT_CODES; code++) {
        const guint first = code;

        if (!accepted[code])
            continue;
        while (code + 1 < PB_EXIT_CODES && accepted[code + 1])
            code++;
        g_string_append_printf(out, "%s%u", separator, first);
        if (code > first)
            g_string_append_printf(out, code > first + 1 ? " to %u" : ", %u", code);
        separator = ", ";
    }
}

void pb_phrase_rounds(GString *out, const PbNode *node)
{
    if (node->rounds > 0 && node->rounds < PB_MAX_ROUNDS)
        g_string_append_printf(out, ", for at most %u rounds", node->rounds);
}

static void append_status(GString *out, const PbNode *node, PbSpelling spelling)
{
    if (node->operand)
        pb_formula_append(g_string_append(out, "status "), node->operand, spelling);
    else if (node->status == PB_LAST_STATUS)
        g_string_append(out, "the last status");
    else
        g_string_append_printf(out, "status %d", node->status);
}

void pb_phrase_logic(GString *out, const PbNode *node, PbSpelling spelling)
{
    if (node->op == PB_OP_LET) {
        g_string_append_printf(out, "set ${%s} to ", node->name);
        pb_formula_append(out, node->operand, spelling);
    } else if (node->op == PB_OP_TEST) {
        pb_formula_append(g_string_append(out, "test "), node->operand, spelling);
    } else {
        if (node->name)
            g_string_append_printf(out, "leave the block %s with ", node->name);
        else if (node->op == PB_OP_EXIT)
            g_string_append(out, "exit with ");
        append_status(out, node, spelling);
    }
}

void pb_phrase_modifier(GString *out, const PbFlow *flow, const PbFile *file, PbSpelling spelling)
{
    static const char *const STREAMS[] = {"stdout", "stderr", "stdout and stderr"};
    static const char *const TARGETS[] = {"", "nowhere", "stdout", "stderr"};
    const PbNode *node = flow->node;

    if (flow->kind == PB_FLOW_REDIRECT) {
        g_string_append_printf(out, "%s to %s", STREAMS[node->streams], TARGETS[node->target]);
    } else if (flow->kind == PB_FLOW_INPUT) {
        g_string_append(out, "input from ");
        if (node->input != PB_INPUT_FILE)
            g_string_append(out, node->text ? "this text" : "the requester, not shown");
    } else if (flow->kind == PB_FLOW_LIMITS) {
        append_limits(out, &node->limits);
    } else if (flow->kind == PB_FLOW_CAPTURE) {
        g_string_append_printf(out, "stdout into ${%s}", node->name);
    } else if (flow->kind == PB_FLOW_FOR) {
        g_string_append_printf(out, "for each ${%s} in ", node->name);
        pb_formula_append(out, node->operand, spelling);
        pb_phrase_rounds(out, node);
    } else {
        append_codes(out, node->accepted);
    }
    if (file)
        append_file(out, file, spelling.style);
}
