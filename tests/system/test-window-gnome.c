/* planbroker-review with GNOME Shell's notifications and dialog. */
#include "reviewing.h"
#include "window-story.h"

static void test_a_long_plan_is_approved_with_one_password_and_undone(void)
{
    story_play(AGENT_GNOME);
}

static void test_a_notification_is_text_and_is_withdrawn(void)
{
    g_autoptr(Review) review = review_new(AGENT_GNOME);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job =
        pbt_submit(alice, "{'reason':'<b>a</b> & b','plan':" AS_ROOT(RUN("'id'")) "}");

    review_wait_for(ROLE_LABEL, "Claimed: “\\x3cb>a\\x3c/b> \\x26 b”");
    g_assert_false(review_shows(ROLE_BUTTON, "Approve"));
    g_assert_cmpuint(desktop_count_dialogs(), ==, 0);
    pbt_cancel(alice, job);
    PBT_WAIT_UNTIL(!review_shows(ROLE_LABEL, "alice asks"));
}

/* The shell starts the program by its name on the bus, as it does from the app grid. */
static void test_it_starts_from_its_desktop_file(void)
{
    g_autoptr(Review) review = review_new(AGENT_GNOME);
    g_autoptr(PbtProcess) launcher = NULL;

    review_stop_watcher();
    launcher = desktop_start("gapplication launch org.planbroker.Review");
    review_wait_for(ROLE_LABEL, "No Plan Is Waiting");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in("gnome");
    pbt_add("/window-gnome/a-long-plan-is-approved-with-one-password-and-undone",
            test_a_long_plan_is_approved_with_one_password_and_undone);
    pbt_add("/window-gnome/a-notification-is-text-and-is-withdrawn",
            test_a_notification_is_text_and_is_withdrawn);
    pbt_add("/window-gnome/it-starts-from-its-desktop-file", test_it_starts_from_its_desktop_file);
    return g_test_run();
}
