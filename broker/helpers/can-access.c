/* can-access -r|-w|-x PATH
 *
 * Succeeds if the kernel would let this process read, write or execute PATH. A compiled `test`
 * becomes this step where the system's own test would guess from the file's mode. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
};

int main(int argc, char **argv)
{
    static const struct {
        const char *option;
        int mode;
    } MODES[] = {{"-r", R_OK}, {"-w", W_OK}, {"-x", X_OK}};

    for (size_t i = 0; argc == 3 && i < sizeof MODES / sizeof *MODES; i++) {
        if (strcmp(argv[1], MODES[i].option) == 0)
            return faccessat(AT_FDCWD, argv[2], MODES[i].mode, AT_EACCESS) == 0 ? EXIT_SUCCESS
                                                                                : EXIT_FAILURE;
    }
    errx(EXIT_USAGE, "usage: can-access -r|-w|-x PATH");
}
