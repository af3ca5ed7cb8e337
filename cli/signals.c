#include "signals.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "report.h"

static pthread_t main_thread;

static void stop(int number) {
    /* The thread that writes must be the one to stop, or it could begin another file after the clearing up. */
    if (!pthread_equal(pthread_self(), main_thread)) {
        pthread_kill(main_thread, number);
        return;
    }
    pxf_file_abandon_writes();
    /* Dying of the signal, rather than exiting, is what makes a shell leave its loop. */
    signal(number, SIG_DFL);
    raise(number);
}

/* A closed standard stream's number would go to the next file that is opened, and messages would land in an image.
 * Each is held by a descriptor that is open the wrong way round, so that using it still fails. */
static void reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
}

void prepare_process(void) {
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};
    main_thread = pthread_self();
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART}, inherited;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT(stopping); i++)
        if (sigaction(stopping[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(stopping[i], &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    reserve_standard_streams();
}
