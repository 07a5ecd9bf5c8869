/* Takes a picture of each state of planbroker-review on GNOME, for tools/pictures. */
#include "changing.h"
#include "reviewing.h"
#include "value-nodes.h"

enum {
    SETTLE_MICROSECONDS = 2 * G_USEC_PER_SEC, /* nothing tells when an animation has ended */
};

static void take(const char *name)
{
    pbt_shell("alice", "DISPLAY=:1 xdotool mousemove 1365 767");
    g_usleep(SETTLE_MICROSECONDS);
    review_take_picture(name);
}

static char *submit(PbtClient *client, const char *request)
{
    char *job = pbt_submit(client, "%s", request);

    review_open(job);
    return job;
}

static void show_one_plan(void)
{
    g_autoptr(PbtProcess) planctl = review_run_long_plan();

    review_wait_for(ROLE_LABEL, "alice asks to run 40 steps");
    take("notification");
    review_click_notice("alice asks to run 40 steps");
    review_wait_for(ROLE_LABEL, "Scroll to the end");
    take("waiting");
    review_keys("End");
    take("end");
    review_press("Grant…");
    take("grant-dialog");
    review_keys("Escape");
    review_press("Deny…");
    take("deny-dialog");
    review_keys("Escape");
    review_press("Approve");
    review_wait_for(ROLE_PASSWORD, "");
    take("password");
    review_give_password("NOT SHOWN");
    pbt_wait_at_gate();
    take("output");
    review_keys("alt+p");
    take("running");
    pbt_open_gate();
    pbt_finish(planctl);
    review_keys("alt+h");
    take("changes");
    review_press("Undo…");
    review_wait_for(ROLE_LABEL, "Waiting for an answer");
    take("undo");
}

static void show_other_jobs(PbtClient *alice)
{
    g_autofree char *grant =
        submit(alice, "{'reason':'upgrade the shops','grant':{'users':['root']}}");

    take("grant-request");
    pbt_approve(grant);
    take("grant");
    review_click(ROLE_ITEM, "Succeeded, alice");
    review_press("Undo…");
    take("undo-dialog");
    review_keys("Escape");
    pbt_cancel(alice, grant);

    g_autofree char *later = submit(alice, "{'reason':'stop the old worker','plan':" SEQ(
                                               CAPTURE("pid", AS_ROOT(RUN("'echo','4242424'"))),
                                               AS_ROOT(RUN("'kill'", V("pid")))) "}");
    take("template");
    pbt_approve(later);
    review_wait_for(ROLE_LABEL, "asks to go on");
    take("later");
    pbt_approve(later);
    take("failed");

    g_autofree char *confirm =
        submit(alice, "{'reason':'turn log rotation off','plan':" AS_ROOT(
                          KEEP("'atomic':true,'confirm':120", REPLACE(ROTATION, "# off\\n"))) "}");
    pbt_approve(confirm);
    take("confirm");
    pbt_cancel(alice, confirm);
    take("rolled-back");
}

static void take_all(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(Review) review = NULL;

    /* The wallpaper is somebody else's work. */
    pbt_shell("root", "rm -rf /usr/share/{backgrounds,desktop-base,images/desktop-base}");
    /* What GNOME's settings daemon would say. */
    pbt_write("alice", "/home/alice/.config/gtk-4.0/settings.ini", 0644,
              "[Settings]\ngtk-font-name=Cantarell 11\ngtk-decoration-layout=:close\n"
              "gtk-xft-hintstyle=hintslight\n");
    review = review_new(AGENT_GNOME);
    pbt_rule("return id == 'run-as-self' ? YES : null;");
    review_open("");
    take("empty");
    review_press("Unlock Other Users’ Plans");
    review_give_password("Authentication is required");
    take("unlocked");
    review_close();
    show_one_plan();
    review_press("Deny…");
    review_press("Deny");
    review_wait_for(ROLE_LABEL, "Denied");
    show_other_jobs(alice);

    review_close();
    g_autoptr(PbtProcess) again = review_run_long_plan();
    review_click_notice("alice asks to run 40 steps");
    take("window");
    pbt_process_free(g_steal_pointer(&again));

    review_stop_watcher();
    review_start_watcher("ADW_DEBUG_COLOR_SCHEME=prefer-dark");
    again = review_run_long_plan();
    review_click_notice("alice asks to run 40 steps");
    take("dark");
    review_resize(360 + 122, 700);
    take("narrow");
    review_keys("Page_Down");
    take("narrow-steps");
    review_keys("ctrl+l");
    take("narrow-list");
    pbt_configure("Escalator=none");
    take("stopped");
    review_press("Try Again");
    review_wait_for(ROLE_LABEL, "Broker Not Available");
    take("gone");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in("gnome");
    pbt_add("/pictures/all", take_all);
    return g_test_run();
}
