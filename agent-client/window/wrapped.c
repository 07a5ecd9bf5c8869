#include "agent-client/window/wrapped.h"

#include <string.h>

enum {
    MAX_WHOLE_WORD_BYTES =
        16, /* a word may be split after these, so that a narrow window holds it */
    MARK_WIDTH = 12,
};

struct _PbWrapped {
    GtkWidget parent;
    GtkWidget *label;
    gboolean goes_on;
};

G_DEFINE_FINAL_TYPE(PbWrapped, pb_wrapped, GTK_TYPE_WIDGET)

static void draw_mark(GtkWidget *widget, GtkSnapshot *snapshot, float x, float y)
{
    g_autoptr(PangoLayout) mark = gtk_widget_create_pango_layout(widget, "…");
    GdkRGBA colour;

    gtk_widget_get_color(widget, &colour);
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(x, y));
    gtk_snapshot_append_layout(snapshot, mark, &colour);
    gtk_snapshot_restore(snapshot);
}

static void draw(GtkWidget *widget, GtkSnapshot *snapshot)
{
    const PbWrapped *wrapped = PB_WRAPPED(widget);
    PangoLayout *layout = gtk_label_get_layout(GTK_LABEL(wrapped->label));
    const char *text = pango_layout_get_text(layout);
    g_autoptr(PangoLayoutIter) row = pango_layout_get_iter(layout);
    int x = 0;
    int y = 0;

    gtk_widget_snapshot_child(widget, wrapped->label, snapshot);
    gtk_label_get_layout_offsets(GTK_LABEL(wrapped->label), &x, &y);
    do {
        const PangoLayoutLine *line = pango_layout_iter_get_line_readonly(row);
        const char *end = text + line->start_index + line->length;
        PangoRectangle place;

        pango_layout_iter_get_line_extents(row, NULL, &place);
        if (line->length > 0 && end[-1] != ' ' && (*end ? *end != ' ' : wrapped->goes_on))
            draw_mark(widget, snapshot, (float)(x + PANGO_PIXELS(place.x + place.width)),
                      (float)(y + PANGO_PIXELS(place.y)));
    } while (pango_layout_iter_next_line(row));
}

static void dispose(GObject *object)
{
    g_clear_pointer(&PB_WRAPPED(object)->label, gtk_widget_unparent);
    G_OBJECT_CLASS(pb_wrapped_parent_class)->dispose(object);
}

static void pb_wrapped_class_init(PbWrappedClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    GTK_WIDGET_CLASS(class)->snapshot = draw;
    gtk_widget_class_set_layout_manager_type(GTK_WIDGET_CLASS(class), GTK_TYPE_BIN_LAYOUT);
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GENERIC);
}

static void pb_wrapped_init(PbWrapped *wrapped)
{
}

/* Pango would add hyphens of its own, and break after each that the text has. */
static PangoAttrList *keep_words_whole(const char *text)
{
    PangoAttrList *attributes = pango_attr_list_new();

    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
    for (gsize start = 0, length = 0; text[start];
         start += length + strspn(text + start + length, " ")) {
        length = strcspn(text + start, " ");
        if (length < 2)
            continue;

        PangoAttribute *whole = pango_attr_allow_breaks_new(FALSE);
        whole->start_index = (guint)start;
        whole->end_index = (guint)(start + MIN(length, MAX_WHOLE_WORD_BYTES));
        pango_attr_list_insert(attributes, whole);
    }
    return attributes;
}

GtkWidget *pb_wrapped_new(const char *text, gboolean goes_on)
{
    PbWrapped *wrapped = g_object_new(PB_TYPE_WRAPPED, "hexpand", TRUE, NULL);
    g_autoptr(PangoAttrList) attributes = keep_words_whole(text);

    wrapped->goes_on = goes_on;
    wrapped->label = g_object_new(GTK_TYPE_LABEL, "label", text, "attributes", attributes, "wrap",
                                  TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "yalign",
                                  0.0, "margin-end", MARK_WIDTH, NULL);
    gtk_widget_set_direction(wrapped->label, GTK_TEXT_DIR_LTR);
    gtk_widget_set_parent(wrapped->label, GTK_WIDGET(wrapped));
    return GTK_WIDGET(wrapped);
}
