/* A step that lasts until the test calls pbt_open_gate(). */
#include <unistd.h>

int main(void)
{
    while (access("/srv/test/gate-is-open", F_OK) < 0)
        usleep(10000);
    return 0;
}
