#include "agent-client/terminal/raw.h"

#include "agent-client/connection/broker.h"
#include "common/feed.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The end of the process cuts the thread short, so this is never freed. */
static struct {
    PbConnection *broker;
    char *job;
    sem_t disturbed;

    GMutex lock; /* for the rest */
    gboolean is_taken;
    struct termios usual;
    struct termios modes;
} raw;

char *pb_raw_spell_window(void)
{
    struct winsize size;

    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_row == 0 || size.ws_col == 0)
        return NULL;
    return g_strdup_printf(PB_STREAM_WINDOW "%ux%u", size.ws_row, size.ws_col);
}

static void send_window(void)
{
    struct winsize size;

    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        pb_broker_resize(raw.broker, raw.job, size.ws_row, size.ws_col);
}

static void on_signal(int number)
{
    const int saved = errno;

    sem_post(&raw.disturbed);
    errno = saved;
}

/* While somebody else had this process stopped, its shell has put its own modes back. */
static gpointer keep_in_step(gpointer unused)
{
    for (;;) {
        if (sem_wait(&raw.disturbed) < 0)
            continue;
        g_mutex_lock(&raw.lock);
        if (raw.is_taken)
            tcsetattr(STDIN_FILENO, TCSADRAIN, &raw.modes);
        g_mutex_unlock(&raw.lock);
        send_window();
    }
    return NULL;
}

static void take(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&raw.lock);

    /* In the background, the first call stops this process until the terminal is its own. */
    raw.is_taken = tcdrain(STDIN_FILENO) == 0 && tcgetattr(STDIN_FILENO, &raw.usual) == 0;
    raw.modes = raw.usual;
    cfmakeraw(&raw.modes);
    /* The next stage of the caller's pipe writes here too, and adds no carriage returns. */
    if (!isatty(STDOUT_FILENO))
        raw.modes.c_oflag = raw.usual.c_oflag;
    if (raw.is_taken)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw.modes);
}

void pb_raw_begin(PbConnection *broker, const char *job)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

    raw.broker = pb_connection_ref(broker);
    raw.job = g_strdup(job);
    /* The window may have changed while the job waited. */
    sem_init(&raw.disturbed, 0, 1);
    sigaction(SIGWINCH, &action, NULL);
    sigaction(SIGCONT, &action, NULL);
    take();
    g_thread_unref(g_thread_new("window", keep_in_step, NULL));
}

void pb_raw_suspend(void)
{
    pb_raw_end();
    kill(0, SIGTSTP);
    take();
    send_window();
}

void pb_raw_end(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&raw.lock);

    if (raw.is_taken)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw.usual);
    raw.is_taken = FALSE;
}
