#include "plan/show/outline.h"

#include "plan/show/phrase.h"
#include "plan/show/terms.h"

#include <string.h>

enum {
    INDENT = 2,
    DETAIL_INDENT = 5,
};

typedef struct {
    const PbPlan *plan;
    PbRenderMode mode;
    gboolean is_brief;
    PbBrief brief;
    PbTextStyle style;
    PbRows *rows;
    GString *span; /* the one being written */
    guint umask;   /* goes without saying on a step or file */
} Outline;

static void add_flow(const Outline *outline, const PbFlow *flow, guint depth);

const char *pb_outline_find_shared_directory(const PbPlan *plan)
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

gboolean pb_outline_selects(const gboolean *steps, const PbFlow *flow)
{
    for (guint i = flow->first_step; i < flow->end_step; i++) {
        if (steps[i])
            return TRUE;
    }
    return FALSE;
}

static gboolean is_full(const Outline *outline)
{
    return pb_rows_count(outline->rows) > outline->brief.most_rows;
}

static PbRow place_row(PbRowKind kind, const PbFlow *flow, guint depth)
{
    return (PbRow){kind, depth, depth * INDENT, flow->first_step, flow->end_step};
}

/* Adds what has been written to outline->span to the last row. */
static void end_span(const Outline *outline, PbSpanRole role)
{
    pb_rows_add_span(outline->rows, role, outline->span->str);
    g_string_truncate(outline->span, 0);
}

static void end_row(const Outline *outline, PbRow row, PbSpanRole role)
{
    pb_rows_add(outline->rows, row);
    end_span(outline, role);
}

static void add_warnings(const Outline *outline)
{
    static const struct {
        PbFlags flag;
        const char *meaning;
    } WARNINGS[] = {
        {PB_FLAG_OPAQUE, "can run any code (opaque)"},
        {PB_FLAG_CHANGEABLE, NULL},
        {PB_FLAG_LATE, "program not found yet (late)"},
        {PB_FLAG_BACKGROUND, "may leave processes running"},
    };
    const gboolean *shown = outline->brief.shown;

    for (gsize w = 0; w < G_N_ELEMENTS(WARNINGS); w++) {
        g_autoptr(GString) numbers = g_string_new(NULL);
        g_autoptr(GPtrArray) steps = g_ptr_array_new();
        PbRow row = {PB_ROW_WARNING};

        for (guint i = 0; i < pb_plan_count_steps(outline->plan); i++) {
            const PbStep *step = pb_plan_get_step(outline->plan, i);

            if ((step->flags & WARNINGS[w].flag) &&
                (!(step->flags & PB_FLAG_SANDBOXED) || WARNINGS[w].flag == PB_FLAG_BACKGROUND) &&
                (step->escalated || WARNINGS[w].flag != PB_FLAG_LATE) && (!shown || shown[i])) {
                row.first_step = steps->len > 0 ? row.first_step : i;
                row.end_step = i + 1;
                g_string_append_printf(numbers, "%s%u", steps->len ? ", " : "", step->number);
                g_ptr_array_add(steps, (gpointer)step);
            }
        }
        if (steps->len == 0)
            continue;
        g_string_printf(outline->span, "%s %s: ", steps->len > 1 ? "Steps" : "Step", numbers->str);
        if (WARNINGS[w].meaning)
            g_string_append(outline->span, WARNINGS[w].meaning);
        else
            pb_phrase_changeable(outline->span, steps, outline->style);
        g_string_append_c(outline->span, '.');
        end_row(outline, row, PB_SPAN_TEXT);
    }
}

static void add_note(const Outline *outline, PbRow row, const char *note)
{
    g_string_assign(outline->span, note);
    end_row(outline, row, PB_SPAN_NOTE);
}

static const char *choose_mark(const Outline *outline, PbSpanRole role)
{
    if (role != PB_SPAN_TEXT)
        return role == PB_SPAN_REMOVED ? "-" : "+";
    /* In a dialog, "|" would pass for a pipe, or for the letter l. */
    return outline->is_brief ? ">" : "|";
}

static void add_lines(const Outline *outline, PbRow row, const char *text, PbSpanRole role)
{
    if (*text == '\0')
        add_note(outline, row, role == PB_SPAN_ADDED ? "(nothing in its place)" : "(empty)");
    while (*text && !is_full(outline)) {
        const gsize length = strcspn(text, "\n");
        /* A space at the end of a line could not be seen. */
        const gboolean padded = length > 0 && text[length - 1] == ' ';

        pb_rows_add(outline->rows, row);
        pb_rows_add_span(outline->rows, PB_SPAN_MARK, choose_mark(outline, role));
        pb_text_append_escaped(outline->span, text, (gssize)length - padded, outline->style);
        g_string_append(outline->span, padded ? "\\x20" : "");
        end_span(outline, role);
        text += length;
        if (*text == '\0')
            add_note(outline, row, "(no newline at the end)");
        text += *text == '\n';
    }
}

/* `text` may be NULL. */
static void add_text(const Outline *outline, PbRow row, const char *text, PbSpanRole role)
{
    row.kind = PB_ROW_INPUT;
    if (text && outline->mode == PB_RENDER_TEXT_AS_HASH) {
        g_autofree char *digest = pb_text_digest(text);

        g_string_printf(outline->span, "(%zu bytes, %s)", strlen(text), digest);
        end_row(outline, row, PB_SPAN_NOTE);
    } else if (text) {
        add_lines(outline, row, text, role);
    }
}

/* The step's own row is the last one when the first setting comes. */
static void add_setting(const Outline *outline, PbRow detail, const PbStep *step, PbSetting setting)
{
    const PbContext *context = step->context;

    switch (setting) {
    case PB_SETTING_DIRECTORY:
        if (!step->command || g_str_equal(context->directory, outline->brief.directory))
            break;
        g_string_append(outline->span, "(in ");
        pb_text_append_word(outline->span, context->directory, outline->style);
        g_string_append_c(outline->span, ')');
        end_span(outline, PB_SPAN_TEXT);
        break;
    case PB_SETTING_SANDBOX:
        if (!context->workspace)
            break;
        pb_phrase_sandbox(outline->span, context, outline->style);
        end_row(outline, detail, PB_SPAN_TEXT);
        break;
    case PB_SETTING_ENVIRONMENT:
        for (gsize i = 0; step->command && context->environment[i] && !is_full(outline); i++) {
            pb_phrase_variable(outline->span, context->environment[i], outline->style);
            end_row(outline, detail, PB_SPAN_TEXT);
        }
        break;
    case PB_SETTING_UMASK:
        if (!step->command || pb_terms_cover_umask(outline->umask, step->umask, step->escalated))
            break;
        g_string_printf(outline->span, "umask %03o", step->umask);
        end_row(outline, detail, PB_SPAN_TEXT);
        break;
    case PB_SETTING_USER:       /* the step's identity */
    case PB_SETTING_BACKGROUND: /* one of its flags */
    case PB_SETTING_INPUT:      /* these two are headings above it */
    case PB_SETTING_LIMITS:
    case PB_SETTING_COUNT:
        break;
    }
}

static void add_step(const Outline *outline, const PbFlow *flow, guint depth)
{
    const PbStep *step = pb_plan_get_step(outline->plan, flow->first_step);
    PbRow detail = place_row(PB_ROW_DETAIL, flow, depth);

    g_string_printf(outline->span, "%u.", step->number);
    end_row(outline, place_row(PB_ROW_STEP, flow, depth), PB_SPAN_NUMBER);
    if (!outline->brief.account) {
        pb_phrase_identity(outline->span, step->account, outline->style);
        end_span(outline, step->account->is_root ? PB_SPAN_ROOT : PB_SPAN_USER);
    }
    if (step->flags) {
        pb_phrase_flags(outline->span, step->flags);
        end_span(outline, PB_SPAN_FLAGS);
    }
    pb_phrase_work(outline->span, step, outline->style);
    end_span(outline, PB_SPAN_TEXT);

    detail.indent += DETAIL_INDENT;
    for (PbSetting setting = 0; setting < PB_SETTING_COUNT; setting++)
        add_setting(outline, detail, step, setting);
    add_text(outline, detail, step->node->old, PB_SPAN_REMOVED);
    add_text(outline, detail, step->node->text, step->node->old ? PB_SPAN_ADDED : PB_SPAN_TEXT);
}

/* "Step 3" or "Steps 3–5", where `noun` is "Step". */
static char *name_steps(const char *noun, guint first, guint end)
{
    return end - first > 1 ? g_strdup_printf("%ss %u\u2013%u", noun, first + 1, end)
                           : g_strdup_printf("%s %u", noun, end);
}

static void add_allowed(const Outline *outline, guint first, guint end, guint depth)
{
    if (first == end)
        return;

    g_autofree char *steps = name_steps("step", first, end);
    g_string_printf(outline->span, "(policy allows %s)", steps);
    end_row(outline, (PbRow){PB_ROW_DETAIL, depth, depth * INDENT, first, end}, PB_SPAN_NOTE);
}

/* In a dialog, where nothing is indented, it names the steps of `list` on which it depends. */
static void add_exit(const Outline *outline, const PbFlow *list, const PbFlow *flow, guint depth)
{
    if (outline->is_brief && list && list->first_step < flow->first_step) {
        g_autofree char *steps = name_steps("step", list->first_step, flow->first_step);
        const char *ending = flow->first_step - list->first_step > 1 ? "" : "s";

        if (list->kind == PB_FLOW_SEQ || list->kind == PB_FLOW_ALT)
            g_string_printf(outline->span, "If %s %s%s: ", steps,
                            list->kind == PB_FLOW_SEQ ? "succeed" : "fail", ending);
        else
            g_string_printf(outline->span, "After %s: ", steps);
    }
    if (flow->node->status == PB_LAST_STATUS)
        g_string_append(outline->span, "exit with the last status");
    else
        g_string_append_printf(outline->span, "exit with status %d", flow->node->status);
    end_row(outline, place_row(PB_ROW_DETAIL, flow, depth), PB_SPAN_TEXT);
}

/* The children from `first` to before `end`. */
static void add_children(const Outline *outline, const PbFlow *flow, guint first, guint end,
                         guint depth)
{
    const gboolean *shown = outline->brief.shown;
    guint next_step = pb_flow_child(flow, first)->first_step;

    for (guint i = first; i < end; i++) {
        const PbFlow *child = pb_flow_child(flow, i);

        if (is_full(outline))
            return;
        if (shown && !child->has_exit && !pb_outline_selects(shown, child))
            continue;
        add_allowed(outline, next_step, child->first_step, depth);
        if (child->kind == PB_FLOW_EXIT)
            add_exit(outline, flow, child, depth);
        else
            add_flow(outline, child, depth);
        next_step = child->end_step;
    }
    add_allowed(outline, next_step, pb_flow_child(flow, end - 1)->end_step, depth);
}

static void add_heading(const Outline *outline, const PbFlow *flow, guint depth, const char *whole,
                        const char *brief)
{
    if (outline->is_brief && flow->first_step < flow->end_step) {
        g_autofree char *steps = name_steps("Step", flow->first_step, flow->end_step);

        g_string_printf(outline->span, "%s, %s:", steps, brief);
    } else {
        g_string_printf(outline->span, "%s:", whole);
    }
    end_row(outline, place_row(PB_ROW_HEADING, flow, depth), PB_SPAN_TEXT);
}

static void add_list(const Outline *outline, const PbFlow *flow, guint depth, const char *whole,
                     const char *brief)
{
    add_heading(outline, flow, depth, whole, brief);
    add_children(outline, flow, 0, flow->children->len, depth + 1);
}

static void add_finally(const Outline *outline, const PbFlow *flow, guint depth)
{
    const PbFlow *cleanup = pb_flow_child(flow, 1);
    g_autofree char *steps = name_steps("step", flow->first_step, cleanup->first_step);
    g_autofree char *brief = g_strdup_printf("however %s end%s", steps,
                                             cleanup->first_step - flow->first_step > 1 ? "" : "s");

    if (!outline->is_brief)
        add_heading(outline, pb_flow_child(flow, 0), depth, "first", NULL);
    add_children(outline, flow, 0, 1, depth + 1);
    add_heading(outline, cleanup, depth, "and however that ends",
                flow->first_step < cleanup->first_step ? brief : "however that ends");
    add_children(outline, flow, 1, 2, depth + 1);
}

static void add_modifier(const Outline *outline, const PbFlow *flow, guint depth)
{
    const PbFile *file =
        flow->file == PB_NO_FILE ? NULL : pb_plan_get_file(outline->plan, (guint)flow->file);
    g_autoptr(GString) manner = g_string_new(NULL);

    pb_phrase_modifier(manner, outline->plan, flow, outline->style);
    if (file && file->mode != PB_FILE_READ &&
        !pb_terms_cover_umask(outline->umask, file->umask, file->escalated))
        g_string_append_printf(manner, " (umask %03o)", file->umask);
    add_heading(outline, flow, depth, manner->str, manner->str);
    add_text(outline, place_row(PB_ROW_INPUT, flow, depth + 1), flow->node->text, PB_SPAN_TEXT);
    add_flow(outline, pb_flow_child(flow, 0), depth + 1);
}

static void add_flow(const Outline *outline, const PbFlow *flow, guint depth)
{
    switch (flow->kind) {
    case PB_FLOW_STEP:
        add_step(outline, flow, depth);
        break;
    case PB_FLOW_SEQ:
        add_list(outline, flow, depth, "in order, stopping at the first failure",
                 "until one fails");
        break;
    case PB_FLOW_ALT:
        add_list(outline, flow, depth, "in order, stopping at the first success",
                 "until one succeeds");
        break;
    case PB_FLOW_EACH:
        add_list(outline, flow, depth, "in order, whatever fails", "whatever fails");
        break;
    case PB_FLOW_PIPE:
        if (flow->node->pipefail)
            add_list(outline, flow, depth, "pipe, failing if a stage fails", "as a pipe");
        else
            add_list(outline, flow, depth, "pipe, with the last stage's status",
                     "as a pipe, last status");
        break;
    case PB_FLOW_FINALLY:
        add_finally(outline, flow, depth);
        break;
    case PB_FLOW_EXIT:
        add_exit(outline, NULL, flow, depth);
        break;
    case PB_FLOW_BLOCK:
        add_list(outline, flow, depth, "a block, which an exit leaves", "which an exit leaves");
        break;
    case PB_FLOW_REDIRECT:
    case PB_FLOW_INPUT:
    case PB_FLOW_ACCEPT:
    case PB_FLOW_LIMITS:
        add_modifier(outline, flow, depth);
        break;
    }
}

static PbRows *walk(Outline *outline)
{
    const PbFlow *flow = pb_plan_get_flow(outline->plan);
    g_autoptr(GString) span = g_string_new(NULL);

    outline->rows = pb_rows_new();
    outline->span = span;
    outline->umask = pb_terms_find_umask(outline->plan);
    add_warnings(outline);
    if (pb_terms_phrase(span, outline->plan, outline->umask))
        end_row(outline, place_row(PB_ROW_HEADING, flow, 0), PB_SPAN_TEXT);
    if (!outline->is_brief && !g_str_equal(outline->brief.directory, "/")) {
        g_string_append(span, "in ");
        pb_text_append_word(span, outline->brief.directory, outline->style);
        g_string_append_c(span, ':');
        end_row(outline, place_row(PB_ROW_HEADING, flow, 0), PB_SPAN_TEXT);
    }
    add_flow(outline, flow, 0);
    return outline->rows;
}

PbRows *pb_outline_plan(const PbPlan *plan, PbRenderMode mode)
{
    const char *shared =
        pb_plan_count_steps(plan) > 1 ? pb_outline_find_shared_directory(plan) : NULL;

    return walk(&(Outline){plan,
                           mode,
                           FALSE,
                           {.directory = shared ? shared : "/", .most_rows = G_MAXUINT},
                           PB_TEXT_PLAIN});
}

PbRows *pb_outline_briefly(const PbPlan *plan, const PbBrief *brief)
{
    return walk(&(Outline){plan, PB_RENDER_WHOLE, TRUE, *brief, PB_TEXT_DIALOG});
}
