/* The dialog of GNOME Shell. */
#include "dialog-cases.h"

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in("gnome");
    cases_add_all("/desktops", AGENT_GNOME);
    return g_test_run();
}
