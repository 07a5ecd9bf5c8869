#include "agent-client/window/reader.h"

#include "agent-client/window/row.h"

#include <adwaita.h>

enum {
    MAX_WIDTH = 960,
};

static void show_line(GtkListItem *item)
{
    const PbLineData *line = pb_line_get(gtk_list_item_get_item(item));
    g_autofree char *spoken = pb_row_speak(line);

    gtk_list_item_set_child(item, pb_row_new(line));
    gtk_list_item_set_accessible_label(item, spoken);
}

static void bind_item(GtkListItemFactory *factory, GtkListItem *item, gpointer unused)
{
    gtk_list_item_set_activatable(item, FALSE);
    g_signal_connect_object(gtk_list_item_get_item(item), "changed", G_CALLBACK(show_line), item,
                            G_CONNECT_SWAPPED);
    show_line(item);
}

static void unbind_item(GtkListItemFactory *factory, GtkListItem *item, gpointer unused)
{
    g_signal_handlers_disconnect_by_data(gtk_list_item_get_item(item), item);
}

GtkScrolledWindow *pb_reader_new(GListModel *lines, const char *name)
{
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();

    g_signal_connect(factory, "bind", G_CALLBACK(bind_item), NULL);
    g_signal_connect(factory, "unbind", G_CALLBACK(unbind_item), NULL);

    GtkWidget *list = gtk_list_view_new(GTK_SELECTION_MODEL(gtk_no_selection_new(lines)), factory);
    GtkWidget *clamp = g_object_new(ADW_TYPE_CLAMP_SCROLLABLE, "maximum-size", MAX_WIDTH,
                                    "tightening-threshold", MAX_WIDTH, "child", list, NULL);

    gtk_list_view_set_tab_behavior(GTK_LIST_VIEW(list), GTK_LIST_TAB_ITEM);
    gtk_widget_add_css_class(list, "reader");
    /* Without a line that has the focus, the list takes no keys. */
    if (g_list_model_get_n_items(lines) > 0)
        gtk_list_view_scroll_to(GTK_LIST_VIEW(list), 0, GTK_LIST_SCROLL_FOCUS, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(list), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
    /* A scroll bar that hides would also hide that there is more. */
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "overlay-scrolling", FALSE, "child", clamp, NULL);
}

gboolean pb_reader_focus(GtkScrolledWindow *reader)
{
    return gtk_widget_grab_focus(adw_clamp_scrollable_get_child(
        ADW_CLAMP_SCROLLABLE(gtk_scrolled_window_get_child(reader))));
}
