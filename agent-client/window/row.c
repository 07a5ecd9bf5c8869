#include "agent-client/window/row.h"

#include "agent-client/window/wrapped.h"

#include <glib/gi18n.h>

typedef struct {
    const char *icon; /* or NULL */
    const char *style;
    char *words;       /* or NULL */
    gboolean is_usual; /* the icon says enough */
} Standing;

static Standing find_outcome(const PbLineData *line)
{
    switch (line->state) {
    case PB_STEP_RUNNING:
        return (Standing){"media-playback-start-symbolic", "accent", g_strdup(_("running"))};
    case PB_STEP_EXITED:
        if (line->status == 0)
            return (Standing){"object-select-symbolic", "success", g_strdup(_("succeeded")), TRUE};
        return (Standing){"dialog-warning-symbolic", "error",
                          g_strdup_printf(_("ended with status %d"), line->status)};
    case PB_STEP_KILLED:
        return (Standing){"dialog-warning-symbolic", "error",
                          g_strdup_printf(_("ended by signal %d"), line->status)};
    case PB_STEP_NOT_STARTED:
        return (Standing){"dialog-warning-symbolic", "error", g_strdup(_("could not start"))};
    case PB_STEP_UNKNOWN:
        return (Standing){"dialog-warning-symbolic", "warning", g_strdup(_("outcome unknown"))};
    case PB_STEP_SKIPPED:
        return (Standing){"action-unavailable-symbolic", "dim-label", g_strdup(_("did not run")),
                          TRUE};
    case PB_STEP_WAITING:
        break;
    }
    return (Standing){NULL};
}

static Standing find_standing(const PbLineData *line)
{
    if (line->kind == PB_LINE_INPUT || line->is_beneath)
        return (Standing){NULL};
    if (line->needs_answer)
        return (Standing){"dialog-question-symbolic", "accent", g_strdup(_("needs an answer")),
                          TRUE};
    return line->has_outcome ? find_outcome(line) : (Standing){NULL};
}

static GtkWidget *add(GtkWidget *box, GtkWidget *child, const char *style)
{
    gtk_widget_add_css_class(child, style);
    gtk_box_append(GTK_BOX(box), child);
    return child;
}

static GtkWidget *new_box(GtkOrientation orientation, const char *style)
{
    GtkWidget *box = gtk_box_new(orientation, 0);

    gtk_widget_add_css_class(box, style);
    gtk_widget_set_hexpand(box, TRUE);
    return box;
}

static GtkWidget *new_prose(const char *text)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "wrap-mode",
                        PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "valign", GTK_ALIGN_START, NULL);
}

static GtkWidget *new_sign(const char *text)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 1.0, "valign", GTK_ALIGN_START,
                        NULL);
}

static GtkWidget *new_icon(const char *name, const char *tooltip)
{
    return g_object_new(GTK_TYPE_IMAGE, "icon-name", name, "tooltip-text", tooltip, "valign",
                        GTK_ALIGN_START, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
}

/* The badge stands for the brackets around one identity, or around a step's flags. */
static GtkWidget *add_badge(GtkWidget *box, const char *text, const char *style)
{
    const gsize length = strlen(text);
    const gboolean is_one =
        length > 2 && strchr("[(", text[0]) && strcspn(text, "])") == length - 1;
    g_autofree char *inner = is_one ? g_strndup(text + 1, length - 2) : g_strdup(text);
    GtkWidget *badge = new_prose(inner);

    gtk_label_set_wrap_mode(GTK_LABEL(badge), PANGO_WRAP_WORD);
    gtk_label_set_wrap(GTK_LABEL(badge), length > 16);
    gtk_widget_set_halign(badge, GTK_ALIGN_START);
    gtk_widget_add_css_class(badge, "badge");
    return add(box, badge, style);
}

static void add_words(GtkWidget *box, const PbLineData *line)
{
    if (line->root)
        add_badge(box, line->root, "root");
    if (line->identity)
        add_badge(box, line->identity, "user");
    if (line->text)
        add(box, pb_wrapped_new(line->text, line->goes_on), line->is_prose ? "prose" : "literal");
}

static void add_step(GtkWidget *box, const PbLineData *line, const Standing *standing)
{
    GtkWidget *parts = new_box(GTK_ORIENTATION_VERTICAL, "parts");

    add(box, new_sign(line->mark), "number");
    gtk_box_append(GTK_BOX(box), parts);
    add_words(add(parts, gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "words"), line);
    if (line->flags)
        add_badge(parts, line->flags, "flags");
    if (line->note)
        add(parts, new_prose(line->note), "note");
    if (standing->words && !standing->is_usual)
        add(parts, new_prose(standing->words), standing->style);
}

static GtkWidget *new_branch(const PbLineData *line)
{
    const Standing standing = find_standing(line);
    GtkWidget *row = new_box(GTK_ORIENTATION_HORIZONTAL, line->needs_answer ? "needed" : "plain");
    GtkWidget *body =
        new_box(GTK_ORIENTATION_HORIZONTAL, line->kind == PB_LINE_INPUT ? "input" : "limb");
    GtkWidget *icon = add(row, new_icon(standing.icon, standing.words), "standing");

    gtk_widget_add_css_class(icon, standing.style ? standing.style : "plain");
    gtk_widget_add_css_class(row, "branch");
    for (guint i = 0; i < line->depth; i++)
        add(row, gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "guide");
    add(row, body, line->is_beneath ? "beneath" : "plain");
    if (line->role == PB_SPAN_ADDED || line->role == PB_SPAN_REMOVED)
        gtk_widget_add_css_class(body, line->role == PB_SPAN_ADDED ? "added" : "removed");
    if (line->kind == PB_LINE_STEP) {
        gtk_widget_add_css_class(row, "step");
        add_step(body, line, &standing);
    } else {
        if (line->kind == PB_LINE_INPUT)
            add(body, new_sign(line->mark), "sign");
        if (line->note)
            gtk_label_set_wrap(GTK_LABEL(add(body, new_prose(line->note), "note")), !line->text);
        add_words(body, line);
    }
    g_free(standing.words);
    return row;
}

static GtkWidget *new_titled(const PbLineData *line, const char *style, const char *text_style)
{
    GtkWidget *row = new_box(GTK_ORIENTATION_VERTICAL, style);

    add(row, pb_wrapped_new(line->text, line->goes_on), text_style);
    if (line->note)
        add(row, new_prose(line->note), "note");
    return row;
}

static GtkWidget *new_caution(const PbLineData *line)
{
    GtkWidget *row = new_box(GTK_ORIENTATION_HORIZONTAL, "caution");

    if (line->flags)
        add_badge(row, line->flags, "flags");
    else
        add(row, new_icon("dialog-warning-symbolic", NULL), "warning");
    add(row, pb_wrapped_new(line->text, line->goes_on), "plain");
    return row;
}

GtkWidget *pb_row_new(const PbLineData *line)
{
    switch (line->kind) {
    case PB_LINE_TITLE:
        return new_titled(line, "request", "title-2");
    case PB_LINE_CLAIM:
        return new_titled(line, "claim", "quote");
    case PB_LINE_SECTION:
        return new_titled(line, "section", "heading");
    case PB_LINE_END:
        return new_titled(line, "ending", "note");
    case PB_LINE_WARNING:
    case PB_LINE_FLAG:
        return new_caution(line);
    case PB_LINE_HEADING:
    case PB_LINE_STEP:
    case PB_LINE_DETAIL:
    case PB_LINE_INPUT:
        break;
    }
    return new_branch(line);
}

char *pb_row_speak(const PbLineData *line)
{
    const Standing standing = find_standing(line);
    const gboolean note_leads = line->kind == PB_LINE_CLAIM || line->kind >= PB_LINE_HEADING;
    const char *const parts[] = {
        line->kind == PB_LINE_WARNING   ? _("Warning:")
        : line->role == PB_SPAN_ADDED   ? _("Added:")
        : line->role == PB_SPAN_REMOVED ? _("Removed:")
                                        : line->mark,
        note_leads ? line->note : NULL,
        line->root,
        line->identity,
        line->flags,
        line->text,
        note_leads ? NULL : line->note,
    };
    GString *out = g_string_new(NULL);

    /* It comes first, where a requester's text cannot pass for it. */
    if (standing.words)
        g_string_printf(out, "%s:", standing.words);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i])
            g_string_append(g_string_append(out, out->len ? " " : ""), parts[i]);
    }
    g_free(standing.words);
    return g_string_free(out, FALSE);
}
