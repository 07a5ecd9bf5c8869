#include "agent-client/window/prompts.h"

#include "agent-client/window/contents.h"
#include "agent-client/window/reader.h"
#include "base/lookup.h"
#include "base/text.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>

enum {
    MINUTE = 60,
    SENTENCE_WIDTH = 40,
    UNDO_WIDTH = 760,
    UNDO_HEIGHT = 520,
};

typedef struct {
    GtkWidget *parent;
    PbPromptFunc chosen;
    PbDeedKind kind;
} Prompt;

static void on_chosen(AdwAlertDialog *dialog, const char *response, const Prompt *prompt)
{
    GtkWidget *field = g_object_get_data(G_OBJECT(dialog), "field");
    PbDeed deed = {prompt->kind};

    if (prompt->kind == PB_DEED_DENY)
        deed.sentence = gtk_editable_get_text(GTK_EDITABLE(field));
    if (prompt->kind == PB_DEED_GRANT) {
        gtk_spin_button_update(GTK_SPIN_BUTTON(field));
        deed.seconds = (guint)gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(field)) * MINUTE;
    }
    prompt->chosen(prompt->parent, deed);
}

static AdwAlertDialog *new_dialog(Prompt prompt, const char *heading, const char *body,
                                  const char *back, const char *forward)
{
    AdwAlertDialog *dialog = ADW_ALERT_DIALOG(adw_alert_dialog_new(heading, body));
    Prompt *kept = g_memdup2(&prompt, sizeof prompt);

    adw_alert_dialog_add_responses(dialog, "back", back, "forward", forward, NULL);
    adw_alert_dialog_set_response_appearance(dialog, "forward", ADW_RESPONSE_DESTRUCTIVE);
    adw_alert_dialog_set_close_response(dialog, "back");
    adw_alert_dialog_set_default_response(dialog, "back");
    g_object_set_data_full(G_OBJECT(dialog), "prompt", kept, g_free);
    g_signal_connect(dialog, "response::forward", G_CALLBACK(on_chosen), kept);
    return dialog;
}

static void add_field(AdwAlertDialog *dialog, const char *name, GtkWidget *field)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", name, "use-underline", TRUE,
                                    "mnemonic-widget", field, "xalign", 0.0, "wrap", TRUE, NULL);

    gtk_box_append(GTK_BOX(box), label);
    gtk_box_append(GTK_BOX(box), field);
    adw_alert_dialog_set_extra_child(dialog, box);
    g_object_set_data(G_OBJECT(dialog), "field", field);
    adw_dialog_set_focus(ADW_DIALOG(dialog), field);
}

static AdwDialog *present(AdwAlertDialog *dialog, GtkWidget *parent)
{
    adw_dialog_present(ADW_DIALOG(dialog), parent);
    return ADW_DIALOG(dialog);
}

AdwDialog *pb_prompts_deny(GtkWidget *parent, const PbSnapshot *job, PbPromptFunc chosen)
{
    AdwAlertDialog *dialog = new_dialog(
        (Prompt){parent, chosen, PB_DEED_DENY}, _("Deny This Request?"),
        job->is_later ? _("The job stops here. What has run stays, and its cleanups run.")
                      : _("Nothing will run."),
        _("_Cancel"), _("_Deny"));

    adw_alert_dialog_set_default_response(dialog, "forward");
    add_field(dialog, _("_Tell the agent why (optional)"),
              g_object_new(GTK_TYPE_ENTRY, "max-length", PB_MAX_CLAIM_CHARACTERS, "max-width-chars",
                           SENTENCE_WIDTH, "activates-default", TRUE, NULL));
    return present(dialog, parent);
}

static gboolean is_plain(const PbPreview *preview)
{
    static const char *const COVERED[] = {"late", "sandboxed", NULL};

    for (guint i = 0; i < preview->step_count; i++) {
        for (gsize j = 0; preview->steps[i].flags[j]; j++) {
            if (!g_strv_contains(COVERED, preview->steps[i].flags[j]))
                return FALSE;
        }
    }
    return TRUE;
}

AdwDialog *pb_prompts_grant(GtkWidget *parent, const PbPreview *preview, PbPromptFunc chosen)
{
    g_auto(GStrv) users = pb_lookup_strings(preview->json, "users");
    g_autofree char *list = g_strjoinv(", ", users);
    g_autofree char *terms = g_strdup_printf(
        _("Any process of %s may then run any plain step as %s, unasked. Each step is recorded, "
          "and you can revoke the grant here."),
        preview->requester, list);
    g_autofree char *printable = pb_text_printable(terms);
    g_autofree char *body =
        g_strjoin("\n\n", printable,
                  g_strv_contains((const char *const *)users, "root")
                      ? _("A grant for root is root, and root can make itself permanent.")
                      : _("Whoever acts as an account can make that permanent."),
                  is_plain(preview)
                      ? NULL
                      : _("This plan has more than plain steps, so it may take a second password."),
                  NULL);
    AdwAlertDialog *dialog =
        new_dialog((Prompt){parent, chosen, PB_DEED_GRANT}, _("Approve With a Grant?"), body,
                   _("_Cancel"), _("_Grant"));
    const int most = PB_MAX_GRANT_SECONDS / MINUTE;
    const int usual = PB_DEFAULT_GRANT_SECONDS / MINUTE;
    GtkWidget *minutes = gtk_spin_button_new_with_range(1, most, 1);

    gtk_spin_button_set_value(GTK_SPIN_BUTTON(minutes), usual);
    add_field(dialog, _("_Minutes"), minutes);
    return present(dialog, parent);
}

AdwDialog *pb_prompts_cancel(GtkWidget *parent, const PbSnapshot *job, PbPromptFunc chosen)
{
    const Prompt prompt = {parent, chosen, PB_DEED_CANCEL};

    if (job->is_grant)
        return present(
            new_dialog(prompt, _("Revoke This Grant?"),
                       _("The jobs that run under it are cancelled. What they have done stays."),
                       _("_Keep"), _("_Revoke")),
            parent);
    if (job->awaits_confirmation)
        return present(new_dialog(prompt, _("Roll Back Now?"),
                                  _("The files that the job changed are put back."), _("_Wait"),
                                  _("_Roll Back")),
                       parent);
    return present(new_dialog(prompt, _("Cancel This Job?"),
                              _("Its steps are stopped where they are, and its cleanups run."),
                              _("_Keep Running"), _("_Cancel Job")),
                   parent);
}

static void on_undo(GtkWidget *button, const Prompt *prompt)
{
    const Prompt chosen = *prompt;

    adw_dialog_close(ADW_DIALOG(gtk_widget_get_ancestor(button, ADW_TYPE_DIALOG)));
    chosen.chosen(chosen.parent, (PbDeed){chosen.kind});
}

/* A plan needs more room than an alert has. */
AdwDialog *pb_prompts_undo(GtkWidget *parent, const PbPreview *undo, PbPromptFunc chosen)
{
    Prompt *prompt = g_memdup2(&(Prompt){parent, chosen, PB_DEED_UNDO_ANYWAY}, sizeof *prompt);
    GtkWidget *back = gtk_button_new_with_mnemonic(_("_Cancel"));
    GtkWidget *forward = gtk_button_new_with_mnemonic(_("_Undo"));
    AdwHeaderBar *header = g_object_new(
        ADW_TYPE_HEADER_BAR, "show-start-title-buttons", FALSE, "show-end-title-buttons", FALSE,
        "title-widget",
        adw_window_title_new(_("Undo This Job?"), _("Policy lets this plan run at once")), NULL);
    AdwToolbarView *view = g_object_new(ADW_TYPE_TOOLBAR_VIEW, "content",
                                        pb_reader_new(pb_contents_of_rows(undo), _("Plan")), NULL);
    AdwDialog *dialog =
        g_object_new(ADW_TYPE_DIALOG, "title", _("Undo This Job?"), "content-width", UNDO_WIDTH,
                     "content-height", UNDO_HEIGHT, "child", view, NULL);

    gtk_widget_add_css_class(forward, "destructive-action");
    adw_header_bar_pack_start(header, back);
    adw_header_bar_pack_end(header, forward);
    adw_toolbar_view_add_top_bar(view, GTK_WIDGET(header));
    g_object_set_data_full(G_OBJECT(dialog), "prompt", prompt, g_free);
    g_signal_connect_swapped(back, "clicked", G_CALLBACK(adw_dialog_close), dialog);
    g_signal_connect(forward, "clicked", G_CALLBACK(on_undo), prompt);
    adw_dialog_set_focus(dialog, back);
    adw_dialog_present(dialog, parent);
    return dialog;
}
