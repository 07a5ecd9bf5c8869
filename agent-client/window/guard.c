#include "agent-client/window/guard.h"

enum {
    REST_MILLISECONDS = 1500,
    END_PIXELS = 24, /* less than the row that says where the plan ends */
};

struct PbGuard {
    GtkWidget *reader;
    GtkAdjustment *position;
    GtkRoot *window; /* while the reader is on the screen */
    void (*changed)(gpointer data);
    gpointer data;
    guint rest;
    guint look;
    gboolean is_rested;
    gboolean has_seen_end;
};

static void look(gpointer data)
{
    PbGuard *guard = data;
    const double height = gtk_adjustment_get_page_size(guard->position);

    guard->look = 0;
    guard->has_seen_end = guard->window && height > 0 &&
                          gtk_adjustment_get_value(guard->position) + height >=
                              gtk_adjustment_get_upper(guard->position) - END_PIXELS;
    if (guard->has_seen_end)
        guard->changed(guard->data);
}

/* The position is right only once the frame is laid out. */
static void on_moved(PbGuard *guard)
{
    if (!guard->look && !guard->has_seen_end)
        guard->look = g_idle_add_once(look, guard);
}

static void on_rested(gpointer data)
{
    PbGuard *guard = data;

    guard->rest = 0;
    guard->is_rested = TRUE;
    guard->changed(guard->data);
}

static void start_over(PbGuard *guard)
{
    g_clear_handle_id(&guard->rest, g_source_remove);
    guard->is_rested = FALSE;
    if (guard->window)
        guard->rest = g_timeout_add_once(REST_MILLISECONDS, on_rested, guard);
    guard->changed(guard->data);
}

/* The click that raises a window also lands on what is under it. */
static void on_activity(PbGuard *guard)
{
    if (gtk_window_is_active(GTK_WINDOW(guard->window)))
        start_over(guard);
}

static void on_mapped(PbGuard *guard)
{
    guard->window = gtk_widget_get_root(guard->reader);
    g_signal_connect_swapped(guard->window, "notify::is-active", G_CALLBACK(on_activity), guard);
    start_over(guard);
    on_moved(guard);
}

static void leave_window(PbGuard *guard)
{
    if (guard->window)
        g_signal_handlers_disconnect_by_data(guard->window, guard);
    guard->window = NULL;
}

static void on_unmapped(PbGuard *guard)
{
    leave_window(guard);
    start_over(guard);
}

PbGuard *pb_guard_new(GtkScrolledWindow *reader, void (*changed)(gpointer data), gpointer data)
{
    PbGuard *guard = g_new(PbGuard, 1);

    *guard =
        (PbGuard){GTK_WIDGET(g_object_ref(reader)),
                  g_object_ref(gtk_scrolled_window_get_vadjustment(reader)), NULL, changed, data};
    g_signal_connect_swapped(reader, "map", G_CALLBACK(on_mapped), guard);
    g_signal_connect_swapped(reader, "unmap", G_CALLBACK(on_unmapped), guard);
    g_signal_connect_swapped(guard->position, "changed", G_CALLBACK(on_moved), guard);
    g_signal_connect_swapped(guard->position, "value-changed", G_CALLBACK(on_moved), guard);
    return guard;
}

void pb_guard_free(PbGuard *guard)
{
    leave_window(guard);
    g_signal_handlers_disconnect_by_data(guard->reader, guard);
    g_signal_handlers_disconnect_by_data(guard->position, guard);
    g_clear_handle_id(&guard->rest, g_source_remove);
    g_clear_handle_id(&guard->look, g_source_remove);
    g_object_unref(guard->position);
    g_object_unref(guard->reader);
    g_free(guard);
}

PbGuardState pb_guard_get_state(const PbGuard *guard)
{
    return !guard->has_seen_end ? PB_GUARD_UNREAD
           : guard->is_rested   ? PB_GUARD_OPEN
                                : PB_GUARD_RESTING;
}
