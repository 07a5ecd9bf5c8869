/* keep-swapping ONE OTHER: exchanges two names until it is killed. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: keep-swapping ONE OTHER");
    if (renameat2(AT_FDCWD, argv[1], AT_FDCWD, argv[2], RENAME_EXCHANGE) < 0)
        err(1, "cannot exchange the names");
    puts("swapping");
    (void)fflush(stdout);
    for (;;)
        (void)renameat2(AT_FDCWD, argv[1], AT_FDCWD, argv[2], RENAME_EXCHANGE);
}
