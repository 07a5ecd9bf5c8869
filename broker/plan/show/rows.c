#include "plan/show/rows.h"

#include "base/json.h"
#include "base/lookup.h"
#include "base/states.h"

#include <string.h>

enum {
    MAX_INDENT = 1024, /* of what is read; far more than any plan has */
};

static const char *const KIND_NAMES[] = {"heading", "step", "detail", "input", "warning", NULL};
static const char *const ROLE_NAMES[] = {"text", "number",  "root",  "user", "flags",
                                         "mark", "removed", "added", "note", NULL};

/* A text can have a great many short lines, so no row or span has an allocation of its own. */
typedef struct {
    PbRow row;
    guint first_span;
} StoredRow;

typedef struct {
    PbSpanRole role;
    guint offset;
} StoredSpan;

struct PbRows {
    GArray *rows;
    GArray *spans;
    GString *texts; /* each with its NUL */
};

PbRows *pb_rows_new(void)
{
    const PbRows rows = {g_array_new(FALSE, FALSE, sizeof(StoredRow)),
                         g_array_new(FALSE, FALSE, sizeof(StoredSpan)), g_string_new(NULL)};

    return g_memdup2(&rows, sizeof rows);
}

void pb_rows_free(PbRows *rows)
{
    g_array_unref(rows->rows);
    g_array_unref(rows->spans);
    g_string_free(rows->texts, TRUE);
    g_free(rows);
}

void pb_rows_add(PbRows *rows, PbRow row)
{
    const StoredRow stored = {row, rows->spans->len};

    g_array_append_val(rows->rows, stored);
}

void pb_rows_add_span(PbRows *rows, PbSpanRole role, const char *text)
{
    const StoredSpan stored = {role, (guint)rows->texts->len};

    g_array_append_val(rows->spans, stored);
    g_string_append_len(rows->texts, text, (gssize)strlen(text) + 1);
}

guint pb_rows_count(const PbRows *rows)
{
    return rows->rows->len;
}

const PbRow *pb_rows_get(const PbRows *rows, guint index)
{
    return &g_array_index(rows->rows, StoredRow, index).row;
}

static guint get_first_span(const PbRows *rows, guint index)
{
    return index < rows->rows->len ? g_array_index(rows->rows, StoredRow, index).first_span
                                   : rows->spans->len;
}

guint pb_rows_count_spans(const PbRows *rows, guint index)
{
    return get_first_span(rows, index + 1) - get_first_span(rows, index);
}

PbSpan pb_rows_get_span(const PbRows *rows, guint index, guint span)
{
    const StoredSpan *stored =
        &g_array_index(rows->spans, StoredSpan, get_first_span(rows, index) + span);

    return (PbSpan){stored->role, rows->texts->str + stored->offset};
}

static void append_line(GString *out, const PbRows *rows, guint index)
{
    for (guint i = 0; i < pb_rows_count_spans(rows, index); i++) {
        g_string_append(out, i > 0 ? " " : "");
        g_string_append(out, pb_rows_get_span(rows, index, i).text);
    }
}

char *pb_rows_get_line(const PbRows *rows, guint index)
{
    GString *line = g_string_new(NULL);

    append_line(line, rows, index);
    return g_string_free(line, FALSE);
}

char *pb_rows_to_text(const PbRows *rows)
{
    GString *out = g_string_new(NULL);

    for (guint i = 0; i < pb_rows_count(rows); i++) {
        const PbRow *row = pb_rows_get(rows, i);

        if (row->kind == PB_ROW_WARNING)
            continue;
        for (guint column = 0; column < row->indent; column++)
            g_string_append_c(out, ' ');
        append_line(out, rows, i);
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, FALSE);
}

GStrv pb_rows_to_warnings(const PbRows *rows)
{
    GPtrArray *warnings = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    for (guint i = 0; i < pb_rows_count(rows); i++) {
        if (pb_rows_get(rows, i)->kind == PB_ROW_WARNING)
            g_ptr_array_add(warnings, pb_rows_get_line(rows, i));
    }
    return (GStrv)g_ptr_array_free(warnings, FALSE);
}

static void write_row(GString *out, const PbRows *rows, guint index)
{
    const PbRow *row = pb_rows_get(rows, index);

    pb_json_begin_object(out, NULL);
    pb_json_add_string(out, "kind", KIND_NAMES[row->kind]);
    pb_json_add_int(out, "depth", row->depth);
    pb_json_add_int(out, "indent", row->indent);
    pb_json_add_int(out, "first_step", row->first_step + 1);
    pb_json_add_int(out, "last_step", row->end_step);
    pb_json_begin_array(out, "spans");
    for (guint i = 0; i < pb_rows_count_spans(rows, index); i++) {
        const PbSpan span = pb_rows_get_span(rows, index, i);

        pb_json_begin_object(out, NULL);
        pb_json_add_string(out, "role", ROLE_NAMES[span.role]);
        pb_json_add_string(out, "text", span.text);
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
    pb_json_end_object(out);
}

char *pb_rows_to_json(const PbRows *rows, gsize most_bytes)
{
    GString *out = g_string_new("[");

    for (guint i = 0; i < pb_rows_count(rows) && out->len <= most_bytes; i++)
        write_row(out, rows, i);
    pb_json_end_array(out);
    return g_string_free(out, out->len > most_bytes);
}

/* What a later release adds is still shown, plainly. */
static void read_row(PbRows *rows, JsonObject *object)
{
    g_autoptr(GPtrArray) spans = pb_lookup_objects(object, "spans");
    const PbRow row = {
        .kind = pb_names_find(KIND_NAMES, pb_lookup_string(object, "kind"), PB_ROW_DETAIL),
        .depth = (guint)pb_lookup_int(object, "depth", 0),
        .indent = MIN((guint)pb_lookup_int(object, "indent", 0), MAX_INDENT),
        .first_step = (guint)pb_lookup_int(object, "first_step", 1) - 1,
        .end_step = (guint)pb_lookup_int(object, "last_step", 0),
    };

    pb_rows_add(rows, row);
    for (guint i = 0; i < spans->len; i++)
        pb_rows_add_span(
            rows,
            pb_names_find(ROLE_NAMES, pb_lookup_string(spans->pdata[i], "role"), PB_SPAN_TEXT),
            pb_lookup_string(spans->pdata[i], "text"));
}

static void add_plain(PbRows *rows, PbRowKind kind, const char *line)
{
    pb_rows_add(rows, (PbRow){kind});
    pb_rows_add_span(rows, PB_SPAN_TEXT, line);
}

PbRows *pb_rows_from_preview(JsonObject *preview)
{
    g_autoptr(GPtrArray) objects = pb_lookup_objects(preview, "rows");
    PbRows *rows = pb_rows_new();

    for (guint i = 0; i < objects->len; i++)
        read_row(rows, objects->pdata[i]);
    if (objects->len > 0)
        return rows;

    g_auto(GStrv) warnings = pb_lookup_strings(preview, "warnings");
    g_autofree char *text = g_strdup(pb_lookup_string(preview, "text"));
    for (gsize i = 0; warnings[i]; i++)
        add_plain(rows, PB_ROW_WARNING, warnings[i]);
    for (char *rest = text; rest && *rest;)
        add_plain(rows, PB_ROW_DETAIL, strsep(&rest, "\n"));
    return rows;
}
