#include "window-story.h"

#include "client.h"
#include "reviewing.h"

static void read_and_approve(void)
{
    review_wait_for(ROLE_ITEM, "not checked “keep two weeks of logs");
    g_assert_true(review_shows(ROLE_ITEM, "opaque The program runs code that it is handed."));
    g_assert_true(review_shows(ROLE_ITEM, "needs an answer: 1. [ROOT] {write-file} " ROTATION));
    g_assert_true(review_shows(ROLE_ITEM, "Removed:     rotate 4"));
    g_assert_true(review_shows(ROLE_ITEM, "Added:     rotate 14"));
    review_wait_for(ROLE_LABEL, " s left");
    g_assert_cmpuint(desktop_count_dialogs(), ==, 0);

    review_keys("End");
    review_wait_for(ROLE_ITEM, "40. [ROOT] /usr/bin/systemctl is-active dbus");
    review_press("Approve");
    review_give_password("NOT SHOWN");
}

static void undo_from_the_history(void)
{
    review_open("");
    review_wait_for(ROLE_ITEM, "Succeeded, alice, “keep two weeks");
    review_click(ROLE_ITEM, "Succeeded, alice");
    review_wait_for(ROLE_ITEM, "Added:     compress");
    review_press("Undo…");
    review_wait_for(ROLE_ITEM, "Removed:     compress");
    pbt_assert_file(ROTATION, NEW_ROTATION);
    review_keys("End");
    review_press("Approve");
    review_give_password("NOT SHOWN");
    review_wait_for(ROLE_ITEM, "Succeeded, alice, “undo job");
    pbt_assert_file(ROTATION, OLD_ROTATION);
    g_assert_false(pbt_exists("/srv/shop/34"));
}

void story_play(Agent agent)
{
    g_autoptr(Review) review = review_new(agent);
    g_autoptr(PbtProcess) planctl = review_run_long_plan();

    pbt_expect(planctl, "answer in the review window");
    review_click_notice("alice asks to run 40 steps");
    read_and_approve();

    review_wait_for_output("/srv/shop/15'\n");
    review_wait_for(ROLE_LABEL, "Step 20 of 40: gate");
    pbt_open_gate();
    review_wait_for_output("/srv/shop/34'\nactive\n");
    pbt_finish(planctl);
    pbt_assert_status(planctl, 0);
    pbt_assert_file(ROTATION, NEW_ROTATION);
    review_close();

    undo_from_the_history();
}
