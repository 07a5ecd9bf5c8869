#include "harness.h"

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    return g_test_run();
}
