/* The dialog of KDE's agent. */
#include "dialog-cases.h"

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in("KDE");
    cases_add_all("/desktops", AGENT_KDE);
    return g_test_run();
}
