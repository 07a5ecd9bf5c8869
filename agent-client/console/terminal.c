#include "agent-client/console/terminal.h"

#include "agent-client/terminal/interrupt.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    USUAL_ROWS = 24,
    USUAL_COLUMNS = 80,
    /* What follows the last page: a gap, a hint that may wrap, and the question. */
    QUESTION_ROWS = 4,
    MAX_LINE_BYTES = 4096,
    CONTROL_D = 4,
};

gboolean pb_terminal_is_present(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static void show_prompt(const char *prompt)
{
    (void)fflush(stdout);
    tcdrain(STDOUT_FILENO);
    tcflush(STDIN_FILENO, TCIFLUSH);
    printf("%s", prompt);
    (void)fflush(stdout);
}

static PbTerminalEvent await_input(const PbOpenQuestion *question)
{
    GCancellable *interrupted = pb_interrupt_catch();
    struct pollfd sources[] = {
        {STDIN_FILENO, POLLIN},
        {g_cancellable_get_fd(question->doubted), POLLIN},
        {g_cancellable_get_fd(interrupted), POLLIN},
    };
    PbTerminalEvent event = PB_TERMINAL_ANSWERED;

    while (event == PB_TERMINAL_ANSWERED && !sources[0].revents) {
        (void)poll(sources, G_N_ELEMENTS(sources), -1);
        if (pb_interrupt_get_signal() != 0)
            event = PB_TERMINAL_CLOSED;
        else if (!question->stands(question->data))
            event = PB_TERMINAL_OBSOLETE;
        else if (sources[1].revents)
            sources[1].fd = -1;
    }
    g_cancellable_release_fd(question->doubted);
    g_cancellable_release_fd(interrupted);
    return event;
}

/* `buffer` gets a string. */
static PbTerminalEvent read_input(const PbOpenQuestion *question, char *buffer, gsize size)
{
    gssize count;

    do {
        const PbTerminalEvent event = await_input(question);

        if (event != PB_TERMINAL_ANSWERED)
            return event;
        count = read(STDIN_FILENO, buffer, size - 1);
    } while (count < 0 && errno == EAGAIN);
    buffer[MAX(count, 0)] = '\0';
    return count > 0 ? PB_TERMINAL_ANSWERED : PB_TERMINAL_CLOSED;
}

PbTerminalEvent pb_terminal_ask(const PbOpenQuestion *question, const char *prompt, char **answer)
{
    g_autoptr(GString) line = g_string_new(NULL);
    char part[MAX_LINE_BYTES];

    show_prompt(prompt);
    while (!strchr(line->str, '\n')) {
        const PbTerminalEvent event = read_input(question, part, sizeof part);

        if (event != PB_TERMINAL_ANSWERED) {
            tcflush(STDIN_FILENO, TCIFLUSH);
            putchar('\n');
            return event;
        }
        g_string_append(line, part);
    }
    *answer = g_strstrip(g_utf8_make_valid(line->str, -1));
    return PB_TERMINAL_ANSWERED;
}

static struct winsize get_size(void)
{
    struct winsize size = {0};

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_row <= QUESTION_ROWS ||
        size.ws_col == 0)
        return (struct winsize){.ws_row = USUAL_ROWS, .ws_col = USUAL_COLUMNS};
    return size;
}

static PbTerminalEvent ask_key(const PbOpenQuestion *question, guint shown, guint total, char *key)
{
    g_autofree char *text = g_strdup_printf(
        _("-- More (%u of %u lines): Space goes on, b goes back, q stops --"), shown, total);
    g_autofree char *prompt =
        g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), get_size().ws_col - 1));
    PbTerminalEvent event;
    struct termios modes;
    struct termios keys;
    char input[2];

    if (tcgetattr(STDIN_FILENO, &modes) < 0)
        return PB_TERMINAL_CLOSED;
    keys = modes;
    keys.c_lflag &= ~(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    show_prompt(prompt);
    event = read_input(question, input, sizeof input);
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    printf("\r%*s\r", (int)g_utf8_strlen(prompt, -1), "");
    if (event != PB_TERMINAL_ANSWERED)
        return event;
    *key = g_ascii_tolower(input[0]);
    return *key == CONTROL_D ? PB_TERMINAL_CLOSED : event;
}

/* The pager is built in: another program would be a root shell under "sudo planctl approve", and
 * could not tell whether the end was reached. */
PbTerminalEvent pb_terminal_page(const PbOpenQuestion *question, GPtrArray *lines, gboolean *whole)
{
    guint shown = 0;

    *whole = FALSE;
    for (;;) {
        const guint page = get_size().ws_row - QUESTION_ROWS;
        char key = '\0';

        for (const guint end = MIN(shown + page, lines->len); shown < end; shown++)
            puts(lines->pdata[shown]);
        *whole = shown == lines->len;
        while (!*whole && !(key && strchr(" \nfbqn", key))) {
            const PbTerminalEvent event = ask_key(question, shown, lines->len, &key);

            if (event != PB_TERMINAL_ANSWERED)
                return event;
        }
        if (*whole || key == 'q' || key == 'n')
            return PB_TERMINAL_ANSWERED;
        if (key == 'b') {
            shown -= MIN(shown, 2 * page);
            putchar('\n');
        }
    }
}
