#include "agent-client/window/contents.h"

#include "agent-client/terminal/verdicts.h"
#include "agent-client/terminal/view.h"
#include "agent-client/window/captions.h"
#include "base/lookup.h"
#include "base/text.h"

#include <glib/gi18n.h>

enum {
    MAX_LINE_CHARACTERS = 2000, /* Pango takes seconds to wrap the longest argument in one piece */
    INDENT_PER_DEPTH = 2,
};

static const struct {
    const char *flag;
    const char *meaning;
} FLAGS[] = {
    {"terminal", N_("The step has a terminal, on which the requester can type anything.")},
    {"opaque",
     N_("The program runs code that it is handed. Read that code, or ask for plain steps.")},
    {"changeable", N_("Somebody else can replace what the step runs, before it starts.")},
    {"late", N_("The program is not there yet. It is looked up as the step starts.")},
    {"background", N_("The step’s processes may go on after the job has ended.")},
    {"sandboxed", N_("The step can change only the directory that is named beneath it.")},
    {"template",
     N_("The step holds a value that is not known yet, and is checked again once it is.")},
    {"as expected",
     N_("The step holds a value. If that turns out otherwise, it is checked again.")},
};

/* Takes the texts of `data`. */
static void add_line(GListStore *lines, PbLineData data)
{
    g_autofree char *whole = data.text;
    const char *rest = whole;

    do {
        const char *end = rest;

        for (guint i = 0; end && *end && i < MAX_LINE_CHARACTERS; i++)
            end = g_utf8_next_char(end);
        data.text = g_strndup(rest, (gsize)(end - rest));
        data.goes_on = end && *end;

        g_autoptr(PbLine) line = pb_line_new(&data);
        g_list_store_append(lines, line);
        data.mark = data.root = data.identity = data.flags = data.note = NULL;
        data.is_beneath |= data.kind == PB_LINE_STEP;
        data.kind = data.kind == PB_LINE_STEP ? PB_LINE_DETAIL : data.kind;
        rest = end;
    } while (data.goes_on);
}

/* Takes `text`. */
static void add_text(GListStore *lines, PbLineKind kind, char *text)
{
    add_line(lines, (PbLineData){.kind = kind, .text = text});
}

static void append_span(char **to, const char *text)
{
    g_autofree char *before = *to;

    *to = before ? g_strjoin(" ", before, text, NULL) : g_strdup(text);
}

/* gettext gives the catalogue's header for an empty text. */
static const char *translate(const char *text)
{
    return *text ? _(text) : text;
}

/* A note belongs beside the text only where it comes first. */
static void take_span(PbLineData *data, PbSpan span)
{
    g_autofree char *text = pb_text_printable(span.text);

    switch (span.role) {
    case PB_SPAN_NUMBER:
    case PB_SPAN_MARK:
        append_span(&data->mark, text);
        break;
    case PB_SPAN_ROOT:
    case PB_SPAN_USER:
        append_span(span.role == PB_SPAN_ROOT ? &data->root : &data->identity, text);
        break;
    case PB_SPAN_FLAGS:
        append_span(&data->flags, text);
        break;
    case PB_SPAN_NOTE:
        append_span(data->text ? &data->text : &data->note, translate(text));
        break;
    case PB_SPAN_TEXT:
    case PB_SPAN_REMOVED:
    case PB_SPAN_ADDED:
        append_span(&data->text, data->is_prose ? translate(text) : text);
        data->role = span.role;
        break;
    }
}

static PbLineData read_row(const PbRows *rows, guint index, gboolean is_grant)
{
    static const PbLineKind KINDS[] = {
        [PB_ROW_HEADING] = PB_LINE_HEADING, [PB_ROW_STEP] = PB_LINE_STEP,
        [PB_ROW_DETAIL] = PB_LINE_DETAIL,   [PB_ROW_INPUT] = PB_LINE_INPUT,
        [PB_ROW_WARNING] = PB_LINE_WARNING,
    };
    const PbRow *row = pb_rows_get(rows, index);
    PbLineData data = {.kind = KINDS[row->kind],
                       .depth = row->depth,
                       .is_prose =
                           is_grant || row->kind == PB_ROW_HEADING || row->kind == PB_ROW_WARNING,
                       .is_beneath = row->indent > row->depth * INDENT_PER_DEPTH};

    if (row->kind == PB_ROW_STEP || data.is_beneath)
        data.step = row->end_step;
    for (guint i = 0; i < pb_rows_count_spans(rows, index); i++)
        take_span(&data, pb_rows_get_span(rows, index, i));
    return data;
}

/* A file is shown in the heading that has its path. */
static gboolean needs_answer(const PbPreview *preview, const PbLineData *data)
{
    for (guint i = 0; i < preview->actions->len; i++) {
        const PbActionPreview *action = &g_array_index(preview->actions, PbActionPreview, i);

        if (!pb_verdicts_need_answer(action))
            continue;
        if (data->step && action->step == (int)data->step)
            return TRUE;
        if (data->step || !action->path || !data->text)
            continue;

        g_autofree char *path = pb_text_quote(action->path);
        if (strstr(data->text, path))
            return TRUE;
    }
    return FALSE;
}

static void add_rows(GListStore *lines, const PbPreview *preview, gboolean asks)
{
    gboolean above_needs_answer = FALSE;

    for (guint i = 0; i < pb_rows_count(preview->rows); i++) {
        if (pb_rows_get(preview->rows, i)->kind == PB_ROW_WARNING)
            continue;

        PbLineData data = read_row(preview->rows, i, preview->is_grant);
        if (data.kind != PB_LINE_INPUT && !data.is_beneath)
            above_needs_answer = asks && needs_answer(preview, &data);
        data.needs_answer = above_needs_answer;
        add_line(lines, data);
    }
}

static gboolean has_flag(const PbRows *rows, const char *flag)
{
    g_autofree char *pattern = g_strdup_printf("[( ]%s[,)]", flag);
    g_autoptr(GRegex) listed = g_regex_new(pattern, 0, 0, NULL);

    for (guint i = 0; i < pb_rows_count(rows); i++) {
        for (guint j = 0; j < pb_rows_count_spans(rows, i); j++) {
            const PbSpan span = pb_rows_get_span(rows, i, j);

            if (span.role == PB_SPAN_FLAGS && g_regex_match(listed, span.text, 0, NULL))
                return TRUE;
        }
    }
    return FALSE;
}

static void add_cautions(GListStore *lines, const PbRows *rows)
{
    for (guint i = 0; i < pb_rows_count(rows); i++) {
        if (pb_rows_get(rows, i)->kind == PB_ROW_WARNING)
            add_line(lines, read_row(rows, i, FALSE));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(FLAGS); i++) {
        if (has_flag(rows, FLAGS[i].flag))
            add_line(lines, (PbLineData){.kind = PB_LINE_FLAG,
                                         .flags = g_strdup(FLAGS[i].flag),
                                         .text = g_strdup(_(FLAGS[i].meaning))});
    }
}

static char *tell_origin(const PbPreview *preview, const PbSnapshot *job)
{
    g_autofree char *timeout = pb_view_format_seconds(preview->timeout);
    GString *out = g_string_new(NULL);

    g_string_printf(out, _("Job %s · uid %u · process %d"), job->job, preview->requester_uid,
                    preview->requester_pid);
    if (!preview->is_grant)
        g_string_append_printf(out, _(" · may run for %s"), timeout);
    if (*preview->parent)
        g_string_append_printf(out, _(" · part of job %s"), preview->parent);
    return g_string_free(out, FALSE);
}

GListModel *pb_contents_of_plan(const PbPreview *preview, const PbSnapshot *job)
{
    GListStore *lines = g_list_store_new(PB_TYPE_LINE);
    char *claim = pb_captions_quote_claim(preview->label, preview->reason);
    const char *key = _("A question mark and a bar show what needs your answer.");

    add_line(lines, (PbLineData){.kind = PB_LINE_TITLE,
                                 .text = pb_captions_tell_request(job),
                                 .note = tell_origin(preview, job)});
    if (claim)
        add_line(lines, (PbLineData){.kind = PB_LINE_CLAIM,
                                     .text = claim,
                                     .note = g_strdup(_("Claimed by the requester, not checked"))});
    add_cautions(lines, preview->rows);
    add_line(lines, (PbLineData){.kind = PB_LINE_SECTION,
                                 .text = g_strdup(preview->is_grant ? _("Terms") : _("Steps")),
                                 .note = g_strdup(job->asks && !preview->is_grant ? key : NULL)});
    add_rows(lines, preview, job->asks);
    add_text(lines, PB_LINE_END,
             g_strdup(preview->is_grant ? _("End of the terms") : _("End of the plan")));
    return G_LIST_MODEL(lines);
}

GListModel *pb_contents_of_rows(const PbPreview *preview)
{
    GListStore *lines = g_list_store_new(PB_TYPE_LINE);

    add_cautions(lines, preview->rows);
    add_rows(lines, preview, FALSE);
    return G_LIST_MODEL(lines);
}

static void add_hunks(GListStore *lines, const char *hunks)
{
    g_auto(GStrv) parts = g_strsplit(hunks, "\n", -1);

    for (gsize i = 0; parts[i] && parts[i][0]; i++) {
        const char sign = parts[i][0];
        PbLineData data = {.kind = PB_LINE_INPUT};

        if (sign == '@' || sign == '\\') {
            data.note = pb_text_printable(parts[i]);
        } else {
            data.mark = g_strndup(sign == ' ' ? "|" : parts[i], 1);
            data.role = sign == '-' ? PB_SPAN_REMOVED : sign == '+' ? PB_SPAN_ADDED : PB_SPAN_TEXT;
            data.text = pb_text_escape(parts[i] + 1);
        }
        add_line(lines, data);
    }
}

GListModel *pb_contents_of_changes(JsonObject *changes)
{
    g_autoptr(GPtrArray) files = pb_lookup_objects(changes, "files");
    g_auto(GStrv) caveats = pb_lookup_strings(changes, "caveats");
    const guint left_out = (guint)pb_lookup_int(changes, "files_left_out", 0);
    GListStore *lines = g_list_store_new(PB_TYPE_LINE);

    for (guint i = 0; i < files->len; i++) {
        JsonObject *file = files->pdata[i];

        add_line(lines, (PbLineData){.kind = PB_LINE_SECTION,
                                     .text = pb_text_quote(pb_lookup_string(file, "path")),
                                     .note = pb_text_printable(pb_lookup_string(file, "summary"))});
        add_hunks(lines, pb_lookup_string(file, "diff"));
    }
    if (left_out > 0)
        add_text(
            lines, PB_LINE_SECTION,
            g_strdup_printf(ngettext("And %u more file", "And %u more files", left_out), left_out));
    if (caveats[0])
        add_text(lines, PB_LINE_SECTION, g_strdup(_("What an undo leaves")));
    for (gsize i = 0; caveats[i]; i++)
        add_text(lines, PB_LINE_WARNING, pb_text_printable(caveats[i]));
    return G_LIST_MODEL(lines);
}
