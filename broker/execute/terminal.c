#include "execute/terminal.h"

#include "base/error.h"
#include "common/cleanup.h"
#include "common/open-file.h"
#include "execute/pipes.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

enum {
    USUAL_ROWS = 24,
    USUAL_COLUMNS = 80,
    LANE_BYTES = 4096,
    /* More than a pseudo-terminal holds. A process that stays behind could write for ever. */
    MAX_LAST_READS = 64,
};

struct PbTerminal {
    PbSuspensionHandler handler;
    gpointer data;
    PbWindow window;
    int keys;
    int screen; /* opened anew, since the steps' own must block and this one must not */
    int outputs[2];
    PbPty *pty; /* or NULL */
};

/* One direction. It waits to write while it holds bytes, and otherwise to read. */
typedef struct {
    int from;
    int to;
    GUnixFDSourceFunc on_ready;
    guint watch;
    gsize start;
    gsize end;
    char bytes[LANE_BYTES];
} Lane;

typedef enum {
    STAGE_RUNNING,
    STAGE_SUSPENDING, /* in these two, the last output is being passed on */
    STAGE_DRAINING,
    STAGE_SUSPENDED,
} Stage;

struct PbPty {
    PbTerminal *terminal;
    const PbPtyEvents *events;
    gpointer data;
    int master;
    int slave; /* held, so that a step may close its own and open /dev/tty later */
    Lane input;
    Lane output;
    Stage stage;
    guint last_reads;
};

PbTerminal *pb_terminal_new(PbSuspensionHandler handler, gpointer data)
{
    const PbTerminal terminal = {handler, data, {USUAL_ROWS, USUAL_COLUMNS}, -1, -1, {-1, -1}};

    return g_memdup2(&terminal, sizeof terminal);
}

void pb_terminal_free(PbTerminal *terminal)
{
    pb_pipe_close(&terminal->screen, 1);
    g_free(terminal);
}

gboolean pb_terminal_connect(PbTerminal *terminal, int keys, int screen, int other, GError **error)
{
    char path[PB_FD_PATH_SIZE];

    terminal->keys = keys;
    terminal->outputs[0] = screen;
    terminal->outputs[1] = other;
    terminal->screen = open(pb_fd_path(screen, path), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return (terminal->screen >= 0 && g_unix_set_fd_nonblocking(keys, TRUE, NULL)) ||
           pb_fail_errno(error, "connect a terminal");
}

gboolean pb_terminal_stands_for(const PbTerminal *terminal, int fd)
{
    return terminal && (fd == terminal->outputs[0] || fd == terminal->outputs[1]);
}

void pb_terminal_resize(PbTerminal *terminal, PbWindow window)
{
    if (window.rows == 0 || window.columns == 0)
        return;
    terminal->window = window;
    if (terminal->pty)
        ioctl(terminal->pty->master, TIOCSWINSZ, &(struct winsize){window.rows, window.columns});
}

static void set_stage(PbPty *pty, Stage stage)
{
    const gboolean changes = (pty->stage == STAGE_SUSPENDED) != (stage == STAGE_SUSPENDED);

    pty->stage = stage;
    pty->last_reads = 0;
    if (changes)
        pty->terminal->handler(stage == STAGE_SUSPENDED, pty->terminal->data);
}

void pb_terminal_resume(PbTerminal *terminal)
{
    PbPty *pty = terminal->pty;

    if (!pty || pty->stage != STAGE_SUSPENDED)
        return;
    pty->events->resumed(pty->data);
    set_stage(pty, STAGE_RUNNING);
}

/* With `hurries` it goes on as soon as it could write, whether or not there is anything to read. */
static void await(PbPty *pty, Lane *lane, gboolean hurries)
{
    const gboolean writes = hurries || lane->start < lane->end;

    g_clear_handle_id(&lane->watch, g_source_remove);
    lane->watch = g_unix_fd_add(writes ? lane->to : lane->from, writes ? G_IO_OUT : G_IO_IN,
                                lane->on_ready, pty);
}

/* Returns 0 after progress, EPIPE at the end of the input, or an errno. */
static int move(Lane *lane)
{
    gssize count;

    if (lane->start == lane->end) {
        count = read(lane->from, lane->bytes, sizeof lane->bytes);
        if (count <= 0)
            return count == 0 ? EPIPE : errno;
        lane->start = 0;
        lane->end = (gsize)count;
    }
    count = write(lane->to, lane->bytes + lane->start, lane->end - lane->start);
    if (count < 0)
        return errno == EAGAIN ? 0 : errno;
    explicit_bzero(lane->bytes + lane->start, (gsize)count);
    lane->start += (gsize)count;
    return 0;
}

static gboolean on_input(int fd, GIOCondition condition, gpointer data)
{
    PbPty *pty = data;
    const int cause = fd == pty->master && (condition & G_IO_HUP) ? EIO : move(&pty->input);

    if (cause == EPIPE)
        (void)!write(pty->master, &(char){CEOF}, 1);
    if (cause == 0 || cause == EAGAIN)
        await(pty, &pty->input, FALSE);
    else
        g_clear_handle_id(&pty->input.watch, g_source_remove);
    return G_SOURCE_REMOVE;
}

static gboolean on_output(int fd, GIOCondition condition, gpointer data)
{
    PbPty *pty = data;
    const gboolean is_last = pty->stage == STAGE_SUSPENDING || pty->stage == STAGE_DRAINING;
    const gboolean has_enough =
        is_last && pty->output.start == pty->output.end && pty->last_reads++ >= MAX_LAST_READS;
    const int cause = has_enough ? EAGAIN : move(&pty->output);

    if (cause == 0 || cause == EAGAIN)
        await(pty, &pty->output, is_last && cause == 0);
    else
        g_clear_handle_id(&pty->output.watch, g_source_remove);
    if (cause != 0 && pty->stage == STAGE_SUSPENDING)
        set_stage(pty, STAGE_SUSPENDED);
    else if (cause != 0 && pty->stage == STAGE_DRAINING)
        pty->events->drained(pty->data);
    return G_SOURCE_REMOVE;
}

static gboolean open_pair(PbPty *pty)
{
    struct termios modes;

    pty->master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (pty->master < 0 || unlockpt(pty->master) < 0)
        return FALSE;
    pty->slave = ioctl(pty->master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (pty->slave < 0 || fchmod(pty->slave, S_IRUSR | S_IWUSR) < 0 ||
        tcgetattr(pty->slave, &modes) < 0)
        return FALSE;
    modes.c_iflag |= IUTF8;
    return tcsetattr(pty->slave, TCSANOW, &modes) == 0;
}

PbPty *pb_pty_open(PbTerminal *terminal, const PbPtyEvents *events, gpointer data, GError **error)
{
    PbPty *pty = g_new(PbPty, 1);

    g_assert(!terminal->pty);
    *pty = (PbPty){terminal, events, data, -1, -1};
    if (!open_pair(pty)) {
        pb_fail_errno(error, "make a pseudo-terminal");
        pb_pty_close(pty);
        return NULL;
    }
    terminal->pty = pty;
    pb_terminal_resize(terminal, terminal->window);
    pty->input = (Lane){terminal->keys, pty->master, on_input};
    pty->output = (Lane){pty->master, terminal->screen, on_output};
    await(pty, &pty->input, FALSE);
    await(pty, &pty->output, FALSE);
    return pty;
}

void pb_pty_close(PbPty *pty)
{
    set_stage(pty, STAGE_DRAINING);
    g_clear_handle_id(&pty->input.watch, g_source_remove);
    g_clear_handle_id(&pty->output.watch, g_source_remove);
    pb_fd_close(&pty->slave);
    pb_fd_close(&pty->master);
    pty->terminal->pty = NULL;
    g_free(pty);
}

int pb_pty_get_slave(const PbPty *pty)
{
    return pty->slave;
}

void pb_pty_suspend(PbPty *pty)
{
    set_stage(pty, STAGE_SUSPENDING);
    await(pty, &pty->output, TRUE);
}

void pb_pty_drain(PbPty *pty)
{
    set_stage(pty, STAGE_DRAINING);
    g_clear_handle_id(&pty->input.watch, g_source_remove);
    await(pty, &pty->output, TRUE);
}
