#undef _GNU_SOURCE
#define _GNU_SOURCE

#include "listener.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

#include "address.h"
#include "system_failure.h"

enum { FIRST_INHERITED = 3, BACKLOG = 4096 };

static void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

static long number_in_environment(const char* name) {
  const char* text = getenv(name);
  return text != NULL ? strtol(text, NULL, 10) : 0;
}

/* As sd_listen_fds(3) describes it. */
static long count_inherited(void) {
  const long owner = number_in_environment("LISTEN_PID");
  return owner != 0 && owner == getpid() ? number_in_environment("LISTEN_FDS") : 0;
}

static bool inherit(ht_listener* listener, long count, ht_failure* failure) {
  int listens = 0;
  socklen_t bytes = sizeof listens;
  getsockopt(FIRST_INHERITED, SOL_SOCKET, SO_ACCEPTCONN, &listens, &bytes);
  if (count != 1 || !listens) {
    ht_fail(failure, "give the socket unit one ListenStream=, and Accept=no",
            "systemd did not pass exactly one listening socket");
    failure->status = HT_EXIT_ENVIRONMENT;
    return false;
  }
  *listener = (ht_listener){.socket = FIRST_INHERITED, .is_inherited = true};
  return fcntl(listener->socket, F_SETFL, O_NONBLOCK) == 0 ||
         ht_fail_by_errno(failure, "", "use the socket from systemd");
}

static const char* cure_for(int error) {
  switch (error) {
    case EADDRINUSE: return "stop the program that has this port, or give another --port";
    case EACCES: return "ports below 1024 need privileges: give another --port";
    default: return "give --host an address of this machine";
  }
}

static bool listen_anew(ht_listener* listener, const ht_settings* settings, ht_failure* failure) {
  ht_address address;
  if (!ht_parse_address(settings->host, settings->port, &address, failure)) return false;
  ht_text action = {"listen on "};
  ht_append_address(&action, &address);
  const int family = address.as.any.sa_family;
  listener->socket = socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (listener->socket >= 0) {
    set_option(listener->socket, SOL_SOCKET, SO_REUSEADDR, 1);
    if (family == AF_INET6) set_option(listener->socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(listener->socket, &address.as.any, address.bytes) == 0 &&
        listen(listener->socket, BACKLOG) == 0) {
      return true;
    }
  }
  return ht_fail_by_errno(failure, cure_for(errno), action.chars);
}

bool ht_open_listener(ht_listener* listener, const ht_settings* settings, ht_failure* failure) {
  *listener = (ht_listener){.socket = -1};
  const long inherited = count_inherited();
  const bool is_open = inherited > 0 ? inherit(listener, inherited, failure)
                                     : listen_anew(listener, settings, failure);
  /* Connections inherit this. */
  if (is_open) set_option(listener->socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return is_open;
}

void ht_close_listener(ht_listener* listener) {
  if (listener->socket >= 0) close(listener->socket);
  listener->socket = -1;
}

/* As sd_notify(3) describes it. */
static void notify_systemd(const char* state) {
  const char* path = getenv("NOTIFY_SOCKET");
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const size_t length = path != NULL ? strlen(path) : 0;
  if (length == 0 || length > sizeof address.sun_path) return;
  memcpy(address.sun_path, path, length);
  if (path[0] == '@') address.sun_path[0] = '\0';
  const int sender = socket(AF_UNIX, SOCK_DGRAM, 0);
  if (sender < 0) return;
  sendto(sender, state, strlen(state), 0, (const struct sockaddr*)&address,
         (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
  close(sender);
}

void ht_announce(const ht_listener* listener) {
  ht_address address = {.bytes = sizeof address.as};
  getsockname(listener->socket, &address.as.any, &address.bytes);
  if (address.as.any.sa_family == AF_INET || address.as.any.sa_family == AF_INET6) {
    ht_text place = {""};
    ht_append_address(&place, &address);
    printf("listening on http://%s\n", place.chars);
  } else {
    printf("listening on the socket from systemd\n");
  }
  fflush(stdout);
  notify_systemd("READY=1");
}
