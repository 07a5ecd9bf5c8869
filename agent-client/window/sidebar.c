#include "agent-client/window/sidebar.h"

#include "agent-client/window/captions.h"
#include "base/text.h"

#include <glib/gi18n.h>

typedef struct {
    GtkImage *icon;
    GtkLabel *title;
    GtkLabel *subtitle;
    PbShelf shelf;
    guint place;
} Entry;

static const char *const HEADINGS[] = {
    [PB_SHELF_WAITING] = N_("Waiting"),
    [PB_SHELF_RUNNING] = N_("Running"),
    [PB_SHELF_GRANTS] = N_("Grants"),
    [PB_SHELF_HISTORY] = N_("History"),
};

static Entry *get_entry(GtkListBoxRow *row)
{
    return g_object_get_data(G_OBJECT(row), "entry");
}

static int compare_rows(GtkListBoxRow *one, GtkListBoxRow *other, gpointer unused)
{
    return (int)get_entry(one)->place - (int)get_entry(other)->place;
}

static void add_heading(GtkListBoxRow *row, GtkListBoxRow *above, gpointer unused)
{
    const PbShelf shelf = get_entry(row)->shelf;
    GtkWidget *heading = NULL;

    if (!above || get_entry(above)->shelf != shelf) {
        heading = g_object_new(GTK_TYPE_LABEL, "label", _(HEADINGS[shelf]), "xalign", 0.0, NULL);
        gtk_widget_add_css_class(heading, "shelf");
    }
    gtk_list_box_row_set_header(row, heading);
}

void pb_sidebar_set_up(GtkListBox *list)
{
    GtkEventController *keys = gtk_shortcut_controller_new();

    /* Tab would otherwise step through every row. */
    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(keys), gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Tab, 0),
                                                        gtk_named_action_new("frame.focus-page")));
    gtk_widget_add_controller(GTK_WIDGET(list), keys);
    gtk_list_box_set_sort_func(list, compare_rows, NULL, NULL);
    gtk_list_box_set_header_func(list, add_heading, NULL, NULL);
}

static GtkLabel *add_label(GtkWidget *box)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END,
                                    "single-line-mode", TRUE, NULL);

    gtk_box_append(GTK_BOX(box), label);
    return GTK_LABEL(label);
}

static GtkWidget *add_row(GtkListBox *list, const char *job)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    GtkWidget *labels = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "name", job, NULL);
    Entry *entry = g_new0(Entry, 1);

    entry->icon =
        g_object_new(GTK_TYPE_IMAGE, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
    entry->title = add_label(labels);
    entry->subtitle = add_label(labels);
    gtk_widget_add_css_class(GTK_WIDGET(entry->subtitle), "note");
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(entry->icon));
    gtk_box_append(GTK_BOX(box), labels);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "s", job);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "app.open-job");
    g_object_set_data_full(G_OBJECT(row), "entry", entry, g_free);
    gtk_list_box_append(list, row);
    return row;
}

static char *write_subtitle(const PbSnapshot *job, gint64 time)
{
    g_autofree char *user = pb_text_escape(job->requester);
    g_autofree char *left = pb_captions_tell_time_left(job, time);
    g_autofree char *start = pb_captions_tell_start(job);

    if (job->awaits_confirmation)
        return g_strjoin(" · ", user, _("Unconfirmed"), left, NULL);
    return left ? g_strjoin(" · ", user, left, NULL)
                : g_strjoin(" · ", user, pb_captions_name_state(job), start, NULL);
}

static void fill_row(GtkWidget *row, const PbSnapshot *job, gint64 time, gboolean is_shown)
{
    const Entry *entry = get_entry(GTK_LIST_BOX_ROW(row));
    g_autofree char *title = pb_captions_name_job(job);
    g_autofree char *subtitle = write_subtitle(job, time);
    /* Without the time, which would be read out every second. */
    g_autofree char *spoken =
        g_strjoin(", ", pb_captions_name_state(job), job->requester, title, NULL);

    gtk_label_set_text(entry->title, title);
    gtk_label_set_text(entry->subtitle, subtitle);
    if (g_strcmp0(gtk_image_get_icon_name(entry->icon), pb_captions_choose_icon(job)) != 0) {
        gtk_image_set_from_icon_name(entry->icon, pb_captions_choose_icon(job));
        gtk_accessible_update_property(GTK_ACCESSIBLE(row), GTK_ACCESSIBLE_PROPERTY_LABEL, spoken,
                                       -1);
    }
    (job->asks || job->awaits_confirmation ? gtk_widget_add_css_class
                                           : gtk_widget_remove_css_class)(row, "urgent");
    /* The list's own selection would follow the keyboard, and part from the page. */
    if (is_shown)
        gtk_widget_set_state_flags(row, GTK_STATE_FLAG_SELECTED, FALSE);
    else
        gtk_widget_unset_state_flags(row, GTK_STATE_FLAG_SELECTED);
}

void pb_sidebar_update(GtkListBox *list, const PbSurvey *survey, const char *shown)
{
    g_autoptr(GHashTable) unused = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean has_moved = FALSE;
    guint place = 0;

    for (GtkWidget *child = gtk_widget_get_first_child(GTK_WIDGET(list)); child;
         child = gtk_widget_get_next_sibling(child)) {
        if (GTK_IS_LIST_BOX_ROW(child))
            g_hash_table_insert(unused, (gpointer)gtk_widget_get_name(child), child);
    }
    for (PbShelf shelf = 0; shelf < PB_SHELF_COUNT; shelf++) {
        for (guint i = 0; i < survey->shelves[shelf]->len; i++) {
            const PbSnapshot *job = survey->shelves[shelf]->pdata[i];
            GtkWidget *known = g_hash_table_lookup(unused, job->job);
            GtkWidget *row = known ? known : add_row(list, job->job);
            Entry *entry = get_entry(GTK_LIST_BOX_ROW(row));

            g_hash_table_remove(unused, job->job);
            place++;
            has_moved |= entry->shelf != shelf || entry->place != place;
            entry->shelf = shelf;
            entry->place = place;
            fill_row(row, job, survey->time, g_strcmp0(job->job, shown) == 0);
        }
    }

    g_autoptr(GList) gone = g_hash_table_get_values(unused);
    for (const GList *link = gone; link; link = link->next)
        gtk_list_box_remove(list, link->data);
    if (has_moved)
        gtk_list_box_invalidate_sort(list);
}
