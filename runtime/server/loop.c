#undef _GNU_SOURCE
#define _GNU_SOURCE

#include "loop.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connection.h"
#include "defaults.h"
#include "listener.h"
#include "probe.h"
#include "system_failure.h"

enum { OTHER_DESCRIPTORS = 8, MAX_EVENTS = 256 };

/* Deadlines are checked together, at most this often. */
#define TICK_SECONDS 0.05

typedef struct event_loop {
  const ht_settings* settings;
  ht_shared shared;
  ht_budget budget;
  const ht_bell* bell;
  ht_listener listener;
  uint32_t listener_events;
  int epoll;
  ht_connection* connections;
  size_t surplus;
  double next_check; /* of the deadlines */
  double drain_end;
} event_loop;

/* With no events a descriptor is removed, or errors on it would still be reported. */
static bool watch(const event_loop* loop, int descriptor, void* owner, uint32_t* watched,
                  uint32_t events) {
  if (*watched == events) return true;
  const int change = events == 0 ? EPOLL_CTL_DEL : *watched == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  struct epoll_event event = {.events = events, .data.ptr = owner};
  if (epoll_ctl(loop->epoll, change, descriptor, &event) != 0) return false;
  *watched = events;
  return true;
}

static bool watch_connection(const event_loop* loop, ht_connection* connection, uint32_t events) {
  return watch(loop, connection->socket, connection, &connection->watched_events, events);
}

static bool watch_listener(event_loop* loop, uint32_t events) {
  return loop->listener.socket < 0 ||
         watch(loop, loop->listener.socket, &loop->listener, &loop->listener_events, events);
}

static void check_by(event_loop* loop, double time) {
  if (time < loop->next_check) loop->next_check = time;
}

static void remove_connection(event_loop* loop, ht_connection* connection) {
  if (connection == loop->connections) loop->connections = connection->next;
  if (connection->previous != NULL) connection->previous->next = connection->next;
  if (connection->next != NULL) connection->next->previous = connection->previous;
  --loop->shared.connections;
  loop->surplus -= connection->is_surplus;
  ht_close_connection(connection);
  watch_listener(loop, EPOLLIN);
}

/* Waits for what the connection now needs, or removes it. One that runs stays watched: most clients
 * are silent meanwhile, and so a request costs no call of epoll_ctl. */
static void settle(event_loop* loop, ht_connection* connection) {
  const ht_phase phase = connection->phase;
  if (phase == HT_RUNNING) return;
  const uint32_t events = phase == HT_WRITING || phase == HT_INVITING ? EPOLLOUT : EPOLLIN;
  if (phase != HT_ENDED && watch_connection(loop, connection, events)) {
    check_by(loop, connection->deadline);
  } else {
    remove_connection(loop, connection);
  }
}

static bool add_connection(event_loop* loop, int socket, bool is_surplus) {
  ht_connection* connection = ht_open_connection(&loop->shared, socket, is_surplus);
  if (connection == NULL) {
    close(socket);
    return false;
  }
  connection->next = loop->connections;
  if (connection->next != NULL) connection->next->previous = connection;
  loop->connections = connection;
  ++loop->shared.connections;
  loop->surplus += is_surplus;
  settle(loop, connection);
  return true;
}

static void accept_clients(event_loop* loop) {
  for (;;) {
    const bool is_full =
        loop->shared.connections - loop->surplus >= loop->settings->max_connections;
    if (is_full && loop->surplus == HT_SURPLUS_CONNECTIONS) break;
    const int socket = accept4(loop->listener.socket, NULL, NULL, SOCK_NONBLOCK);
    if (socket < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return;
    if (socket < 0 || !add_connection(loop, socket, is_full)) break;
  }
  /* Places, descriptors or memory have run out. Pause until a connection ends, or for a moment. */
  watch_listener(loop, 0);
  check_by(loop, loop->shared.now + TICK_SECONDS);
}

static void serve_socket(event_loop* loop, ht_connection* connection) {
  if (connection->phase == HT_RUNNING) {
    watch_connection(loop, connection, 0);
  } else {
    ht_on_socket_ready(connection);
    settle(loop, connection);
  }
}

static void answer_tasks(event_loop* loop) {
  for (ht_task *task = ht_collect(loop->shared.crew), *next; task != NULL; task = next) {
    next = task->next;
    ht_connection* connection = task->owner;
    ht_on_task_done(connection);
    settle(loop, connection);
  }
}

static void check_deadlines(event_loop* loop) {
  const double now = loop->shared.now;
  loop->next_check = loop->drain_end;
  for (ht_connection *connection = loop->connections, *next; connection != NULL;
       connection = next) {
    next = connection->next;
    if (connection->deadline <= now) ht_on_deadline(connection);
    settle(loop, connection);
  }
  if (!watch_listener(loop, EPOLLIN) || loop->next_check < now + TICK_SECONDS)
    loop->next_check = now + TICK_SECONDS;
}

static void start_draining(event_loop* loop) {
  loop->shared.is_draining = true;
  loop->drain_end = loop->shared.now + loop->settings->drain;
  /* Closing the listener resets those who wait there, unless systemd keeps them for our heir. */
  if (!loop->listener.is_inherited) accept_clients(loop);
  watch_listener(loop, 0);
  ht_close_listener(&loop->listener);
  for (ht_connection* each = loop->connections; each != NULL; each = each->next) ht_on_drain(each);
  check_by(loop, loop->shared.now);
}

/* A model cannot be interrupted, so nothing that the workers use can be freed. */
static void abandon_clients(const event_loop* loop) {
  fprintf(stderr, "warning: stopped with %zu connections unfinished\n", loop->shared.connections);
  _exit(0);
}

static int milliseconds_to_wait(const event_loop* loop) {
  if (loop->next_check == INFINITY) return -1;
  const double seconds = loop->next_check - loop->shared.now;
  return seconds > 0 ? (int)(seconds * 1000) + 1 : 0;
}

static void turn(event_loop* loop) {
  struct epoll_event events[MAX_EVENTS];
  const int count = epoll_wait(loop->epoll, events, MAX_EVENTS, milliseconds_to_wait(loop));
  loop->shared.now = ht_seconds_now();
  bool has_rung = false, has_callers = false;
  for (int i = 0; i < count; ++i) {
    void* owner = events[i].data.ptr;
    if (owner == NULL) {
      has_rung = true;
    } else if (owner == &loop->listener) {
      has_callers = true;
    } else {
      serve_socket(loop, owner);
    }
  }
  ht_dispatch(loop->shared.crew);
  /* These come after the events, as they may free a connection that has one. */
  if (has_rung) {
    ht_silence(loop->bell);
    answer_tasks(loop);
  }
  if (has_callers) accept_clients(loop);
  if (!loop->shared.is_draining && ht_count_stop_signals() > 0) start_draining(loop);
  if (loop->shared.now >= loop->next_check) check_deadlines(loop);
  ht_dispatch(loop->shared.crew);
}

static void run(event_loop* loop) {
  while (!loop->shared.is_draining || loop->connections != NULL) {
    if (loop->shared.now >= loop->drain_end || ht_count_stop_signals() > 1) abandon_clients(loop);
    turn(loop);
  }
}

static void allow_descriptors(rlim_t wanted) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

static bool open_loop(event_loop* loop, ht_failure* failure) {
  const ht_settings* settings = loop->settings;
  allow_descriptors(settings->max_connections + HT_SURPLUS_CONNECTIONS + OTHER_DESCRIPTORS);
  signal(SIGPIPE, SIG_IGN); /* Nobody may be reading standard output. */
  if (!ht_open_listener(&loop->listener, settings, failure)) return false;
  loop->bell = ht_install_bell(failure);
  if (loop->bell == NULL) return false;
  loop->epoll = epoll_create1(0);
  uint32_t bell_events = 0;
  if (loop->epoll < 0 || !watch(loop, loop->bell->heard, NULL, &bell_events, EPOLLIN) ||
      !watch_listener(loop, EPOLLIN)) {
    return ht_fail_by_errno(failure, "", "wait for clients");
  }
  ht_shared* shared = &loop->shared;
  shared->crew = ht_start_crew(shared->service, &shared->rules, settings, loop->bell, failure);
  return shared->crew != NULL;
}

bool ht_serve(ht_service* service, const ht_token* token, const ht_settings* settings,
              ht_failure* failure) {
  event_loop loop = {
      .settings = settings,
      .shared = {.service = service,
                 .rules = {service, token, settings->max_body, &loop.budget},
                 .timeout = settings->timeout},
      .budget = {.limit = settings->max_buffered},
      .epoll = -1,
      .next_check = INFINITY,
      .drain_end = INFINITY,
  };
  const bool is_open = open_loop(&loop, failure);
  if (is_open) {
    ht_announce(&loop.listener);
    run(&loop);
  }
  ht_stop_crew(loop.shared.crew);
  ht_close_listener(&loop.listener);
  if (loop.epoll >= 0) close(loop.epoll);
  return is_open;
}
