#include "connection.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* A surplus connection has this long for each phase, and a lingering one may be silent as long. */
#define BRIEF_SECONDS 2.0

/* While the server drains, an idle client has this long for a request that may be on its way. */
#define LAST_CALL_SECONDS 0.25

static double earlier(double a, double b) { return a < b ? a : b; }

static bool must_wait(void) { return errno == EAGAIN || errno == EINTR; }

static void enter(ht_connection* self, ht_phase phase) {
  const double timeout = self->shared->timeout;
  self->phase = phase;
  self->deadline =
      self->shared->now + (self->is_surplus ? earlier(timeout, BRIEF_SECONDS) : timeout);
}

static bool is_idle(const ht_connection* self) {
  return self->phase == HT_READING && self->reader.progress == HT_NOT_BEGUN;
}

void ht_on_drain(ht_connection* self) {
  if (is_idle(self))
    self->deadline = earlier(self->deadline, self->shared->now + LAST_CALL_SECONDS);
}

static void await_request(ht_connection* self) {
  ht_begin_reading(&self->reader, &self->shared->rules);
  enter(self, HT_READING);
  if (self->shared->is_draining) ht_on_drain(self);
}

static void drop_response(ht_connection* self) {
  free(self->task.response.body);
  ht_release(self->shared->rules.budget, self->task.held_bytes);
  self->task.response = (ht_response){0};
  self->task.held_bytes = 0;
}

static void start_response(ht_connection* self) {
  ht_shared* shared = self->shared;
  ht_message* request = &self->reader.message;
  const ht_response* response = &self->task.response;
  ht_drop_body(request, shared->rules.budget);
  ht_count_request(shared->service, request->route, response->status, shared->now - self->arrival);
  const bool has_sent_more = self->inbox_start < self->inbox_end;
  self->is_last = !request->keeps_alive || request->is_cut_short || self->is_surplus ||
                  (shared->is_draining && !has_sent_more);
  ht_write_head(&self->head, request, response, self->is_last);
  self->sent_bytes = 0;
  enter(self, HT_WRITING);
}

static void handle_request(ht_connection* self) {
  ht_shared* shared = self->shared;
  const ht_message* request = &self->reader.message;
  const ht_endpoint endpoint = request->route.endpoint;
  ht_response* response = &self->task.response;
  self->arrival = shared->now;
  if (self->is_surplus && endpoint != HT_LIVE && endpoint != HT_READY) {
    *response = ht_error_response(503, "the server has too many connections: try again");
  } else if (request->refusal != 0) {
    *response = ht_error_response(request->refusal, request->reason);
  } else if (endpoint != HT_INFER) {
    const ht_load load = {shared->connections, ht_count_queued(shared->crew), shared->is_draining};
    *response = ht_answer(shared->service, request->route, load);
  } else if (ht_submit(shared->crew, &self->task)) {
    self->phase = HT_RUNNING;
    self->deadline = INFINITY;
    return;
  } else {
    *response = ht_error_response(503, "the server's queue is full: try again");
  }
  start_response(self);
}

/* Gives how many of the bytes it took. */
static size_t read_request(ht_connection* self, const char* bytes, size_t count) {
  const bool was_idle = is_idle(self);
  const size_t taken = ht_read_request(&self->reader, bytes, count);
  if (was_idle && !is_idle(self)) enter(self, HT_READING);
  return taken;
}

static void receive(ht_connection* self) {
  char* place = NULL;
  size_t room = ht_room_in_body(&self->reader, &place);
  const bool is_direct = room > 0;
  if (!is_direct) {
    place = self->inbox;
    room = sizeof self->inbox;
  }
  const ssize_t count = recv(self->socket, place, room, 0);
  if (count < 0) {
    if (!must_wait()) self->phase = HT_ENDED;
  } else if (count == 0 && is_idle(self)) {
    self->phase = HT_ENDED;
  } else if (count == 0) {
    ht_cut_short(&self->reader, 400, "the request ends too early");
  } else if (is_direct) {
    read_request(self, place, (size_t)count);
  } else {
    self->inbox_start = 0;
    self->inbox_end = (size_t)count;
  }
}

/* False if it needs more bytes. */
static bool go_on_reading(ht_connection* self) {
  if (self->reader.progress == HT_FINISHED) {
    handle_request(self);
  } else if (self->inbox_start < self->inbox_end) {
    self->inbox_start +=
        read_request(self, self->inbox + self->inbox_start, self->inbox_end - self->inbox_start);
  } else if (self->reader.awaits_continue && self->reader.progress == HT_IN_BODY) {
    self->reader.awaits_continue = false;
    ht_write_continue(&self->head);
    self->sent_bytes = 0;
    self->phase = HT_INVITING;
  } else {
    return false;
  }
  return true;
}

/* True once the head and the body have been sent. */
static bool send_rest(ht_connection* self) {
  const ht_response* response = &self->task.response;
  const size_t body_bytes = self->reader.message.is_head ? 0 : response->body_bytes;
  const size_t of_head =
      self->sent_bytes < self->head.length ? self->sent_bytes : self->head.length;
  const size_t of_body = self->sent_bytes - of_head;
  struct iovec parts[2];
  struct msghdr rest = {.msg_iov = parts};
  if (of_head < self->head.length)
    parts[rest.msg_iovlen++] =
        (struct iovec){self->head.chars + of_head, self->head.length - of_head};
  if (of_body < body_bytes)
    parts[rest.msg_iovlen++] = (struct iovec){response->body + of_body, body_bytes - of_body};
  const ssize_t count = sendmsg(self->socket, &rest, MSG_NOSIGNAL);
  if (count >= 0) {
    self->sent_bytes += (size_t)count;
  } else if (!must_wait()) {
    self->phase = HT_ENDED;
  }
  return self->sent_bytes == self->head.length + body_bytes;
}

static void linger_on(ht_connection* self) {
  self->deadline = earlier(self->linger_end, self->shared->now + BRIEF_SECONDS);
}

static void finish_response(ht_connection* self) {
  const ht_message* request = &self->reader.message;
  drop_response(self);
  if (!self->is_last) {
    await_request(self);
  } else if (!request->keeps_alive && !request->is_cut_short) {
    self->phase = HT_ENDED; /* The client has said that it sends no more. */
  } else {
    shutdown(self->socket, SHUT_WR);
    enter(self, HT_LINGERING);
    self->linger_end = self->deadline;
    linger_on(self);
  }
}

static void discard(ht_connection* self) {
  const ssize_t count = recv(self->socket, self->inbox, sizeof self->inbox, 0);
  if (count > 0) {
    linger_on(self);
  } else if (count == 0 || !must_wait()) {
    self->phase = HT_ENDED;
  }
}

/* This never receives, so a busy client keeps no other waiting for longer than one inbox lasts. */
static void go_on(ht_connection* self) {
  for (;;) {
    switch (self->phase) {
      case HT_READING:
        if (!go_on_reading(self)) return;
        break;
      case HT_INVITING:
        if (!send_rest(self)) return;
        self->phase = HT_READING;
        break;
      case HT_WRITING:
        if (!send_rest(self)) return;
        finish_response(self);
        break;
      default: return;
    }
  }
}

void ht_on_socket_ready(ht_connection* self) {
  if (self->phase == HT_READING) receive(self);
  if (self->phase == HT_LINGERING) discard(self);
  go_on(self);
}

void ht_on_task_done(ht_connection* self) {
  start_response(self);
  go_on(self);
}

void ht_on_deadline(ht_connection* self) {
  if (self->phase == HT_READING && !is_idle(self)) {
    ht_cut_short(&self->reader, 408, "the request did not arrive within the server's --timeout");
    go_on(self);
  } else {
    self->phase = HT_ENDED;
  }
}

ht_connection* ht_open_connection(ht_shared* shared, int socket, bool is_surplus) {
  ht_connection* self = calloc(1, sizeof *self);
  if (self == NULL) return NULL;
  self->shared = shared;
  self->socket = socket;
  self->is_surplus = is_surplus;
  self->task = (ht_task){.owner = self, .message = &self->reader.message};
  await_request(self);
  return self;
}

void ht_close_connection(ht_connection* self) {
  ht_drop_body(&self->reader.message, self->shared->rules.budget);
  drop_response(self);
  close(self->socket);
  free(self);
}
