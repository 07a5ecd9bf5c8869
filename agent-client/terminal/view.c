#include "agent-client/terminal/view.h"

#include "base/text.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* As in a shell, a space before the backslash means that the break falls between two words. */
#define BREAK_MARK "\\"
#define CONTINUATION_MARK "... "

enum {
    USUAL_COLUMNS = 80,
    MIN_COLUMNS = 16,
    CONTINUATION_INDENT = 3,
};

static const char *const ESCAPES[] = {
    [PB_STYLE_PLAIN] = "\033[0m",       [PB_STYLE_HEADING] = "\033[0;1m",
    [PB_STYLE_CLAIM] = "\033[0;3m",     [PB_STYLE_WARNING] = "\033[0;1;33m",
    [PB_STYLE_DANGER] = "\033[0;1;31m", [PB_STYLE_USER] = "\033[0;36m",
    [PB_STYLE_GOOD] = "\033[0;32m",
};

struct PbView {
    guint columns;
    gboolean colour;
    GPtrArray *lines;
};

PbView *pb_view_new(guint columns, gboolean colour)
{
    PbView *view = g_new0(PbView, 1);

    view->columns = columns ? MAX(columns, MIN_COLUMNS) : 0;
    view->colour = colour;
    view->lines = g_ptr_array_new_with_free_func(g_free);
    return view;
}

PbView *pb_view_new_for_stdout(void)
{
    const char *no_colour = g_getenv("NO_COLOR");
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        return pb_view_new(0, FALSE);
    return pb_view_new(size.ws_col ? size.ws_col : USUAL_COLUMNS,
                       !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0);
}

void pb_view_free(PbView *view)
{
    g_ptr_array_unref(view->lines);
    g_free(view);
}

/* Terminals disagree about many characters, and one that wraps a line itself leaves no mark. So
 * all but ASCII count as wide. */
static guint get_width(const char *character)
{
    return (guchar)*character < 0x80 ? 1 : 2;
}

/* Where the part that begins at `start` ends, given `room` columns. */
static const char *find_break(const char *start, guint room)
{
    const char *words = start + strspn(start, " ");
    const char *after_space = NULL;
    const char *fitting = start;
    guint width = 0;

    for (const char *at = start; *at; at = g_utf8_next_char(at)) {
        width += get_width(at);
        if (width > room)
            return after_space ? after_space : fitting;
        if (width == room)
            continue;
        fitting = g_utf8_next_char(at);
        if (*at == ' ' && at > words && width > room / 2)
            after_space = fitting;
    }
    return start + strlen(start);
}

static void append_styled(const PbView *view, GString *out, const char *text, const guint8 *styles,
                          gsize length)
{
    PbStyle style = PB_STYLE_PLAIN;

    for (gsize i = 0; i < length; i++) {
        if (view->colour && styles[i] != style) {
            style = styles[i];
            g_string_append(out, ESCAPES[style]);
        }
        g_string_append_c(out, text[i]);
    }
    if (style != PB_STYLE_PLAIN)
        g_string_append(out, ESCAPES[PB_STYLE_PLAIN]);
}

/* `styles` has one for each byte of `line`. */
static void add_wrapped(PbView *view, const char *line, const guint8 *styles)
{
    const int indent = (int)MIN(strspn(line, " ") + CONTINUATION_INDENT, view->columns / 3);
    const char *start = line;

    do {
        GString *out = g_string_new(NULL);
        const char *end;

        if (start != line)
            g_string_printf(out, "%*s" CONTINUATION_MARK, indent, "");
        end = find_break(start, view->columns ? view->columns - (guint)out->len : G_MAXUINT);
        append_styled(view, out, start, styles + (start - line), end - start);
        if (*end)
            g_string_append(out, BREAK_MARK);
        g_ptr_array_add(view->lines, g_string_free(out, FALSE));
        start = end;
    } while (*start);
}

static char *to_one_line(const char *text)
{
    return g_strdelimit(pb_text_printable(text), "\n", ' ');
}

void pb_view_add_line(PbView *view, PbStyle style, const char *format, ...)
{
    g_autofree char *text = NULL;
    g_autofree char *line = NULL;
    g_autofree guint8 *styles = NULL;
    va_list arguments;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    line = to_one_line(text);
    styles = g_malloc(strlen(line) + 1);
    memset(styles, (int)style, strlen(line));
    add_wrapped(view, line, styles);
}

void pb_view_add_verbatim(PbView *view, PbStyle style, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "\t", -1);
    const gboolean is_styled = view->colour && style != PB_STYLE_PLAIN;
    GString *line = g_string_new(is_styled ? ESCAPES[style] : "");

    for (gsize i = 0; parts[i]; i++) {
        g_autofree char *part = to_one_line(parts[i]);

        g_string_append_printf(line, "%s%s", i > 0 ? "\t" : "", part);
    }
    g_string_append(line, is_styled ? ESCAPES[PB_STYLE_PLAIN] : "");
    g_ptr_array_add(view->lines, g_string_free(line, FALSE));
}

void pb_view_add_gap(PbView *view)
{
    g_ptr_array_add(view->lines, g_strdup(""));
}

/* Only the broker's own words have a style, and a line of a change has its own throughout. */
static PbStyle get_style(const PbRows *rows, guint index, guint span)
{
    static const PbStyle STYLES[] = {
        [PB_SPAN_ROOT] = PB_STYLE_DANGER,   [PB_SPAN_USER] = PB_STYLE_USER,
        [PB_SPAN_FLAGS] = PB_STYLE_WARNING, [PB_SPAN_REMOVED] = PB_STYLE_DANGER,
        [PB_SPAN_ADDED] = PB_STYLE_GOOD,
    };
    PbSpanRole role = pb_rows_get_span(rows, index, span).role;

    if (role == PB_SPAN_MARK)
        role = pb_rows_get_span(rows, index, pb_rows_count_spans(rows, index) - 1).role;
    return role < G_N_ELEMENTS(STYLES) ? STYLES[role] : PB_STYLE_PLAIN;
}

static void add_row(PbView *view, const PbRows *rows, guint index)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GArray) styles = g_array_new(FALSE, TRUE, sizeof(guint8));

    g_string_printf(line, "  %*s", (int)pb_rows_get(rows, index)->indent, "");
    for (guint i = 0; i < pb_rows_count_spans(rows, index); i++) {
        g_autofree char *text = to_one_line(pb_rows_get_span(rows, index, i).text);
        const gsize start = line->len + (i > 0);

        g_string_append_printf(line, "%s%s", i > 0 ? " " : "", text);
        g_array_set_size(styles, line->len + 1);
        memset(styles->data + start, (int)get_style(rows, index, i), line->len - start);
    }
    g_array_set_size(styles, line->len + 1);
    add_wrapped(view, line->str, (const guint8 *)styles->data);
}

static void add_claim(PbView *view, const char *heading, const char *claim)
{
    g_autofree char *escaped = pb_text_escape(claim);

    if (*claim)
        pb_view_add_line(view, PB_STYLE_CLAIM, "%s \"%s\"", heading, escaped);
}

static gboolean append_count(gpointer words, gpointer count, gpointer out)
{
    g_string_append_printf(out, ", %d %s", GPOINTER_TO_INT(count), (const char *)words);
    return FALSE;
}

static int compare_words(gconstpointer first, gconstpointer second, gpointer unused)
{
    return strcmp(first, second);
}

static void count_in(GTree *counts, char *words)
{
    const int count = GPOINTER_TO_INT(g_tree_lookup(counts, words)) + 1;

    g_tree_insert(counts, words, GINT_TO_POINTER(count)); /* NOLINT(performance-no-int-to-ptr) */
}

/* The start of a long plan has left the screen by the time that the question comes. */
static void add_sum(PbView *view, const PbPreview *preview)
{
    g_autoptr(GTree) users = g_tree_new_full(compare_words, NULL, g_free, NULL);
    g_autoptr(GTree) flags = g_tree_new_full(compare_words, NULL, g_free, NULL);
    g_autoptr(GString) sum = g_string_new(NULL);
    g_autofree char *timeout = pb_view_format_seconds(preview->timeout);

    for (guint i = 0; i < preview->step_count; i++) {
        const PbStepPreview *step = &preview->steps[i];

        count_in(users, g_strdup_printf(_("as %s"), step->user));
        for (gsize j = 0; step->flags[j]; j++)
            count_in(flags, g_strdup(step->flags[j]));
    }
    g_string_printf(sum, ngettext("%u step", "%u steps", preview->step_count), preview->step_count);
    g_tree_foreach(users, append_count, sum);
    g_tree_foreach(flags, append_count, sum);
    pb_view_add_line(view, PB_STYLE_HEADING, _("%s; may run for %s."), sum->str, timeout);
}

void pb_view_add_preview(PbView *view, const PbPreview *preview)
{
    g_auto(GStrv) warnings = pb_rows_to_warnings(preview->rows);

    if (*preview->parent)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Part of job %s"), preview->parent);
    add_claim(view, _("Claimed label:"), preview->label);
    add_claim(view, _("Claimed reason:"), preview->reason);
    for (gsize i = 0; warnings[i]; i++)
        pb_view_add_line(view, PB_STYLE_WARNING, "! %s", warnings[i]);
    if (view->lines->len > 0)
        pb_view_add_gap(view);
    for (guint i = 0; i < pb_rows_count(preview->rows); i++) {
        if (pb_rows_get(preview->rows, i)->kind != PB_ROW_WARNING)
            add_row(view, preview->rows, i);
    }
    if (preview->is_grant)
        return;
    pb_view_add_gap(view);
    add_sum(view, preview);
}

GPtrArray *pb_view_get_lines(PbView *view)
{
    return view->lines;
}

void pb_view_print(PbView *view)
{
    for (guint i = 0; i < view->lines->len; i++)
        puts(view->lines->pdata[i]);
}

char *pb_view_format_seconds(gint64 seconds)
{
    static const struct {
        const char *name;
        int seconds;
    } UNITS[] = {{N_("d"), 86400}, {N_("h"), 3600}, {N_("min"), 60}, {N_("s"), 1}};
    GString *out = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(UNITS); i++) {
        const int count = (int)(seconds / UNITS[i].seconds);

        if (count > 0 || (out->len == 0 && UNITS[i].seconds == 1))
            g_string_append_printf(out, "%s%d %s", out->len ? " " : "", count, _(UNITS[i].name));
        seconds %= UNITS[i].seconds;
    }
    return g_string_free(out, FALSE);
}
