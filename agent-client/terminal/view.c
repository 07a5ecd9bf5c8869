#include "agent-client/terminal/view.h"

#include "agent-client/terminal/report.h"
#include "base/lookup.h"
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
    GPtrArray *rows;
};

PbView *pb_view_new(guint columns, gboolean colour)
{
    PbView *view = g_new0(PbView, 1);

    view->columns = columns ? MAX(columns, MIN_COLUMNS) : 0;
    view->colour = colour;
    view->rows = g_ptr_array_new_with_free_func(g_free);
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
    g_ptr_array_unref(view->rows);
    g_free(view);
}

/* Terminals disagree about many characters, and one that wraps a row itself leaves no mark. So
 * all but ASCII count as wide. */
static guint get_width(const char *character)
{
    return (guchar)*character < 0x80 ? 1 : 2;
}

/* Where the row that begins at `start` ends, given `room` columns. */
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

static void append_styled(const PbView *view, GString *row, const char *text, const guint8 *styles,
                          gsize length)
{
    PbStyle style = PB_STYLE_PLAIN;

    for (gsize i = 0; i < length; i++) {
        if (view->colour && styles[i] != style) {
            style = styles[i];
            g_string_append(row, ESCAPES[style]);
        }
        g_string_append_c(row, text[i]);
    }
    if (style != PB_STYLE_PLAIN)
        g_string_append(row, ESCAPES[PB_STYLE_PLAIN]);
}

/* `styles` has one for each byte of `line`. */
static void add_rows(PbView *view, const char *line, const guint8 *styles)
{
    const int indent = (int)MIN(strspn(line, " ") + CONTINUATION_INDENT, view->columns / 3);
    const char *start = line;

    do {
        GString *row = g_string_new(NULL);
        const char *end;

        if (start != line)
            g_string_printf(row, "%*s" CONTINUATION_MARK, indent, "");
        end = find_break(start, view->columns ? view->columns - (guint)row->len : G_MAXUINT);
        append_styled(view, row, start, styles + (start - line), end - start);
        if (*end)
            g_string_append(row, BREAK_MARK);
        g_ptr_array_add(view->rows, g_string_free(row, FALSE));
        start = end;
    } while (*start);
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
    line = g_strdelimit(pb_report_printable(text), "\n", ' ');
    styles = g_malloc(strlen(line) + 1);
    memset(styles, (int)style, strlen(line));
    add_rows(view, line, styles);
}

void pb_view_add_gap(PbView *view)
{
    g_ptr_array_add(view->rows, g_strdup(""));
}

/* Styles the bracket at `open`, and returns what follows it. */
static const char *style_bracket(const char *line, guint8 *styles, const char *open, char closing,
                                 PbStyle style)
{
    const char *end = strchr(open, closing);

    if (!end)
        return open;
    memset(styles + (open - line), (int)style, end + 1 - open);
    return end + 1;
}

/* Only the broker's own words, at the start of a line, are given a style. */
static void style_plan_line(const char *line, guint8 *styles)
{
    const char *start = line + strspn(line, " ");
    const char *rest = start + strspn(start, "0123456789");

    if (g_str_has_prefix(start, "- ") || g_str_has_prefix(start, "+ ")) {
        memset(styles, *start == '-' ? PB_STYLE_DANGER : PB_STYLE_GOOD, strlen(line));
    } else if (rest > start && g_str_has_prefix(rest, ". [")) {
        rest = style_bracket(line, styles, rest + 2, ']',
                             g_str_has_prefix(rest, ". [ROOT") ? PB_STYLE_DANGER : PB_STYLE_USER);
        if (g_str_has_prefix(rest, " ("))
            style_bracket(line, styles, rest + 1, ')', PB_STYLE_WARNING);
    }
}

static void add_plan(PbView *view, const char *text)
{
    g_autofree char *printable = pb_report_printable(text);
    char *rest = printable;

    while (rest && *rest) {
        g_autofree char *line = g_strconcat("  ", strsep(&rest, "\n"), NULL);
        g_autofree guint8 *styles = g_malloc0(strlen(line));

        style_plan_line(line, styles);
        add_rows(view, line, styles);
    }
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
static void add_sum(PbView *view, JsonObject *preview)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(preview, "steps");
    g_autoptr(GTree) users = g_tree_new_full(compare_words, NULL, g_free, NULL);
    g_autoptr(GTree) flags = g_tree_new_full(compare_words, NULL, g_free, NULL);
    g_autoptr(GString) sum = g_string_new(NULL);
    g_autofree char *timeout = pb_view_format_seconds(pb_lookup_int(preview, "timeout", 0));

    for (guint i = 0; i < steps->len; i++) {
        g_autofree char **names = pb_lookup_strings(steps->pdata[i], "flags");

        count_in(users, g_strdup_printf(_("as %s"), pb_lookup_string(steps->pdata[i], "user")));
        for (gsize j = 0; names[j]; j++)
            count_in(flags, names[j]);
    }
    g_string_printf(sum, ngettext("%u step", "%u steps", steps->len), steps->len);
    g_tree_foreach(users, append_count, sum);
    g_tree_foreach(flags, append_count, sum);
    pb_view_add_line(view, PB_STYLE_HEADING, _("%s; may run for %s."), sum->str, timeout);
}

void pb_view_add_preview(PbView *view, JsonObject *preview)
{
    g_auto(GStrv) warnings = pb_lookup_strings(preview, "warnings");

    add_claim(view, _("Claimed label:"), pb_lookup_string(preview, "label"));
    add_claim(view, _("Claimed reason:"), pb_lookup_string(preview, "reason"));
    for (gsize i = 0; warnings[i]; i++)
        pb_view_add_line(view, PB_STYLE_WARNING, "! %s", warnings[i]);
    if (view->rows->len > 0)
        pb_view_add_gap(view);
    add_plan(view, pb_lookup_string(preview, "text"));
    pb_view_add_gap(view);
    add_sum(view, preview);
}

GPtrArray *pb_view_get_rows(PbView *view)
{
    return view->rows;
}

void pb_view_print(PbView *view)
{
    for (guint i = 0; i < view->rows->len; i++)
        puts(view->rows->pdata[i]);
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
