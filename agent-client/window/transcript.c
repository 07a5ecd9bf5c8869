#include "agent-client/window/transcript.h"

#include <glib/gi18n.h>

enum {
    MAX_CHARACTERS = 256 * 1024,
    END_PIXELS = 48,
};

/* The text is laid out bit by bit, so it is the height's growth that is followed. */
static void on_grown(GtkAdjustment *position, gpointer data)
{
    double *last_end = data;
    const double end = gtk_adjustment_get_upper(position) - gtk_adjustment_get_page_size(position);

    if (gtk_adjustment_get_value(position) >= MIN(*last_end, end) - END_PIXELS)
        gtk_adjustment_set_value(position, end);
    *last_end = end;
}

static void free_end(gpointer last_end, GClosure *closure)
{
    g_free(last_end);
}

void pb_transcript_set_up(GtkTextView *view)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);

    gtk_text_buffer_set_enable_undo(buffer, FALSE);
    gtk_text_buffer_create_tag(buffer, PB_STREAM_NAMES[PB_STDOUT], "insert-hyphens", FALSE, NULL);
    gtk_text_buffer_create_tag(buffer, PB_STREAM_NAMES[PB_STDERR], "insert-hyphens", FALSE, "style",
                               PANGO_STYLE_ITALIC, NULL);
    gtk_text_buffer_create_tag(buffer, "note", "family", "sans", "weight", PANGO_WEIGHT_BOLD, NULL);
    g_signal_connect_data(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view)), "changed",
                          G_CALLBACK(on_grown), g_new0(double, 1), free_end, G_CONNECT_DEFAULT);
}

static void append(GtkTextBuffer *buffer, const char *text, const char *tag)
{
    GtkTextIter end;

    gtk_text_buffer_get_end_iter(buffer, &end);
    gtk_text_buffer_insert_with_tags_by_name(buffer, &end, text, -1, tag, NULL);
}

static void drop_start(GtkTextBuffer *buffer)
{
    const int excess = gtk_text_buffer_get_char_count(buffer) - MAX_CHARACTERS;
    GtkTextIter start;
    GtkTextIter end;

    if (excess <= 0)
        return;
    gtk_text_buffer_get_start_iter(buffer, &start);
    gtk_text_buffer_get_iter_at_offset(buffer, &end, excess + MAX_CHARACTERS / 8);
    gtk_text_buffer_delete(buffer, &start, &end);
    gtk_text_buffer_insert_with_tags_by_name(
        buffer, &start, _("The start is left out; “planctl logs” has it.\n"), -1, "note", NULL);
}

void pb_transcript_append(GtkTextView *view, PbStream stream, const char *text, guint64 skipped)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);

    if (skipped > 0) {
        g_autofree char *size = g_format_size(skipped);
        g_autofree char *note = g_strdup_printf(_("%s left out; see “planctl logs”.\n"), size);

        append(buffer, gtk_text_buffer_get_char_count(buffer) > 0 ? "\n" : "", "note");
        append(buffer, note, "note");
    }
    append(buffer, text, PB_STREAM_NAMES[stream]);
    drop_start(buffer);
}
