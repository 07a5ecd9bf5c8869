#include "agent-client/window/frame.h"

#include "agent-client/window/answers.h"
#include "agent-client/window/captions.h"
#include "agent-client/window/page.h"
#include "agent-client/window/sidebar.h"

#include <glib/gi18n.h>

struct _PbFrame {
    AdwApplicationWindow parent;
    AdwToastOverlay *toasts;
    GtkStack *states;
    AdwStatusPage *status;
    GtkWidget *retry;
    GtkWidget *unlock;
    AdwNavigationSplitView *split;
    AdwBanner *session;
    GtkListBox *list;
    GtkWidget *older;
    AdwNavigationPage *content;

    PbBoard *board;
    PbPage *page; /* NULL until a job is opened */
    guint clock;
    gboolean is_unlocking;
    gboolean was_gone; /* the broker, at the last update */
};

G_DEFINE_FINAL_TYPE(PbFrame, pb_frame, ADW_TYPE_APPLICATION_WINDOW)

static const char *get_job(const PbFrame *frame)
{
    return frame->page ? pb_page_get_job(frame->page) : NULL;
}

static void show_job(PbFrame *frame, const char *job)
{
    if (g_strcmp0(job, get_job(frame)) == 0 && pb_page_is_current(frame->page))
        return;
    if (frame->page)
        pb_page_close(frame->page);
    frame->page = pb_page_new(frame->board, job);
    adw_navigation_page_set_child(frame->content, GTK_WIDGET(frame->page));
}

static void show_status(PbFrame *frame, const char *icon, const char *title, const char *text)
{
    g_autofree char *markup = g_markup_escape_text(text, -1);

    adw_status_page_set_icon_name(frame->status, icon);
    adw_status_page_set_title(frame->status, title);
    adw_status_page_set_description(frame->status, markup);
    gtk_stack_set_visible_child_name(frame->states, "status");
}

static gboolean is_empty(const PbSurvey *survey)
{
    guint count = 0;

    for (PbShelf shelf = 0; shelf < PB_SHELF_COUNT; shelf++)
        count += survey->shelves[shelf]->len;
    return count == 0;
}

static gboolean is_gone(const PbSurvey *survey)
{
    return survey->presence == PB_DAEMON_FAILING || survey->presence == PB_DAEMON_STOPPED;
}

static void show_state(PbFrame *frame, const PbSurvey *survey)
{
    g_autofree char *failure = survey->failure ? pb_captions_make_sentence(survey->failure) : NULL;

    gtk_widget_set_visible(frame->retry, is_gone(survey));
    gtk_widget_set_visible(frame->unlock, survey->is_whole && !survey->has_everyone);
    if (survey->presence == PB_DAEMON_STOPPED)
        show_status(frame, "network-offline-symbolic", _("The Broker Has Stopped"),
                    _("No plan is waiting. It starts again with the next one."));
    else if (failure)
        show_status(frame, "network-error-symbolic", _("Broker Not Available"), failure);
    else if (!frame->page && !survey->is_whole)
        show_status(frame, "content-loading-symbolic", _("Asking the Broker…"), "");
    else if (!frame->page && is_empty(survey) && survey->session_seconds == 0)
        show_status(frame, "org.planbroker.Review-symbolic", _("No Plan Is Waiting"),
                    _("When an agent asks to run something as root, its plan appears here."));
    else
        gtk_stack_set_visible_child_name(frame->states, "jobs");
}

static gboolean tick(gpointer data)
{
    PbFrame *frame = data;
    const PbSurvey *survey = pb_board_get_survey(frame->board);
    const gint64 session_end = survey->time + survey->session_seconds * G_TIME_SPAN_SECOND;
    const gboolean has_session = survey->session_seconds > 0 && g_get_real_time() < session_end;

    adw_banner_set_revealed(frame->session, has_session);
    gtk_widget_action_set_enabled(GTK_WIDGET(frame), "frame.unlock",
                                  survey->is_whole && !has_session && !frame->is_unlocking);
    pb_sidebar_update(frame->list, survey, get_job(frame));
    if (frame->page)
        pb_page_tick(frame->page);
    return G_SOURCE_CONTINUE;
}

void pb_frame_update(PbFrame *frame)
{
    const PbSurvey *survey = pb_board_get_survey(frame->board);
    const GPtrArray *waiting = survey->shelves[PB_SHELF_WAITING];

    if (!frame->page && waiting->len > 0)
        pb_frame_open_job(frame, ((const PbSnapshot *)waiting->pdata[0])->job);
    else if (frame->page && frame->was_gone && !is_gone(survey))
        show_job(frame, get_job(frame));
    frame->was_gone = is_gone(survey);
    gtk_widget_set_visible(frame->older, survey->has_older);
    show_state(frame, survey);
    tick(frame);
}

void pb_frame_open_job(PbFrame *frame, const char *job)
{
    show_job(frame, job);
    adw_navigation_split_view_set_show_content(frame->split, TRUE);
    pb_frame_update(frame);
    gtk_widget_grab_focus(GTK_WIDGET(frame->page));
}

const char *pb_frame_get_job_in_view(PbFrame *frame)
{
    return gtk_window_is_active(GTK_WINDOW(frame)) &&
                   gtk_widget_get_mapped(GTK_WIDGET(frame->content))
               ? get_job(frame)
               : NULL;
}

static void on_unlocked(GObject *owner, const PbDeedResult *result)
{
    PbFrame *frame = PB_FRAME(owner);
    g_autofree char *failure =
        result->error ? pb_captions_make_sentence(result->error->message) : NULL;

    frame->is_unlocking = FALSE;
    if (failure)
        adw_toast_overlay_add_toast(frame->toasts, g_object_new(ADW_TYPE_TOAST, "use-markup", FALSE,
                                                                "title", failure, NULL));
    else if (frame->page)
        show_job(frame, get_job(frame));
}

static void on_lock(GtkWidget *widget, const char *action, GVariant *unused)
{
    PbFrame *frame = PB_FRAME(widget);
    const PbDeed deed = {g_str_equal(action, "frame.lock") ? PB_DEED_LOCK : PB_DEED_UNLOCK};

    frame->is_unlocking = TRUE;
    pb_answers_carry_out(frame->board, &deed, G_OBJECT(frame), on_unlocked);
    tick(frame);
}

static void on_retry(GtkWidget *widget, const char *action, GVariant *unused)
{
    pb_board_wake(PB_FRAME(widget)->board);
}

static void on_focus_page(GtkWidget *widget, const char *action, GVariant *unused)
{
    PbFrame *frame = PB_FRAME(widget);

    if (!frame->page || !gtk_widget_get_mapped(GTK_WIDGET(frame->page)) ||
        !gtk_widget_grab_focus(GTK_WIDGET(frame->page))) {
        gtk_window_set_focus(GTK_WINDOW(frame), NULL);
        gtk_widget_child_focus(widget, GTK_DIR_TAB_FORWARD);
    }
}

static void on_focus_list(GtkWidget *widget, const char *action, GVariant *unused)
{
    PbFrame *frame = PB_FRAME(widget);
    GtkListBoxRow *first = gtk_list_box_get_row_at_index(frame->list, 0);

    adw_navigation_split_view_set_show_content(frame->split, FALSE);
    if (first)
        gtk_widget_grab_focus(GTK_WIDGET(first));
    gtk_window_set_focus_visible(GTK_WINDOW(frame), TRUE);
}

static void unrealize(GtkWidget *widget)
{
    PbFrame *frame = PB_FRAME(widget);

    g_clear_handle_id(&frame->clock, g_source_remove);
    g_clear_pointer(&frame->page, pb_page_close);
    GTK_WIDGET_CLASS(pb_frame_parent_class)->unrealize(widget);
}

static void pb_frame_class_init(PbFrameClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

    widget->unrealize = unrealize;
    gtk_widget_class_set_template_from_resource(widget, "/org/planbroker/Review/frame.ui");
    gtk_widget_class_bind_template_child(widget, PbFrame, toasts);
    gtk_widget_class_bind_template_child(widget, PbFrame, states);
    gtk_widget_class_bind_template_child(widget, PbFrame, status);
    gtk_widget_class_bind_template_child(widget, PbFrame, retry);
    gtk_widget_class_bind_template_child(widget, PbFrame, unlock);
    gtk_widget_class_bind_template_child(widget, PbFrame, split);
    gtk_widget_class_bind_template_child(widget, PbFrame, session);
    gtk_widget_class_bind_template_child(widget, PbFrame, list);
    gtk_widget_class_bind_template_child(widget, PbFrame, older);
    gtk_widget_class_bind_template_child(widget, PbFrame, content);
    gtk_widget_class_install_action(widget, "frame.unlock", NULL, on_lock);
    gtk_widget_class_install_action(widget, "frame.lock", NULL, on_lock);
    gtk_widget_class_install_action(widget, "frame.retry", NULL, on_retry);
    gtk_widget_class_install_action(widget, "frame.focus-page", NULL, on_focus_page);
    gtk_widget_class_install_action(widget, "frame.focus-list", NULL, on_focus_list);
    gtk_widget_class_add_binding_action(widget, GDK_KEY_l, GDK_CONTROL_MASK, "frame.focus-list",
                                        NULL);
    gtk_widget_class_add_binding_action(widget, GDK_KEY_w, GDK_CONTROL_MASK, "window.close", NULL);
    gtk_widget_class_add_binding_action(widget, GDK_KEY_q, GDK_CONTROL_MASK, "window.close", NULL);
}

static void pb_frame_init(PbFrame *frame)
{
    gtk_widget_init_template(GTK_WIDGET(frame));
    pb_sidebar_set_up(frame->list);
}

PbFrame *pb_frame_new(GtkApplication *application, PbBoard *board)
{
    PbFrame *frame = g_object_new(PB_TYPE_FRAME, "application", application, NULL);

    frame->board = board;
    frame->clock = g_timeout_add_seconds(1, tick, frame);
    return frame;
}
