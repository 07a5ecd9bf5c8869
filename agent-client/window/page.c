#include "agent-client/window/page.h"

#include "agent-client/window/captions.h"
#include "agent-client/window/contents.h"
#include "agent-client/window/guard.h"
#include "agent-client/window/prompts.h"
#include "agent-client/window/reader.h"
#include "agent-client/window/tracker.h"
#include "agent-client/window/transcript.h"
#include "base/lookup.h"

#include <glib/gi18n.h>

struct _PbPage {
    AdwBreakpointBin parent;
    AdwWindowTitle *title;
    GtkStack *states;
    AdwStatusPage *lost;
    GtkWidget *switcher;
    AdwViewStack *views;
    AdwBin *plan;
    GtkStack *output;
    AdwStatusPage *no_output;
    GtkTextView *transcript;
    GtkStack *changes;
    AdwStatusPage *no_changes;
    AdwBin *diff;
    GtkWidget *bar;
    GtkWidget *spinner;
    GtkWidget *alert;
    GtkLabel *hint;

    PbBoard *board;
    char *id;
    GCancellable *closed;
    PbSnapshot *job; /* NULL until the first report, and after a failure to follow it */
    gint64 time;     /* of that report */
    PbPreview *preview;
    GListModel *lines; /* of the plan's reader */
    PbGuard *guard;    /* while the job asks */
    AdwDialog *prompt; /* weak */
    char *failure;     /* of the last deed */
    gboolean is_busy;
    gboolean has_private;
    gboolean can_undo;
    gboolean is_lost;
};

G_DEFINE_FINAL_TYPE(PbPage, pb_page, ADW_TYPE_BREAKPOINT_BIN)

/* What the page offers. */

static void offer(PbPage *page, const char *name, gboolean is_shown, gboolean is_ready)
{
    g_autofree char *action = g_strconcat("job.", name, NULL);

    gtk_widget_action_set_enabled(GTK_WIDGET(page), action, is_shown && is_ready && !page->is_busy);
    gtk_widget_set_visible(
        GTK_WIDGET(gtk_widget_get_template_child(GTK_WIDGET(page), PB_TYPE_PAGE, name)), is_shown);
}

static char *write_hint(const PbPage *page)
{
    if (page->is_busy)
        return g_strdup(_("Waiting for the broker, which may ask for a password…"));
    if (page->failure)
        return g_strdup(page->failure);
    if (page->guard && pb_guard_get_state(page->guard) == PB_GUARD_UNREAD)
        return g_strdup(_("Scroll to the end to approve."));
    return pb_captions_tell_situation(page->job);
}

static void update_bar(gpointer data)
{
    PbPage *page = data;
    const PbSnapshot *job = page->job;
    const gboolean is_read = page->guard && pb_guard_get_state(page->guard) == PB_GUARD_OPEN;
    const gboolean runs = job->state == PB_JOB_RUNNING && !job->asks;
    g_autofree char *hint = write_hint(page);

    offer(page, "deny", job->asks, TRUE);
    offer(page, "grant", job->asks && !job->is_grant, is_read);
    offer(page, "approve", job->asks, is_read);
    offer(page, "cancel", runs && !job->is_grant && !job->awaits_confirmation, TRUE);
    offer(page, "revoke", runs && job->is_grant, TRUE);
    offer(page, "roll-back", job->awaits_confirmation, TRUE);
    offer(page, "confirm", job->awaits_confirmation, TRUE);
    offer(page, "read-private", page->has_private, TRUE);
    offer(page, "undo", page->can_undo, TRUE);
    gtk_widget_set_visible(page->spinner, page->is_busy);
    gtk_widget_set_visible(page->alert, page->failure != NULL);
    gtk_label_set_text(page->hint, hint);
}

void pb_page_tick(PbPage *page)
{
    g_autofree char *left = page->job ? pb_captions_tell_time_left(page->job, page->time) : NULL;
    g_autofree char *start = page->job ? pb_captions_tell_start(page->job) : NULL;

    adw_window_title_set_title(page->title, page->job ? pb_captions_name_state(page->job) : "");
    adw_window_title_set_subtitle(page->title, left ? left : start ? start : "");
}

/* What it shows. */

static void close_prompt(PbPage *page)
{
    if (page->prompt)
        adw_dialog_force_close(page->prompt);
    g_clear_weak_pointer(&page->prompt);
}

/* Nothing that was begun for the last preview carries over: not the guard, a prompt, or a key. */
static void show_plan(PbPage *page)
{
    GtkScrolledWindow *reader = NULL;

    close_prompt(page);
    g_clear_pointer(&page->failure, g_free);
    g_clear_pointer(&page->guard, pb_guard_free);
    page->lines = pb_contents_of_plan(page->preview, page->job);
    reader = pb_reader_new(page->lines, _("Plan"));
    if (page->job->asks)
        page->guard = pb_guard_new(reader, update_bar, page);
    adw_bin_set_child(page->plan, GTK_WIDGET(reader));
}

static void show_changes(PbPage *page, JsonObject *changes)
{
    g_autoptr(GPtrArray) files = pb_lookup_objects(changes, "files");
    GListModel *lines = pb_contents_of_changes(changes);

    page->can_undo = pb_lookup_object(changes, "undo") && pb_snapshot_has_ended(page->job);
    page->has_private = FALSE;
    for (guint i = 0; i < files->len; i++)
        page->has_private |= pb_lookup_is_true(files->pdata[i], "private", FALSE);
    gtk_stack_set_visible_child_name(page->changes,
                                     g_list_model_get_n_items(lines) > 0 ? "some" : "none");
    adw_bin_set_child(page->diff, GTK_WIDGET(pb_reader_new(lines, _("Changes"))));
}

static void show_progress(PbPage *page, const PbProgressReport *report)
{
    for (guint i = 0; !page->job->asks && i < g_list_model_get_n_items(page->lines); i++) {
        g_autoptr(PbLine) line = g_list_model_get_item(page->lines, i);

        pb_line_follow(line, page->job);
    }
    for (PbStream stream = 0; stream < PB_STREAM_COUNT; stream++) {
        if (!report->output[stream])
            continue;
        gtk_stack_set_visible_child_name(page->output, "some");
        pb_transcript_append(page->transcript, stream, report->output[stream],
                             report->skipped[stream]);
    }
    adw_status_page_set_title(
        page->no_output, pb_snapshot_has_ended(page->job) ? _("No Output") : _("No Output Yet"));
    adw_status_page_set_description(page->no_changes, pb_captions_explain_no_changes(page->job));
    if (report->changes)
        show_changes(page, report->changes);
}

static const char *choose_view(const PbSnapshot *job, gboolean has_just_asked)
{
    if (job->asks || job->is_grant || !job->authorized)
        return "plan";
    if (job->awaits_confirmation || (job->changed[0] && !has_just_asked))
        return "changes";
    return has_just_asked || !pb_snapshot_has_ended(job) ? "output" : "plan";
}

static gboolean grab_focus(GtkWidget *widget)
{
    const PbPage *page = PB_PAGE(widget);
    GtkWidget *view = adw_view_stack_get_visible_child(page->views);

    if (page->job && view == GTK_WIDGET(page->plan))
        return pb_reader_focus(GTK_SCROLLED_WINDOW(adw_bin_get_child(page->plan)));
    return (page->job && gtk_widget_child_focus(page->switcher, GTK_DIR_TAB_FORWARD)) ||
           GTK_WIDGET_CLASS(pb_page_parent_class)->grab_focus(widget);
}

static gboolean has_keyboard(PbPage *page)
{
    GtkRoot *window = gtk_widget_get_root(GTK_WIDGET(page));
    GtkWidget *focus = window ? gtk_root_get_focus(window) : NULL;

    return window && (!focus || page->prompt || gtk_widget_is_ancestor(focus, GTK_WIDGET(page)));
}

static void show_loss(PbPage *page, const GError *error)
{
    g_autofree char *sentence = pb_captions_make_sentence(error->message);
    g_autofree char *markup = g_markup_escape_text(sentence, -1);

    close_prompt(page);
    g_clear_pointer(&page->guard, pb_guard_free);
    g_clear_pointer(&page->job, pb_snapshot_free);
    page->is_lost = TRUE;
    adw_status_page_set_description(page->lost, markup);
    gtk_stack_set_visible_child_name(page->states, "lost");
    gtk_widget_set_visible(page->switcher, FALSE);
    gtk_widget_set_visible(page->bar, FALSE);
    pb_page_tick(page);
}

static void on_report(PbProgressReport *report, gpointer data)
{
    PbPage *page = data;
    const gboolean takes_keyboard = report->preview && (!page->job || has_keyboard(page));
    g_autoptr(PbSnapshot) before = report->error ? NULL : g_steal_pointer(&page->job);

    if (report->error) {
        show_loss(page, report->error);
        return;
    }
    page->job = g_steal_pointer(&report->job);
    page->time = g_get_real_time();
    if (report->preview) {
        g_clear_pointer(&page->preview, pb_preview_free);
        page->preview = g_steal_pointer(&report->preview);
        show_plan(page);
        adw_view_stack_set_visible_child_name(page->views, choose_view(page->job, before != NULL));
    }
    if (before && (before->state != page->job->state ||
                   before->awaits_confirmation != page->job->awaits_confirmation))
        close_prompt(page);
    if (before && !before->awaits_confirmation && page->job->awaits_confirmation)
        adw_view_stack_set_visible_child_name(page->views, "changes");
    show_progress(page, report);
    gtk_stack_set_visible_child_name(page->states, "job");
    gtk_widget_set_visible(page->switcher, page->job->authorized && !page->job->is_grant);
    gtk_widget_set_visible(page->bar, TRUE);
    update_bar(page);
    pb_page_tick(page);
    if (takes_keyboard)
        gtk_widget_grab_focus(GTK_WIDGET(page));
}

/* What the person does. */

static void carry_out(GtkWidget *widget, PbDeed deed);

static void on_done(GObject *owner, const PbDeedResult *result)
{
    PbPage *page = PB_PAGE(owner);

    page->is_busy = FALSE;
    if (!page->job || g_cancellable_is_cancelled(page->closed))
        return;
    if (result->error) {
        page->failure = pb_captions_make_sentence(result->error->message);
        gtk_accessible_announce(GTK_ACCESSIBLE(page), page->failure,
                                GTK_ACCESSIBLE_ANNOUNCEMENT_PRIORITY_HIGH);
    }
    if (result->changes) {
        show_changes(page, result->changes);
        adw_view_stack_set_visible_child_name(page->views, "changes");
    }
    update_bar(page);
    if (result->unasked_undo)
        g_set_weak_pointer(&page->prompt,
                           pb_prompts_undo(GTK_WIDGET(page), result->unasked_undo, carry_out));
    if (result->undo_job)
        gtk_widget_activate_action(GTK_WIDGET(page), "app.open-job", "s", result->undo_job);
}

static void carry_out(GtkWidget *widget, PbDeed deed)
{
    PbPage *page = PB_PAGE(widget);

    deed.job = page->id;
    deed.shown = page->preview;
    page->is_busy = TRUE;
    g_clear_pointer(&page->failure, g_free);
    /* GTK would hand the keyboard to the next button. */
    gtk_widget_grab_focus(widget);
    update_bar(page);
    pb_answers_carry_out(page->board, &deed, G_OBJECT(page), on_done);
}

static const struct {
    const char *action;
    PbDeedKind deed;
} ACTIONS[] = {
    {"job.approve", PB_DEED_APPROVE},
    {"job.grant", PB_DEED_GRANT},
    {"job.deny", PB_DEED_DENY},
    {"job.cancel", PB_DEED_CANCEL},
    {"job.revoke", PB_DEED_CANCEL},
    {"job.roll-back", PB_DEED_CANCEL},
    {"job.confirm", PB_DEED_CONFIRM},
    {"job.undo", PB_DEED_UNDO},
    {"job.read-private", PB_DEED_READ_PRIVATE},
};

static void on_action(GtkWidget *widget, const char *action, GVariant *unused)
{
    PbPage *page = PB_PAGE(widget);
    gsize i = 0;

    while (!g_str_equal(ACTIONS[i].action, action))
        i++;
    if (!page->job)
        return;
    if (ACTIONS[i].deed == PB_DEED_DENY)
        g_set_weak_pointer(&page->prompt, pb_prompts_deny(widget, page->job, carry_out));
    else if (ACTIONS[i].deed == PB_DEED_GRANT)
        g_set_weak_pointer(&page->prompt, pb_prompts_grant(widget, page->preview, carry_out));
    else if (ACTIONS[i].deed == PB_DEED_CANCEL)
        g_set_weak_pointer(&page->prompt, pb_prompts_cancel(widget, page->job, carry_out));
    else
        carry_out(widget, (PbDeed){ACTIONS[i].deed});
}

/* The widget. */

void pb_page_close(PbPage *page)
{
    g_cancellable_cancel(page->closed);
    g_clear_pointer(&page->guard, pb_guard_free);
    close_prompt(page);
}

static void finalize(GObject *object)
{
    PbPage *page = PB_PAGE(object);

    g_clear_pointer(&page->job, pb_snapshot_free);
    g_clear_pointer(&page->preview, pb_preview_free);
    g_object_unref(page->closed);
    g_free(page->failure);
    g_free(page->id);
    G_OBJECT_CLASS(pb_page_parent_class)->finalize(object);
}

static void pb_page_class_init(PbPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    widget->grab_focus = grab_focus;
    gtk_widget_class_set_template_from_resource(widget, "/org/planbroker/Review/page.ui");
    gtk_widget_class_bind_template_child(widget, PbPage, title);
    gtk_widget_class_bind_template_child(widget, PbPage, states);
    gtk_widget_class_bind_template_child(widget, PbPage, lost);
    gtk_widget_class_bind_template_child(widget, PbPage, switcher);
    gtk_widget_class_bind_template_child(widget, PbPage, views);
    gtk_widget_class_bind_template_child(widget, PbPage, plan);
    gtk_widget_class_bind_template_child(widget, PbPage, output);
    gtk_widget_class_bind_template_child(widget, PbPage, no_output);
    gtk_widget_class_bind_template_child(widget, PbPage, transcript);
    gtk_widget_class_bind_template_child(widget, PbPage, changes);
    gtk_widget_class_bind_template_child(widget, PbPage, no_changes);
    gtk_widget_class_bind_template_child(widget, PbPage, diff);
    gtk_widget_class_bind_template_child(widget, PbPage, bar);
    gtk_widget_class_bind_template_child(widget, PbPage, spinner);
    gtk_widget_class_bind_template_child(widget, PbPage, alert);
    gtk_widget_class_bind_template_child(widget, PbPage, hint);
    /* Unlike a window's or an application's actions, these are not on the session bus. */
    for (gsize i = 0; i < G_N_ELEMENTS(ACTIONS); i++) {
        gtk_widget_class_install_action(widget, ACTIONS[i].action, NULL, on_action);
        gtk_widget_class_bind_template_child_full(widget, ACTIONS[i].action + strlen("job."), FALSE,
                                                  0);
    }
}

static void pb_page_init(PbPage *page)
{
    gtk_widget_init_template(GTK_WIDGET(page));
    pb_transcript_set_up(page->transcript);
    page->closed = g_cancellable_new();
}

PbPage *pb_page_new(PbBoard *board, const char *job)
{
    PbPage *page = g_object_new(PB_TYPE_PAGE, NULL);

    page->board = board;
    page->id = g_strdup(job);
    pb_tracker_start(pb_board_get_broker(board), job, page->closed, on_report, page);
    return page;
}

const char *pb_page_get_job(const PbPage *page)
{
    return page->id;
}

gboolean pb_page_is_current(const PbPage *page)
{
    return !page->is_lost;
}
