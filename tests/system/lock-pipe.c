/* usage: lock-pipe in | out
 *
 * Waits for ever inside splice(2), and so holds the lock of the pipe on its standard input or
 * output. With "out", that pipe has an x in it by then. With "in", it waits for a byte first. */
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int pair[2];

    if (argc != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
        return 2;
    if (strcmp(argv[1], "in") == 0) {
        while (send(pair[0], "x", 1, MSG_DONTWAIT) > 0)
            continue;
        return splice(STDIN_FILENO, NULL, pair[0], NULL, 1, 0) < 0;
    }
    setsockopt(pair[0], SOL_SOCKET, SO_RCVLOWAT, &(int){2}, sizeof(int));
    return write(pair[1], "x", 1) < 0 || splice(pair[0], NULL, STDOUT_FILENO, NULL, 2, 0) < 0;
}
