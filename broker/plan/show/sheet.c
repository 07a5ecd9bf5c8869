#include "plan/show/sheet.h"

#include "base/words.h"

#include <string.h>

enum {
    INDENT = 2,
};

gboolean pb_sheet_is_full(const PbSheet *sheet)
{
    return pb_rows_count(sheet->rows) > sheet->brief.most_rows;
}

PbRow pb_sheet_place(PbRowKind kind, guint first, guint end, guint depth)
{
    return (PbRow){kind, depth, depth * INDENT, first, end};
}

void pb_sheet_end_span(const PbSheet *sheet, PbSpanRole role)
{
    pb_rows_add_span(sheet->rows, role, sheet->span->str);
    g_string_truncate(sheet->span, 0);
}

void pb_sheet_end_row(const PbSheet *sheet, PbRow row, PbSpanRole role)
{
    pb_rows_add(sheet->rows, row);
    pb_sheet_end_span(sheet, role);
}

PbSpelling pb_sheet_spell_privately(const PbSheet *sheet)
{
    return (PbSpelling){sheet->style, sheet->mode == PB_RENDER_TEXT_AS_HASH};
}

static gboolean is_filled_above(const PbSheet *sheet, const PbFlow *flow)
{
    const PbPlan *filled = sheet->sequel ? sheet->sequel->filled : NULL;
    gboolean found = FALSE;

    for (guint i = 0; filled && i < pb_plan_count_steps(filled); i++)
        found |= g_str_equal(pb_plan_get_step(filled, i)->node->pointer, flow->node->pointer);
    for (guint i = 0; filled && i < pb_plan_count_files(filled); i++)
        found |= g_str_equal(pb_plan_get_file(filled, i)->flow->node->pointer, flow->node->pointer);
    return found;
}

const char *pb_sheet_name_use(const PbSheet *sheet, const PbFlow *flow)
{
    const PbStep *step =
        flow->kind == PB_FLOW_STEP ? pb_plan_get_step(sheet->plan, flow->first_step) : NULL;
    const PbFile *file =
        flow->file == PB_NO_FILE ? NULL : pb_plan_get_file(sheet->plan, (guint)flow->file);

    if (flow->use == PB_USE_NONE)
        return "";
    if (sheet->sequel && sheet->sequel->strays &&
        g_ptr_array_find(sheet->sequel->strays, flow, NULL))
        /* TRANSLATORS: This and the next five stand in brackets, after a step that holds a value.
         */
        return W_("NOT as expected, so not as shown here");
    if (flow->use == PB_USE_EXPECTED)
        return is_filled_above(sheet, flow) ? W_("was expected, see above") : W_("as expected");
    if (!file && (!step || pb_step_computes(step)))
        return "";
    if (is_filled_above(sheet, flow))
        return W_("filled in above");
    if (step && sheet->sequel && sheet->sequel->pasts[flow->first_step].runs > 0)
        return W_("template");
    return (file ? pb_file_is_deferred(file) : pb_step_is_deferred(step))
               ? W_("template, will ask again")
               : W_("template");
}

static void add_note(const PbSheet *sheet, PbRow row, const char *note)
{
    g_string_assign(sheet->span, note);
    pb_sheet_end_row(sheet, row, PB_SPAN_NOTE);
}

static const char *choose_mark(const PbSheet *sheet, PbSpanRole role)
{
    if (role != PB_SPAN_TEXT)
        return role == PB_SPAN_REMOVED ? "-" : "+";
    /* In a dialog, "|" would pass for a pipe, or for the letter l. */
    return sheet->is_brief ? ">" : "|";
}

void pb_sheet_add_line(const PbSheet *sheet, PbRow row, const char *line, gsize length,
                       PbSpanRole role)
{
    /* A space at the end of a line could not be seen. */
    const gboolean padded = length > 0 && line[length - 1] == ' ';

    pb_rows_add(sheet->rows, row);
    pb_rows_add_span(sheet->rows, PB_SPAN_MARK, choose_mark(sheet, role));
    pb_text_append_escaped(sheet->span, line, (gssize)length - padded, sheet->style);
    g_string_append(sheet->span, padded ? "\\x20" : "");
    pb_sheet_end_span(sheet, role);
}

static void add_lines(const PbSheet *sheet, PbRow row, const char *text, PbSpanRole role)
{
    if (*text == '\0')
        add_note(sheet, row, role == PB_SPAN_ADDED ? W_("(nothing in its place)") : W_("(empty)"));
    while (*text && !pb_sheet_is_full(sheet)) {
        const gsize length = strcspn(text, "\n");

        pb_sheet_add_line(sheet, row, text, length, role);
        text += length;
        if (*text == '\0')
            add_note(sheet, row, W_("(no newline at the end)"));
        text += *text == '\n';
    }
}

static void add_hash(const PbSheet *sheet, PbRow row, const char *text)
{
    const char *seal = pb_plan_get_seal(sheet->plan);
    g_autofree char *hash = seal
                                ? g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)seal,
                                                            strlen(seal), text, -1)
                                : g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    g_string_printf(sheet->span, "(%zu bytes, %ssha256:%s)", strlen(text), seal ? "hmac-" : "",
                    hash);
    pb_sheet_end_row(sheet, row, PB_SPAN_NOTE);
}

/* `text` may be NULL. */
static void add_part(const PbSheet *sheet, PbRow row, const char *text, PbSpanRole role)
{
    if (text && sheet->mode == PB_RENDER_TEXT_AS_HASH)
        add_hash(sheet, row, text);
    else if (text)
        add_lines(sheet, row, text, role);
}

void pb_sheet_add_text(const PbSheet *sheet, PbRow row, const PbNode *node)
{
    if (node->text && node->operand && node->use == PB_USE_OPEN) {
        row.kind = PB_ROW_DETAIL;
        add_note(sheet, row, W_("(not shown)"));
        pb_formula_append(sheet->span, node->operand, pb_sheet_spell_privately(sheet));
        pb_sheet_end_span(sheet, PB_SPAN_TEXT);
        return;
    }
    row.kind = PB_ROW_INPUT;
    add_part(sheet, row, node->old, PB_SPAN_REMOVED);
    add_part(sheet, row, node->text, node->old ? PB_SPAN_ADDED : PB_SPAN_TEXT);
}
