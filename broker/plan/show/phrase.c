#include "plan/show/phrase.h"

#include <string.h>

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

/* These start with a brace, which no program's name can do unquoted. */
static void append_operation(GString *out, const PbStep *step, PbTextStyle style)
{
    const PbNode *node = step->node;

    g_string_append_printf(out, "{%s%s} ", node->op == PB_OP_WORKSPACE ? "workspace " : "",
                           pb_step_get_operation(step));
    pb_text_append_word(out, step->path, style);
    if (node->op == PB_OP_WRITE_FILE) {
        g_string_append(out, node->replace ? " (create or replace" : " (create");
        if (node->mode != PB_MODE_UNSET || !node->replace)
            g_string_append_printf(out, ", mode %04o",
                                   node->mode == PB_MODE_UNSET ? 0644 : node->mode);
        g_string_append_c(out, ')');
    }
    if (node->op == PB_OP_WORKSPACE && node->words[0]) {
        g_string_append(out, " (items) ");
        append_words(out, node->words, style);
    }
    if (node->op == PB_OP_WORKSPACE && node->name) {
        g_string_append(out, " (to) ");
        pb_text_append_word(out, node->name, style);
    }
}

void pb_phrase_step(GString *out, const PbStep *step, PbTextStyle style)
{
    g_autofree char *flags = pb_flags_join(step->flags, ", ");

    if (step->flags)
        g_string_append_printf(out, "(%s) ", flags);
    if (step->command)
        append_words(out, step->command, style);
    else
        append_operation(out, step, style);
}

void pb_phrase_variable(GString *out, const char *assignment, PbTextStyle style)
{
    const gsize key = strcspn(assignment, "=") + 1;

    g_string_append(out, "env ");
    g_string_append_len(out, assignment, (gssize)key);
    pb_text_append_word(out, assignment + key, style);
}

void pb_phrase_sandbox(GString *out, const PbContext *context, PbTextStyle style)
{
    g_string_append(out, "sandbox on ");
    pb_text_append_word(out, context->workspace, style);
    g_string_append(out, context->network ? ", WITH network" : ", no network");
}

static void append_file(GString *out, const PbFile *file, PbTextStyle style)
{
    pb_text_append_word(out, file->path, style);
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

void pb_phrase_modifier(GString *out, const PbPlan *plan, const PbFlow *flow, PbTextStyle style)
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
    } else {
        append_codes(out, node->accepted);
    }
    if (flow->file != PB_NO_FILE)
        append_file(out, pb_plan_get_file(plan, (guint)flow->file), style);
}

void pb_phrase_text(GPtrArray *lines, const char *text, char mark, PbTextStyle style, guint most)
{
    /* Copied from one buffer: a GString for each of a great many short lines is mostly slack. */
    g_autoptr(GString) line = g_string_new(NULL);

    if (*text == '\0')
        g_ptr_array_add(lines, g_strdup(mark == '+' ? "(nothing in its place)" : "(empty)"));
    while (*text && lines->len <= most) {
        const gsize length = strcspn(text, "\n");
        /* A space at the end of a line could not be seen. */
        const gboolean padded = length > 0 && text[length - 1] == ' ';

        g_string_assign(line, (const char[]){mark, ' ', '\0'});
        pb_text_append_escaped(line, text, (gssize)length - padded, style);
        g_string_append(line, padded ? "\\x20" : "");
        g_ptr_array_add(lines, g_strdup(line->str));
        text += length;
        if (*text == '\0')
            g_ptr_array_add(lines, g_strdup("(no newline at the end)"));
        text += *text == '\n';
    }
}

const char *pb_phrase_find_shared_directory(const PbPlan *plan)
{
    const char *shared = NULL;

    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = pb_plan_get_step(plan, i);

        if (step->command && shared && !g_str_equal(shared, step->context->directory))
            return NULL;
        if (step->command)
            shared = step->context->directory;
    }
    return shared;
}

GPtrArray *pb_phrase_warnings(const PbPlan *plan, const gboolean *shown)
{
    static const struct {
        PbFlags flag;
        const char *meaning;
    } WARNINGS[] = {
        {PB_FLAG_OPAQUE, "can run any code (opaque)"},
        {PB_FLAG_CHANGEABLE, "program can be swapped by others (changeable)"},
        {PB_FLAG_LATE, "program not found yet (late)"},
        {PB_FLAG_BACKGROUND, "may leave processes running"},
    };
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

    for (gsize w = 0; w < G_N_ELEMENTS(WARNINGS); w++) {
        g_autoptr(GString) numbers = g_string_new(NULL);
        guint count = 0;

        for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
            const PbStep *step = pb_plan_get_step(plan, i);

            if ((step->flags & WARNINGS[w].flag) &&
                (!(step->flags & PB_FLAG_SANDBOXED) || WARNINGS[w].flag == PB_FLAG_BACKGROUND) &&
                (step->escalated || WARNINGS[w].flag != PB_FLAG_LATE) && (!shown || shown[i]))
                g_string_append_printf(numbers, "%s%u", count++ ? ", " : "", step->number);
        }
        if (count > 0)
            g_ptr_array_add(warnings, g_strdup_printf("%s %s: %s.", count > 1 ? "Steps" : "Step",
                                                      numbers->str, WARNINGS[w].meaning));
    }
    return warnings;
}
